"""A pool over MPI ranks. Rank 0 calls `pool` or `dismiss`, and every other rank `serve`."""

import os
import time
import traceback
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import TYPE_CHECKING, Any

from ..errors import InputError
from . import launcher, signals

if TYPE_CHECKING:
    from ..scheduling.worker import Job
    from .pool import Pool

SMALL_JOB = 32  # up to this many ranks, rank 0 has time to compute as well
# The executor's longest sleep between polls, in seconds. Rank 0's polls slow its computing thread.
# A worker must be prompt, since a large result moves only while its sender polls.
LEADER_BACKOFF, WORKER_BACKOFF = 0.004, 0.0002
HALT = 75  # a message tag; the executor's set-up uses tag 0 on the same communicator
_REMEDY = (
    "Start the job with the mpirun of the MPI that mpi4py loads. To use the site's MPI or srun, "
    "`pip uninstall mpich` and load the site's MPI module; docs/cluster.md has the details."
)


def _wait_politely(request: Any) -> None:
    """A blocking call would burn a core and hold off signal handlers."""
    while not request.Test():
        time.sleep(0.02)


class World:
    def __init__(self) -> None:
        size = launcher.announced_size()
        if "OMPI_COMM_WORLD_SIZE" in os.environ:
            # With the mpich wheel installed, mpi4py would pick that, and Open MPI would abort.
            os.environ.setdefault("MPI4PY_MPIABI", "openmpi")
        try:
            from mpi4py import MPI
        except (ImportError, RuntimeError) as error:
            cause = str(error).splitlines()[0]
            raise InputError(
                f"{size} ranks were started, but MPI did not load: {cause}. {_REMEDY}"
            ) from None
        self._mpi, self._comm = MPI, MPI.COMM_WORLD
        self.rank, self.size = self._comm.rank, self._comm.size
        self._briefed = False
        backoff = WORKER_BACKOFF if self.rank else LEADER_BACKOFF
        os.environ.setdefault("MPI4PY_FUTURES_BACKOFF", str(backoff))
        if self.size == 1 < size:
            library = MPI.get_vendor()[0]
            raise InputError(
                f"{size} processes were started, but each is alone in its MPI world: "
                f"the launcher does not match the MPI library ({library}). {_REMEDY}"
            )

    def _brief(self, job: "Job | None") -> "Job | None":
        from mpi4py.util.pkl5 import Intracomm  # lifts the 2 GB limit on a message

        self._briefed = True
        _wait_politely(self._comm.Ibarrier())
        return Intracomm(self._comm).bcast(job)

    def dismiss(self) -> None:
        """Release ranks that were never given a job."""
        if not self._briefed:
            self._brief(None)

    def serve(self) -> None:
        try:
            from mpi4py.futures import MPICommExecutor

            from ..scheduling import worker

            if (job := self._brief(None)) is not None:
                halt = self._comm.Irecv(bytearray(), source=0, tag=HALT)
                worker.take_job(job, lambda: signals.stop_requested() or halt.Test())
                with MPICommExecutor(self._comm):
                    pass
                _wait_politely(halt)
        except BaseException:  # otherwise the other ranks would wait for this one for ever
            traceback.print_exc()
            self._comm.Abort(1)

    @contextmanager
    def pool(self, job: "Job") -> Iterator["Pool"]:
        from mpi4py.futures import MPICommExecutor

        from .local import own_thread
        from .pool import Crew, Pool

        if self._mpi.Query_thread() < self._mpi.THREAD_MULTIPLE:
            raise InputError("this MPI library lacks MPI_THREAD_MULTIPLE; load a build that has it")
        self._brief(job)
        notices: list[Any] = []

        def halt() -> None:
            halted.set()
            if not notices:
                notices.extend(self._comm.Isend(b"", rank, HALT) for rank in range(1, self.size))

        with ExitStack() as stack:
            crew, halted = stack.enter_context(own_thread(job))
            crews = [crew] if self.size <= SMALL_JOB else []
            if self.size > 1:
                stack.callback(self._mpi.Request.Waitall, notices)
                crews.append(
                    Crew(
                        stack.enter_context(MPICommExecutor(self._comm)),
                        self.size - 1,
                    )
                )
            stack.callback(halt)
            yield Pool(crews, halt)

    def finalize(self, status: int) -> None:
        if status and launcher.is_hydra():
            # This gives MPICH's launcher the status without waiting for the other ranks to exit.
            time.sleep(0.2)  # lets the last lines out
            self._comm.Abort(status)
        self._mpi.Finalize()
