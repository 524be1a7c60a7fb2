"""A pool over MPI ranks. Rank 0 may call `pool`, every other rank `serve`, and all then `leave`.

One thread makes the MPI calls, so no library needs MPI_THREAD_MULTIPLE. The main thread never
waits for it without a limit, so the job ends whatever the other ranks or the library do.
"""

import queue
import sys
import threading
from collections.abc import Callable
from concurrent.futures import Future, wait
from functools import partial
from typing import TYPE_CHECKING, Any

from ..errors import Deserted, Stopped
from . import clock, launcher, library, signals
from .messages import Body, Kind, Letter, Link
from .pool import Pool, Start
from .process import LocalLink

if TYPE_CHECKING:
    from .wire import Wire

SMALL_JOB = 32  # up to this many ranks, rank 0's core has time for a worker as well
LEADER_PAUSE, WORKER_PAUSE = 0.004, 0.02  # the longest sleeps between polls, in seconds
START_SECONDS_A_RANK = 0.5  # beyond the usual patience, for MPI to start
_IF_SLOW = "If it is merely slow, raise CGP_PATIENCE."


class _RankLink:
    def __init__(self, name: str, wire: "Wire", rank: int) -> None:
        self.name, self._wire, self._rank = name, wire, rank

    def send(self, kind: Kind, body: Body = b"") -> None:
        self._wire.send(self._rank, kind, body)

    def check(self) -> float:
        return self._wire.silence(self._rank)


def _in_time(done: Future[Any], seconds: float, give_up: Callable[[], bool] = bool) -> bool:
    deadline = clock.now() + seconds
    while wait([done], timeout=0.1).not_done and clock.now() < deadline and not give_up():
        pass
    return done.done()


class World:
    def __init__(self) -> None:
        self._calls: queue.SimpleQueue[tuple[Callable[[], Any], Future[Any]]] = queue.SimpleQueue()
        threading.Thread(target=self._make_calls, daemon=True).start()
        self._mpi, comm, self.rank, self.library, self.seats = self._join()
        from .wire import Wire

        self._inbox: queue.SimpleQueue[Letter] = queue.SimpleQueue()
        self._present = {0} if self.rank else set(range(1, len(self.seats)))
        self._parted: Future[None] = Future()
        pause = WORKER_PAUSE if self.rank else LEADER_PAUSE
        self._wire = Wire(comm, self._present, self._deliver, pause)
        self._call(self._wire.run)

    def _make_calls(self) -> None:
        while True:
            call, done = self._calls.get()
            try:
                done.set_result(call())
            except Exception as error:
                done.set_exception(error)

    def _call(self, call: Callable[[], Any]) -> Future[Any]:
        done: Future[Any] = Future()
        self._calls.put((call, done))
        return done

    def _join(self) -> library.Joined:
        joined = self._call(library.join)
        seconds = 1.5 * clock.PATIENCE + START_SECONDS_A_RANK * launcher.announced_size()
        if _in_time(joined, seconds, signals.stop_requested):
            return joined.result()
        if not signals.stop_requested():
            raise Deserted(
                f"MPI did not start in {seconds:.0f} seconds, so a rank or node is lost. {_IF_SLOW}"
            )
        if _in_time(joined, clock.GRACE):
            return joined.result()
        raise Stopped

    def _deliver(self, letter: Letter) -> None:
        peer, kind, _ = letter
        if kind == Kind.STOP:
            signals.request_stop()
            return
        if kind == Kind.BYE:
            self._present.remove(peer)
            if not self._present:
                self._parted.set_result(None)
        if self.rank or kind != Kind.BYE:
            self._inbox.put(letter)

    def _name(self, rank: int) -> str:
        return f"rank {rank} on {self.seats[rank].host}"

    @property
    def working_ranks(self) -> range:
        return range(len(self.seats) > SMALL_JOB, len(self.seats))

    def pool(self, start: Start, payload: object) -> Pool:
        def link(rank: int) -> Link:
            if rank:
                return _RankLink(self._name(rank), self._wire, rank)
            return LocalLink(self._name(0), 0, self._inbox.put)

        return Pool({rank: link(rank) for rank in self.working_ranks}, self._inbox, start, payload)

    def serve(self) -> None:
        """Pass messages between rank 0 and this rank's worker process."""
        worker = LocalLink("", 0, lambda letter: self._wire.send(*letter))
        patience, checked = clock.PATIENCE, 0.0
        try:
            while self._present:
                try:
                    worker.send(*self._next_order())
                except queue.Empty:
                    if (silence := self._wire.silence(0)) > patience:
                        raise Deserted(
                            f"rank 0 has been silent for {silence:.0f} seconds. {_IF_SLOW}"
                        ) from None
                if clock.now() - checked > 0.5:
                    checked = clock.now()
                    worker.check()
                if signals.stop_requested() and patience == clock.PATIENCE:
                    patience = clock.SILENCE
                    self._wire.send(0, Kind.STOP)
        finally:
            worker.send(Kind.END)

    def _next_order(self) -> tuple[Kind, Body]:
        _, kind, body = self._inbox.get(timeout=0.2)
        return Kind.END if kind == Kind.BYE else kind, body

    def _part(self) -> bool:
        """Rank 0 says BYE, and the others answer. Returns whether all who should have did."""
        if self.rank:
            if not self._present:
                self._wire.send(0, Kind.BYE)
            return not self._present
        present = sorted(self._present.copy())
        for rank in present:
            self._wire.send(rank, Kind.BYE)
        absent = [rank for rank in present if self._wire.silence(rank) > clock.SILENCE]
        if present and not absent and not _in_time(self._parted, clock.GRACE):
            absent = sorted(self._present.copy())
        if absent:
            names = ", ".join(map(self._name, absent[:10])) + ", ..." * (len(absent) > 10)
            print(f"No answer from {names}, so the job is aborted.", file=sys.stderr, flush=True)
        return not absent

    def leave(self, status: int) -> bool:
        """End MPI, by aborting the job if ranks are missing. After False, exit at once."""
        # Without an abort, MPICH's launcher often reports 0 or 9 in place of the status.
        if self._part() and not (status and launcher.is_hydra()):
            self._wire.close()
            finalized = self._call(partial(library.finalize, self._mpi))
            if _in_time(finalized, clock.SILENCE * (1 + bool(self.rank))):
                return True
        _in_time(Future(), 0.2)  # lets the last lines out
        self._wire.close(at_once=True)
        _in_time(self._call(partial(self._mpi.COMM_WORLD.Abort, status)), clock.GRACE)
        return False
