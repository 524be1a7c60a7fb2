"""A pool on this machine's cores."""

import queue

from .messages import Letter
from .pool import Pool, Start
from .process import LocalLink


def allowed_cores() -> int:
    from joblib import cpu_count  # it heeds affinity masks and container quotas

    return int(cpu_count())


def local_pool(start: Start, payload: object, workers: int) -> Pool:
    inbox: queue.SimpleQueue[Letter] = queue.SimpleQueue()
    links = {number: LocalLink(f"worker {number}", number, inbox.put) for number in range(workers)}
    return Pool(links, inbox, start, payload)
