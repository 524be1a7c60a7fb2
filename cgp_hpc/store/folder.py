"""The files of a results folder, and the steps that let any number of jobs share it with no lock.

They rely only on renaming being atomic, and on a new file's name being refused if it is taken.

- A job appends only to a journal that it made. A build *closes* every journal by renaming it, then
  reads it, and deletes it only once results.h5 holds its commits. Its owner notices the renaming.
- A build makes its draft, deletes every other draft, and only then reads the folder. So a draft
  that is still there to be swapped in was built on the latest results.h5.
"""

import errno
import hashlib
import itertools
import os
import re
import secrets
import shutil
import time
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import BinaryIO

from . import JOURNAL, KEPT, RESULTS

_CLOSED = ".closed"
_ANY_JOURNAL = re.compile(r"journal(-\d+|-[0-9a-f]+\.closed)?\.bin")
_ANY_DRAFT = re.compile(r"results(-[0-9a-f]+)?\.draft")


def _token() -> str:
    """Unique, and in order of time."""
    return f"{time.time_ns():016x}{secrets.token_hex(4)}"


def _matching(folder: Path, pattern: re.Pattern[str]) -> list[Path]:
    names = sorted(os.listdir(folder))
    return [folder / name for name in names if pattern.fullmatch(name) and (folder / name).exists()]


def is_closed(path: Path) -> bool:
    return path.stem.endswith(_CLOSED)


def journals(folder: Path) -> list[Path]:
    """Oldest first."""
    return sorted(_matching(folder, _ANY_JOURNAL), key=lambda path: not is_closed(path))


def sync(folder: Path) -> None:
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    except OSError as error:
        if error.errno not in (errno.EINVAL, errno.ENOTSUP):  # as some SMB mounts answer
            raise
    finally:
        os.close(descriptor)


def new_journal(folder: Path) -> BinaryIO:
    for number in itertools.count(1):
        with suppress(FileExistsError):
            file = (folder / (JOURNAL if number == 1 else f"journal-{number}.bin")).open("xb")
            break
    sync(folder)
    return file


def is_in_place(file: BinaryIO) -> bool:
    with suppress(FileNotFoundError):
        return os.path.samestat(os.fstat(file.fileno()), os.stat(file.name))
    return False


def close_journals(folder: Path) -> None:
    for path in itertools.filterfalse(is_closed, journals(folder)):
        with suppress(FileNotFoundError):
            path.rename(folder / f"journal-{_token()}{_CLOSED}.bin")


def new_draft(folder: Path) -> Path:
    draft = folder / f"results-{_token()}.draft"
    draft.touch(exist_ok=False)
    for other in set(_matching(folder, _ANY_DRAFT)) - {draft}:
        other.unlink(missing_ok=True)
    return draft


def open_together(results: Path, stack: ExitStack) -> dict[Path, BinaryIO]:
    """The journals and results.h5, if it exists, as they all stood at one moment."""

    def listing() -> list[Path]:
        found = journals(results.parent) if results.name == RESULTS else []
        return found + [results] * results.exists()

    while True:
        paths = listing()
        with ExitStack() as attempt, suppress(FileNotFoundError):
            files = {path: attempt.enter_context(path.open("rb")) for path in paths}
            if paths == listing() and all(map(is_in_place, files.values())):
                stack.push(attempt.pop_all())
                return dict(files)


def keep(file: BinaryIO, path: Path) -> Path:
    """Copy a damaged file aside. The same bytes get the same name, so a retry adds nothing."""
    file.seek(0)
    checksum = hashlib.file_digest(file, "sha256").hexdigest()[:12]  # type: ignore[call-overload]
    kept = path.with_name(KEPT) / f"{re.split('[-.]', path.name)[0]}-{checksum}{path.suffix}"
    kept.parent.mkdir(exist_ok=True)
    file.seek(0)
    with kept.open("wb") as copy:
        shutil.copyfileobj(file, copy)
        copy.flush()
        os.fsync(copy.fileno())
    sync(kept.parent)
    return kept
