"""`run`, on every rank."""

import math
import os
import signal
import sys
import time
import traceback
from argparse import Namespace
from pathlib import Path

from ..errors import CgpError, Deserted, InputError
from ..parallel import clock, launcher, signals
from ..parallel.mpi import World
from . import load_plugins, report_error


def _lead(arguments: Namespace, world: World | None) -> None:
    from ..api.running import lead

    def present(folder: Path) -> None:
        from .results import show_results

        show_results(folder, not arguments.no_report)

    load_plugins(arguments.plugin)
    request = arguments.study, arguments.out, None, arguments.set
    lead(request, world, arguments.workers, present)


def _announce_end(rank: int, status: int) -> None:
    sys.stdout.flush()
    if "SLURM_JOB_ID" in os.environ and not sys.stderr.isatty() and (status or not rank):
        # slurm/sweep.sh reads this line. A launcher's own status says little once ranks are lost.
        print(f"Rank {rank} ends with status {status}.", file=sys.stderr, flush=True)
        if status and "SLURM_STEP_NUM_TASKS" in os.environ:
            time.sleep(1)  # once a task fails, srun may end the step and drop what is in transit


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
        status = report_error(error)
        if isinstance(error, InputError) and not world and launcher.is_mpi_job():
            _announce_end(rank, status)
            return status  # every rank refuses its launcher, and none has a peer to wait for
    except Exception:
        traceback.print_exc()
        status = 1
    _announce_end(rank, status)
    signal.alarm(math.ceil(clock.PATIENCE + 2 * clock.GRACE))  # even an abort may hang
    if world and world.leave(status) and launcher.is_hydra():
        # MPICH signs off in an exit handler. If a rank skips it, the launcher kills the rest.
        return status
    # Python's own exit would restore the default signal handlers, so that a repeated TERM could
    # change the status. It could also wait for an MPI call that never returns.
    os._exit(status)
