"""USR1, TERM and Ctrl-C ask for a stop. They only set a flag, so no write is cut short."""

import signal
from collections.abc import Iterator
from contextlib import contextmanager

from ..errors import Stopped

STOPPING = signal.SIGUSR1, signal.SIGTERM, signal.SIGINT
_received: list[bool] = []
_interruptible: list[bool] = []


def request_stop() -> None:
    _received.append(True)


def _note(*_: object) -> None:
    request_stop()
    if _interruptible:
        raise Stopped


def listen() -> None:
    for number in STOPPING:
        signal.signal(number, _note)


def stop_requested() -> bool:
    return bool(_received)


@contextmanager
def held() -> Iterator[None]:
    """A process started meanwhile gets no signal until it unblocks them."""
    before = signal.pthread_sigmask(signal.SIG_BLOCK, STOPPING)
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, before)


@contextmanager
def interruptible() -> Iterator[None]:
    """For slow steps that write nothing of value: a signal raises Stopped at once."""
    _interruptible.append(True)
    try:
        if _received:
            raise Stopped
        yield
    finally:
        _interruptible.pop()
