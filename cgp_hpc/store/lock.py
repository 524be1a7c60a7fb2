"""Turn away a second job on one folder, where that can be told.

This only saves its allocation. The record is safe whatever the lock does.
"""

import fcntl
import os
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from ..errors import InputError

WAIT = 3  # seconds; the ranks of a killed job take up to two to go
BEAT = 0.25


def _status(path: Path) -> os.stat_result:
    with path.open("rb") as file:  # opening makes NFS ask the server
        return os.fstat(file.fileno())


def _is_in_use(file: BinaryIO, path: Path) -> bool:
    """A lock can outlive its job on a node that froze or was lost, but the beat cannot."""
    before, deadline = _status(path), time.monotonic() + WAIT
    while time.monotonic() < deadline:
        try:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            time.sleep(0.05)
            continue
        except OSError:  # this file system has no locks
            pass
        return False
    # A holder that has not marked the file makes no promise to beat.
    return not before.st_size or _status(path).st_mtime_ns != before.st_mtime_ns


@contextmanager
def claimed(folder: Path) -> Iterator[None]:
    path, ended = folder / ".lock", threading.Event()

    def beat() -> None:
        while not ended.wait(BEAT):
            with suppress(OSError):
                path.touch()

    with path.open("ab") as file:
        if _is_in_use(file, path):
            raise InputError(f"{folder} is being written by another job")
        file.truncate(1)  # the mark, which takes no room on a full disk
        threading.Thread(target=beat, daemon=True).start()
        try:
            yield
        finally:
            ended.set()
