"""What the environment says about how this process was started. MPI is not loaded here."""

import os

_RANKS = ("OMPI_COMM_WORLD_RANK", "PMI_RANK", "PMIX_RANK")
_SIZES = ("OMPI_COMM_WORLD_SIZE", "PMI_SIZE", "SLURM_STEP_NUM_TASKS")
_THREAD_POOLS = ("OMP", "OPENBLAS", "MKL", "BLIS", "NUMBA", "NUMEXPR")


def _first(names: tuple[str, ...], default: int) -> int:
    return next((int(os.environ[name]) for name in names if name in os.environ), default)


def announced_size() -> int:
    """SLURM_NTASKS is no evidence: a batch script has it too."""
    return _first(_SIZES, 1)


def announced_rank() -> int:
    return _first(_RANKS + ("SLURM_PROCID",) * (announced_size() > 1), 0)


def ranks_on_node() -> int:
    return _first(("OMPI_COMM_WORLD_LOCAL_SIZE", "MPI_LOCALNRANKS"), 1)


def is_hydra() -> bool:
    """The launcher of MPICH and its relatives."""
    return "MPI_LOCALNRANKS" in os.environ


def is_mpi_job() -> bool:
    """Under `srun -n 1`, the task's cores are used as a laptop's would be."""
    if "SLURM_STEP_NUM_TASKS" in os.environ and announced_size() == 1:
        return "OMPI_COMM_WORLD_SIZE" in os.environ or is_hydra()
    return announced_size() > 1 or any(name in os.environ for name in _RANKS)


def use_one_thread() -> None:
    """Every core already has a worker. This must come before NumPy is imported."""
    os.environ.update({f"{library}_NUM_THREADS": "1" for library in _THREAD_POOLS})
