"""USR1, TERM and Ctrl-C ask for a stop. They only set a flag, so no write is cut short."""

import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager

from ..errors import Stopped

STOPPING = signal.SIGUSR1, signal.SIGTERM, signal.SIGINT
_received: list[int] = []
_interruptible: list[bool] = []


def request_stop(number: int = 0) -> None:
    _received.append(number)


def _note(number: int, _: object) -> None:
    request_stop(number)
    if _interruptible:
        raise Stopped


def listen() -> None:
    for number in STOPPING:
        signal.signal(number, _note)


@contextmanager
def listening() -> Iterator[None]:
    """Inside another's program: its handlers are put back, and Ctrl-C raises as usual."""
    is_main = threading.current_thread() is threading.main_thread()  # no other may set a handler
    before = {number: signal.signal(number, _note) for number in STOPPING if is_main}
    try:
        yield
    except Stopped as stopped:
        resumes = f"{str(stopped) or 'Stopped.'} The same call resumes the study."
        raise (KeyboardInterrupt if signal.SIGINT in _received else Stopped)(resumes) from None
    finally:
        for number, handler in before.items():
            signal.signal(number, signal.SIG_DFL if handler is None else handler)
        if is_main:
            _received.clear()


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
