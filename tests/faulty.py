"""The program, with the fault that the FAULT variable names."""

import ctypes
import os
import signal
import sys
import time
from contextlib import suppress

from cgp_hpc.cli import main
from cgp_hpc.parallel import launcher, mpi
from cgp_hpc.runs import execute
from cgp_hpc.scheduling import placement, worker
from cgp_hpc.store import writer

FAULT, RANK = os.environ["FAULT"], launcher.announced_rank()
IS_WORKER = sys.argv[0] == "-c"
real_execute, real_build = execute.execute, writer.build


def take_job(*arguments):
    """A worker process imports this module to find this function, and so has the fault too."""
    worker.take_job(*arguments)


def on_one_run(misbehave):
    def faulty_execute(run, *rest):
        which = run.config.condition, run.config.settings.nodes, run.stage, run.fold
        if which == (("cancer", "noise", 50, ""), 60, "tuning", 1):
            misbehave()
        return real_execute(run, *rest)

    execute.execute = faulty_execute


def divide():
    raise ArithmeticError("injected")


def die_once():
    with suppress(FileExistsError):
        os.mkdir("killed")
        os.kill(os.getpid(), signal.SIGKILL)


def die_in_build(draft, record, *rest):
    real_build(draft, record, *rest)
    if len(record.runs):
        os.kill(os.getpid(), signal.SIGKILL)


def leave_slowly(world, status, leave=mpi.World.leave):
    is_clean = leave(world, status)
    time.sleep(1)
    print("still alive", flush=True)
    return is_clean


def crash(*_):
    raise OSError("injected")


def forbid_users_files(event, arguments):
    if event == "open" and os.environ["PRIVATE"] in str(arguments[0]):
        raise PermissionError(arguments[0])


if FAULT == "run":
    on_one_run(divide)
elif FAULT == "segfault":
    on_one_run(lambda: ctypes.string_at(0))
elif FAULT == "killed once":
    on_one_run(die_once)
elif FAULT == "build":
    writer.build = die_in_build
elif FAULT == "worker start":
    worker.take_job = crash
elif FAULT == "worker engine":
    worker._await_learner = crash
elif FAULT == "commit":
    writer.Writer.commit = crash
elif FAULT == "no files" and (RANK or IS_WORKER):
    sys.addaudithook(forbid_users_files)
elif FAULT == "slow exit" and not RANK:
    mpi.World.leave = leave_slowly
elif FAULT == "killed at birth" and IS_WORKER:
    os.kill(os.getpid(), signal.SIGKILL)
elif FAULT == "no mpi":
    sys.modules["mpi4py"] = None

if __name__ == "__main__":
    take_job.__module__, sys.modules["faulty"] = "faulty", sys.modules[__name__]
    placement.take_job = take_job
    main()
