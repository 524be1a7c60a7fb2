"""Messages between ranks. No call here waits for another rank, which may be frozen or gone."""

import queue
from collections import defaultdict, deque
from collections.abc import Callable, Iterable
from contextlib import suppress
from typing import Any

from mpi4py import MPI

from . import clock
from .messages import Body, Kind, Letter

PIECE_BYTES = 2**24  # MPI counts in 32 bits, and each piece that arrives is a sign of life
# Seconds between polls: a share of the time since anything happened, within limits. A blocking
# call would burn a core. A large message moves only while both sides poll.
SHORTEST_PAUSE, PAUSE_SHARE, TRANSFER_PAUSE = 0.0002, 0.1, 0.001


class Wire:
    """`run` makes all the MPI calls. Other threads may send, and look at the silences."""

    def __init__(
        self,
        comm: MPI.Comm,
        peers: Iterable[int],
        deliver: Callable[[Letter], None],
        longest_pause: float,
    ) -> None:
        self._comm, self._deliver, self._longest_pause = comm, deliver, longest_pause
        self._heard = dict.fromkeys(peers, clock.now())
        self._unparted = set(self._heard)  # not yet told BYE, which is the last message
        self._outbox: queue.SimpleQueue[Letter] = queue.SimpleQueue()
        self._sending: dict[int, deque[tuple[MPI.Request, Any]]] = defaultdict(deque)
        self._receiving: dict[int, deque[tuple[MPI.Request, Any]]] = defaultdict(deque)
        self._pieces: dict[int, bytearray] = defaultdict(bytearray)
        self._status = MPI.Status()
        self._is_over: Callable[[], bool] = bool

    def send(self, peer: int, kind: Kind, body: Body = b"") -> None:
        self._outbox.put((peer, kind, body))

    def silence(self, peer: int) -> float:
        return clock.now() - self._heard[peer]

    def close(self, at_once: bool = False) -> None:
        """Make `run` return, at once or when all has been sent."""
        self._is_over = lambda: at_once or (self._outbox.empty() and not self._sending)

    def run(self) -> None:
        active = beaten = clock.now()
        while not self._is_over():
            now = clock.now()
            longest = TRANSFER_PAUSE if self._sending or self._receiving else self._longest_pause
            pause = min(max(SHORTEST_PAUSE, PAUSE_SHARE * (now - active)), longest)
            with suppress(queue.Empty):
                while True:
                    self._post(*self._outbox.get(timeout=pause))
                    active, pause = clock.now(), 0
            if now - beaten > clock.HEARTBEAT:
                beaten = now
                for peer in self._unparted:
                    if self.silence(peer) < clock.PATIENCE:
                        self._post(peer, Kind.BEAT, b"")
            self._finish(self._sending, lambda *_: None)
            self._accept()
            if self._finish(self._receiving, self._arrived):
                active = clock.now()

    def _post(self, peer: int, kind: Kind, body: Body) -> None:
        if peer not in self._unparted:
            return
        if kind == Kind.BYE:
            self._unparted.remove(peer)
        with suppress(MPI.Exception):  # the peer has died, which its silence will show
            for start in range(0, len(body) or 1, PIECE_BYTES):
                piece = memoryview(body)[start : start + PIECE_BYTES]
                tag = Kind.PIECE if start + PIECE_BYTES < len(body) else kind
                request = self._comm.Isend(piece, peer, tag)
                self._sending[peer].append((request, piece))

    def _accept(self) -> None:
        status = self._status
        with suppress(MPI.Exception):
            while message := self._comm.Improbe(status=status):
                body = bytearray(status.Get_count())
                request = message.Irecv(body)
                self._receiving[status.source].append((request, (Kind(status.tag), body)))

    def _finish(
        self, transfers: dict[int, deque[tuple[MPI.Request, Any]]], done: Callable[..., None]
    ) -> bool:
        """Take each peer's completed transfers, in order. Returns whether there were any."""
        found = False
        for peer, pending in list(transfers.items()):
            try:
                while pending and pending[0][0].Test():
                    done(peer, pending.popleft()[1])
                    found = True
            except MPI.Exception:  # later messages would make no sense without this one
                self._unparted.discard(peer)
                pending.clear()
            if not pending:
                del transfers[peer]
        return found

    def _arrived(self, peer: int, message: tuple[Kind, bytearray]) -> None:
        self._heard[peer], (kind, body) = clock.now(), message
        if kind == Kind.PIECE or peer in self._pieces:
            self._pieces[peer] += body
        if kind not in (Kind.PIECE, Kind.BEAT):
            self._deliver((peer, kind, self._pieces.pop(peer, body)))
