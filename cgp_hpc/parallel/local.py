"""A pool on this machine's cores."""

import os
import queue
from collections.abc import Iterator
from contextlib import contextmanager

from .messages import Letter
from .pool import Pool, Start
from .process import LocalLink, dismiss_ahead, start_ahead

MOST_AHEAD = 4  # it is not yet known how many will fit in memory


def allowed_cores() -> int:
    from joblib import cpu_count  # it heeds affinity masks and container quotas

    return int(cpu_count())


@contextmanager
def head_start(workers: int | None, module: str) -> Iterator[None]:
    """The workers of the next pool import a module while the caller prepares their work."""
    try:
        for _ in range(min(workers or len(os.sched_getaffinity(0)), MOST_AHEAD)):
            start_ahead(module)
        yield
    finally:
        dismiss_ahead()


def local_pool(start: Start, payload: object, workers: int) -> Pool:
    dismiss_ahead(beyond=workers)
    inbox: queue.SimpleQueue[Letter] = queue.SimpleQueue()
    links = {number: LocalLink(f"worker {number}", number, inbox.put) for number in range(workers)}
    return Pool(links, inbox, start, payload)
