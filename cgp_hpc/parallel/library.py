"""Loading MPI, and what its implementations need."""

import ctypes
import os
import re
import socket
import struct
import time
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from ..data.memory import node_memory
from ..errors import InputError
from . import launcher

_REMEDY = (
    "Start the job with the mpirun of the MPI that mpi4py loads. To use the site's MPI or srun, "
    "`pip uninstall mpich` and load the site's MPI module; docs/cluster.md has the details."
)
_SEAT = struct.Struct("<256pd")


class Seat(NamedTuple):
    """Where a rank is."""

    host: str
    memory: float  # bytes that the job may use there


class Joined(NamedTuple):
    mpi: Any
    comm: Any  # of all ranks, and used by nobody else
    rank: int
    library: str
    seats: list[Seat]  # by rank; only rank 0 has them


def _mapped(pattern: str) -> list[str]:
    """Files that this process has in its memory."""
    with suppress(OSError):
        return re.findall(rf" ({pattern})$", Path("/proc/self/maps").read_text(), re.MULTILINE)
    return []


def _load() -> Any:
    if "OMPI_COMM_WORLD_SIZE" in os.environ and "MPI4PY_LIBMPI" not in os.environ:
        # With the mpich wheel installed, mpi4py would pick that, and Open MPI would abort.
        os.environ.setdefault("MPI4PY_MPIABI", "openmpi")
    try:
        import mpi4py

        mpi4py.rc(initialize=False, finalize=False)
        from mpi4py import MPI
    except (ImportError, RuntimeError) as error:
        size, cause = launcher.announced_size(), str(error).splitlines()[0]
        raise InputError(
            f"{size} ranks were started, but MPI did not load: {cause}. {_REMEDY}"
        ) from None
    return MPI


def _call_without_gil(mpi: Any, name: str, *arguments: object) -> None:
    """mpi4py holds the GIL while MPI starts and ends, which is for ever if a rank is frozen."""
    if code := getattr(ctypes.CDLL(mpi.__file__), name)(*arguments):
        raise mpi.Exception(code)


def finalize(mpi: Any) -> None:
    _call_without_gil(mpi, "MPI_Finalize")


def _await(request: Any) -> None:
    """A blocking call would burn a core for as long as the slowest rank takes."""
    while not request.Test():
        time.sleep(0.002)


def _gather_seats(comm: Any) -> list[Seat]:
    own = _SEAT.pack(socket.gethostname().encode(), node_memory())
    packed = bytearray(0 if comm.rank else comm.size * _SEAT.size)
    _await(comm.Igather(own, packed))
    return [Seat(host.decode(), memory) for host, memory in _SEAT.iter_unpack(packed)]


def join() -> Joined:
    """This waits for every rank. Only the calling thread may use MPI afterwards."""
    mpi, size = _load(), launcher.announced_size()
    if not mpi.Is_initialized():
        granted = ctypes.byref(ctypes.c_int())
        _call_without_gil(mpi, "MPI_Init_thread", None, None, mpi.THREAD_FUNNELED, granted)
    name, version = mpi.get_vendor()
    library = f"{name} {'.'.join(map(str, version))}"
    library += "".join(f" ({path})" for path in _mapped(r"/.*/libmpi\.so[.\d]*")[:1])
    if mpi.COMM_WORLD.size == 1 < size:
        raise InputError(
            f"{size} processes were started, but each is alone in its MPI world: "
            f"the launcher does not match the MPI library, {library}. {_REMEDY}"
        )
    comm, duplicated = mpi.COMM_WORLD.Idup()
    _await(duplicated)
    seats = _gather_seats(comm)
    _await(comm.Ibarrier())
    # Every rank has now opened MPICH's shared memory. A job that does not end in MPI_Finalize
    # would leave the file behind, and under srun its successor would crash on it.
    for path in _mapped(r"/dev/shm/mpich_\S+"):
        Path(path).unlink(missing_ok=True)
    return Joined(mpi, comm, comm.rank, library, seats)
