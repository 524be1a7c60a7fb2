"""The program, with the fault that the FAULT variable names."""

import os
import signal
import sys
import time

from cgp_hpc.cli import main
from cgp_hpc.parallel import launcher, mpi
from cgp_hpc.runs import execute
from cgp_hpc.scheduling import worker
from cgp_hpc.store import writer

FAULT, RANK = os.environ["FAULT"], launcher.announced_rank()
real_execute, real_build = execute.execute, writer.build


def raise_on_one_run(run, *rest):
    which = run.config.condition, run.config.settings.nodes, run.stage, run.fold
    if which == (("cancer", "noise", 50, ""), 60, "tuning", 1):
        raise ArithmeticError("injected")
    return real_execute(run, *rest)


def die_in_build(draft, record, *rest):
    real_build(draft, record, *rest)
    if len(record.runs):
        os.kill(os.getpid(), signal.SIGKILL)


def finalize_slowly(world, status, finalize=mpi.World.finalize):
    finalize(world, status)
    time.sleep(1)
    print("still alive", flush=True)


def crash(*_):
    raise OSError("injected")


def forbid_users_files(event, arguments):
    if event == "open" and os.environ["PRIVATE"] in str(arguments[0]):
        raise PermissionError(arguments[0])


if FAULT == "run":
    execute.execute = raise_on_one_run
elif FAULT == "build":
    writer.build = die_in_build
elif FAULT == "worker start" and RANK:
    worker.take_job = crash
elif FAULT == "worker engine" and RANK:
    worker._await_learner = crash
elif FAULT == "commit":
    writer.Writer.commit = crash
elif FAULT == "no files" and RANK:
    sys.addaudithook(forbid_users_files)
elif FAULT == "slow exit" and not RANK:
    mpi.World.finalize = finalize_slowly
elif FAULT == "killed at birth" and __name__ == "__mp_main__":
    os.kill(os.getpid(), signal.SIGKILL)
elif FAULT == "no mpi":
    sys.modules["mpi4py"] = None

if __name__ == "__main__":
    main()
