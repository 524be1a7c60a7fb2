"""A pool on this machine's cores: a thread of this process, and a process for each other core."""

import multiprocessing
import os
import pickle
import threading
from collections.abc import Iterator
from concurrent.futures import BrokenExecutor, ProcessPoolExecutor, ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from multiprocessing.connection import Connection, wait
from typing import Any

from ..errors import CgpError, Stopped
from ..scheduling import worker
from . import signals
from .pool import Crew, Pool


def allowed_cores() -> int:
    from joblib import cpu_count  # it heeds affinity masks and container quotas

    return int(cpu_count())


@contextmanager
def own_thread(job: worker.Job) -> Iterator[tuple[Crew, threading.Event]]:
    """The engine releases the GIL, so the process that hands out the work can compute too."""
    halted = threading.Event()
    worker.take_job(job, lambda: halted.is_set() or signals.stop_requested())
    with ThreadPoolExecutor(1) as executor:
        try:
            yield Crew(executor, 1), halted
        finally:
            halted.set()


def _die_with_parent() -> None:
    parent = multiprocessing.parent_process()
    assert parent
    wait([parent.sentinel])
    os._exit(1)


def _in_shared_memory(job: worker.Job) -> Any:
    """Starting a process blocks for ever if it dies before it has read large arguments."""
    pickled = pickle.dumps(job)
    shared = multiprocessing.RawArray("c", len(pickled))
    shared.raw = pickled
    return shared


def _start_process(shared_job: Any, halt_line: Connection) -> None:
    signals.listen()
    threading.Thread(target=_die_with_parent, daemon=True).start()
    job = pickle.loads(shared_job)
    worker.take_job(job, lambda: signals.stop_requested() or halt_line.poll())


@contextmanager
def local_pool(job: worker.Job, workers: int) -> Iterator[Pool]:
    with ExitStack() as stack:
        crew, halted = stack.enter_context(own_thread(job))
        crews = [crew]
        context = multiprocessing.get_context("spawn")
        halt_line, open_until_halt = context.Pipe(duplex=False)
        if workers > 1:
            arguments = _in_shared_memory(job), halt_line
            executor = ProcessPoolExecutor(workers - 1, context, _start_process, arguments)
            crews.append(Crew(stack.enter_context(executor), workers - 1))

        def halt() -> None:
            halted.set()
            open_until_halt.close()

        stack.callback(halt)
        try:
            yield Pool(crews, halt)
        except BrokenExecutor:
            if signals.stop_requested():  # it reached a process that was still starting
                raise Stopped from None
            raise CgpError("a worker was killed; the same command resumes the study") from None
