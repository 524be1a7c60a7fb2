"""`run`, on every rank."""

import os
import sys
import traceback
from argparse import Namespace
from functools import partial

from ..errors import CgpError, InputError
from ..parallel import launcher, signals
from ..parallel.mpi import World
from . import report_error


def _lead(arguments: Namespace, world: World | None) -> None:
    from ..api.pipeline import run_study
    from ..data.memory import node_memory, require_memory
    from ..parallel.local import allowed_cores, local_pool
    from ..study.cost import PROCESS_BYTES
    from .planning import make_plan, show_plan

    if world and world.size > 1 and arguments.workers:
        raise InputError("--workers is for runs without mpirun; here -n sets the number")
    with signals.interruptible():
        plan = make_plan(arguments)
    show_plan(plan, in_detail=False)
    if world and not arguments.workers:
        cores, here, pool = world.size, launcher.ranks_on_node(), world.pool
    else:
        fitting = int(node_memory() // plan.estimate.memory)
        cores = here = arguments.workers or min(allowed_cores(), fitting)
        pool = partial(local_pool, workers=cores)
    # Ranks share the libraries, so only what grows with the data is certain to add up.
    require_memory(here * (plan.estimate.memory - PROCESS_BYTES), f"running {here} workers here")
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
    world = World() if launcher.is_mpi_job() else None
    status = 0
    try:
        if world and world.rank:
            world.serve()
        else:
            _lead(arguments, world)
    except CgpError as error:
        status = report_error(error)
    except Exception:
        traceback.print_exc()
        status = 1
    sys.stdout.flush()
    sys.stderr.flush()
    if world:
        world.dismiss()
        world.finalize(status)
        if launcher.is_hydra():
            # MPICH signs off in an exit handler. If a rank skips it, the launcher kills the rest.
            return status
    # Python's own exit would restore the default signal handlers, so that a repeated TERM could
    # change the status. It could also crash a compilation that a stop has left behind.
    os._exit(status)
