"""USR1, TERM and Ctrl-C ask for a stop. They only set a flag, so no write is cut short."""

import signal
from collections.abc import Iterator
from contextlib import contextmanager

from ..errors import Stopped

_received: list[int] = []
_interruptible: list[bool] = []


def _note(number: int, _: object) -> None:
    _received.append(number)
    if _interruptible:
        raise Stopped


def listen() -> None:
    for number in (signal.SIGUSR1, signal.SIGTERM, signal.SIGINT):
        signal.signal(number, _note)


def stop_requested() -> bool:
    return bool(_received)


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
