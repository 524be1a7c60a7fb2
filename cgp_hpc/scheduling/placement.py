"""Where the workers run, and whether each machine has the memory for its share."""

from collections import Counter
from collections.abc import Callable
from functools import partial

from ..data.memory import node_memory, require_memory, require_room
from ..parallel.local import allowed_cores, local_pool
from ..parallel.mpi import World
from ..parallel.pool import Pool
from ..study.cost import COMPILER_BYTES, SHARED_BYTES, Estimate
from .worker import Job, take_job


def _needed(needs: Estimate, workers: int, with_leader: bool) -> float:
    processes = [needs.memory] * workers + [needs.leader_memory] * with_leader
    return SHARED_BYTES + COMPILER_BYTES + sum(size - SHARED_BYTES for size in processes)


def place(
    needs: Estimate, world: World | None, workers: int | None
) -> tuple[int, Callable[[Job], Pool]]:
    """The number of workers, and what starts them. `workers` asks for that many on this machine."""
    require_memory(needs.leader_memory, "storing and analysing the runs")
    if world and not workers:
        counts = Counter(world.seats[rank].host for rank in world.working_ranks)
        for host, memory in dict(world.seats).items():
            needed = _needed(needs, counts[host], host == world.seats[0].host)
            require_room(needed, memory, f"running {counts[host]} workers on {host}")
        return counts.total(), partial(world.pool, take_job)
    have = node_memory()
    fitting = (n for n in range(allowed_cores(), 0, -1) if _needed(needs, n, True) <= have)
    workers = workers or next(fitting, 1)
    require_room(_needed(needs, workers, True), have, f"running {workers} workers here")
    return workers, partial(local_pool, take_job, workers=workers)
