"""What the environment says about how this process was started. MPI is not loaded here."""

import os

_RANKS = ("OMPI_COMM_WORLD_RANK", "PMI_RANK", "PMIX_RANK")
_SIZES = ("OMPI_COMM_WORLD_SIZE", "PMI_SIZE", "SLURM_STEP_NUM_TASKS")
_THREAD_POOLS = ("OMP", "OPENBLAS", "MKL", "BLIS", "NUMBA", "NUMEXPR")
ONE_THREAD = {f"{library}_NUM_THREADS": "1" for library in _THREAD_POOLS}


def _first(names: tuple[str, ...], default: int) -> int:
    return next((int(os.environ[name]) for name in names if name in os.environ), default)


def is_hydra() -> bool:
    """The launcher of MPICH and its relatives."""
    return "MPI_LOCALNRANKS" in os.environ


def _under_mpirun() -> bool:
    return "OMPI_COMM_WORLD_SIZE" in os.environ or is_hydra()


def _in_interactive_shell() -> bool:
    """A command typed into `srun --pty bash` inherits a task's variables, but it runs alone.

    The tasks of an srun typed there inherit SLURM_PTY_PORT too, but they have no terminal.
    """
    if "SLURM_PTY_PORT" not in os.environ or _under_mpirun():
        return False
    task = int(os.environ.get("SLURM_TASK_PID", 0))
    source = os.path.realpath(f"/proc/{task}/fd/0")
    return not task or (task != os.getpid() and source.startswith("/dev/pts/"))


def announced_size() -> int:
    """SLURM_NTASKS is no evidence: a batch script has it too."""
    return 1 if _in_interactive_shell() else _first(_SIZES, 1)


def announced_rank() -> int:
    return _first(_RANKS + ("SLURM_PROCID",) * (announced_size() > 1), 0)


def is_mpi_job() -> bool:
    """Under `srun -n 1`, the task's cores are used as a laptop's would be."""
    if "SLURM_STEP_NUM_TASKS" in os.environ and announced_size() == 1:
        return _under_mpirun()
    return announced_size() > 1 or any(name in os.environ for name in _RANKS)


def use_one_thread() -> None:
    """Every core already has a worker. This must come before NumPy is imported."""
    os.environ.update(ONE_THREAD)
