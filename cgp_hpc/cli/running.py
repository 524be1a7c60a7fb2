"""`run`, on every rank."""

import math
import os
import signal
import sys
import traceback
from argparse import Namespace
from collections import Counter

from ..errors import CgpError, Deserted, InputError
from ..parallel import clock, launcher, signals
from ..parallel.mpi import World
from . import report_error

MOST_HOSTS_SHOWN = 16


def _describe(world: World) -> str:
    hosts = Counter(seat.host for seat in world.seats)
    shown = [f"{host} ({count})" for host, count in hosts.items()]
    shown[MOST_HOSTS_SHOWN:] = ["..."] * (len(shown) > MOST_HOSTS_SHOWN)
    ranks = f"{len(world.seats)} rank{'s' * (len(world.seats) > 1)}"
    nodes = f"{len(hosts)} node{'s' * (len(hosts) > 1)}"
    return f"MPI: {world.library}\n{ranks} on {nodes}: {', '.join(shown)}"


def _lead(arguments: Namespace, world: World | None) -> None:
    if world:
        print(_describe(world), flush=True)
        if len(world.seats) > 1 and arguments.workers:
            raise InputError("--workers is for runs without mpirun; here -n sets the number")
    from ..api.pipeline import run_study
    from ..scheduling.placement import place
    from .planning import make_plan, show_plan

    with signals.interruptible():
        plan = make_plan(arguments)
    show_plan(plan, in_detail=False)
    cores, pool = place(plan.estimate, world, arguments.workers)
    if plan.estimate.core_hours >= 1:
        hours = plan.estimate.core_hours / cores
        duration = f"{hours:.1f} hours" if hours >= 1 else f"{60 * hours:.0f} minutes"
        print(f"That is about {duration} on {cores} cores. The study `smoke` takes seconds.")
    print(f"Results go to {plan.folder}", flush=True)

    def present() -> None:
        from .results import show_results

        show_results(plan.folder, not arguments.no_report)

    run_study(plan.study, plan.datasets, plan.folder, pool, present)


def run(arguments: Namespace) -> int:
    signals.listen()
    world, rank, status = None, launcher.announced_rank(), 0
    try:
        world = World() if launcher.is_mpi_job() else None
        if world and world.rank:
            world.serve()
        else:
            _lead(arguments, world)
    except Deserted as error:
        print(f"cgp-hpc: error on rank {rank}: {error}", file=sys.stderr)
        status = error.exit_status
    except CgpError as error:
        if isinstance(error, InputError) and not world and launcher.is_mpi_job():
            raise  # every rank refuses its launcher, and none has a peer to wait for
        status = report_error(error)
    except Exception:
        traceback.print_exc()
        status = 1
    sys.stdout.flush()
    if "SLURM_JOB_ID" in os.environ and not sys.stderr.isatty() and (status or not rank):
        # slurm/sweep.sh reads this line. A launcher's own status says little once ranks are lost.
        print(f"Rank {rank} ends with status {status}.", file=sys.stderr, flush=True)
    signal.alarm(math.ceil(clock.PATIENCE + 2 * clock.GRACE))  # even an abort may hang
    if world and world.leave(status) and launcher.is_hydra():
        # MPICH signs off in an exit handler. If a rank skips it, the launcher kills the rest.
        return status
    # Python's own exit would restore the default signal handlers, so that a repeated TERM could
    # change the status. It could also wait for an MPI call that never returns.
    os._exit(status)
