"""Run a study: from a script or a notebook, alone or on every rank of an MPI job."""

import atexit
import os
import sys
from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import nullcontext
from functools import cache, partial
from pathlib import Path
from typing import TYPE_CHECKING

from ..errors import InputError
from ..parallel import launcher, signals
from ..parallel.local import head_start
from ..parallel.mpi import World
from ..store import Folder

if TYPE_CHECKING:  # only rank 0 imports what it takes to lead
    from ..study.loader import StudySource
    from .pipeline import Shown
    from .planning import Frames
    from .results import Results

MOST_HOSTS_SHOWN = 16


def _describe(world: World) -> str:
    hosts = Counter(seat.host for seat in world.seats)
    shown = [f"{host} ({count})" for host, count in hosts.items()]
    shown[MOST_HOSTS_SHOWN:] = ["..."] * (len(shown) > MOST_HOSTS_SHOWN)
    ranks = f"{len(world.seats)} rank{'s' * (len(world.seats) > 1)}"
    nodes = f"{len(hosts)} node{'s' * (len(hosts) > 1)}"
    return f"MPI: {world.library}\n{ranks} on {nodes}: {', '.join(shown)}"


def lead(
    request: tuple["StudySource", Folder | None, "Frames | None", Sequence[str]],
    world: World | None,
    workers: int | None,
    present: Callable[[Path], "Shown"],
) -> "Shown":
    """The request is what `make_plan` takes, and `present` is given the results folder."""
    if world:
        print(_describe(world), flush=True)
        if len(world.seats) > 1 and workers:
            raise InputError("--workers is for runs without mpirun; here -n sets the number")
    with nullcontext() if world else head_start(workers, "cgp_hpc.runs.execute"):
        from ..scheduling.placement import place
        from .pipeline import run_study
        from .planning import make_plan

        with signals.interruptible():
            plan = make_plan(*request)
        print(*plan.lines(in_detail=False), sep="\n")
        cores, pool = place(plan.estimate, world, workers)
        if plan.estimate.core_hours >= 1:
            hours = plan.estimate.core_hours / cores
            duration = f"{hours:.1f} hours" if hours >= 1 else f"{60 * hours:.0f} minutes"
            print(f"That is about {duration} on {cores} cores. The study `smoke` takes seconds.")
        print(f"Results go to {plan.folder}", flush=True)
        show = partial(present, plan.folder)
        return run_study(plan.study, plan.datasets, plan.folder, pool, show)


def _leave(world: World) -> None:
    status = int(hasattr(sys, "last_value"))  # which an uncaught exception sets
    sys.stdout.flush()
    if not world.leave(status):
        os._exit(status)


@cache
def _join() -> World:
    """MPI starts only once, so the other ranks serve every study of rank 0's script."""
    world = World()
    atexit.register(_leave, world)
    if world.rank:
        world.serve()
        sys.exit()
    return world


def run(
    study: "StudySource",
    out: Folder | None = None,
    data: "Frames | None" = None,
    workers: int | None = None,
) -> "Results":
    """Run a study, or the part of it that the folder `out` lacks, and return its analysis.

    `study` is a built-in study's name, a YAML file or a dict. `data` maps the names of its data
    sets to DataFrames. `workers` is the number of local cores to use; by default, all.
    Under mpirun the ranks are the workers, and only rank 0 returns from this call.
    """
    if workers is not None and (workers != int(workers) or workers < 1):
        raise InputError(f"workers: expected a whole number above 0, not {workers!r}")
    with signals.listening():
        world = _join() if launcher.is_mpi_job() else None
        from .results import load_analysis, save_tables

        def present(folder: Path) -> "Results":
            save_tables(results := load_analysis(folder))
            return results

        workers = None if world and len(world.seats) > 1 else workers
        return lead((study, out, data, ()), world, workers, present)
