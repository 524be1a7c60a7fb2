"""The one writer of a results folder."""

import errno
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Self

import numpy as np
from filelock import FileLock, Timeout

from ..data.dataset import Dataset
from ..errors import CgpError, InputError
from ..study.schema import Study
from . import JOURNAL, RESULTS, journal
from .build import describe_study, editing, fold_journal, next_version, put
from .compatibility import check_compatible
from .format import Batch, merge
from .ledger import Ledger
from .record import Record

LOCK_WAIT = 3  # seconds; the ranks of a killed job take up to two to go
OUT_OF_SPACE = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


class Writer:
    """Holds the folder's lock, which the system frees if the process dies."""

    def __init__(self, folder: Path, should_stop: Callable[[], bool] = bool) -> None:
        self.folder, self._should_stop = folder, should_stop
        self._results, self._journal = folder / RESULTS, folder / JOURNAL
        self._lock = FileLock(folder / ".lock")

    def __enter__(self) -> Self:
        try:
            with self._reporting_space():
                self.folder.mkdir(parents=True, exist_ok=True)
                self._lock.acquire(timeout=LOCK_WAIT)
        except Timeout:
            raise InputError(f"{self.folder} is being written by another job") from None
        except OSError as error:
            raise InputError(f"{self.folder}: cannot write there: {error.strerror}") from None
        return self

    def __exit__(self, *_: object) -> None:
        self._lock.release()

    def begin(self, study: Study, datasets: dict[str, Dataset]) -> Ledger:
        """Start or resume a study."""
        known = []
        if self._results.exists():
            with Record(self.folder) as record:
                check_compatible(record, study, datasets)
                known = record.configs
        elif self._journal.exists():
            raise InputError(f"{self.folder} has a journal, but its {RESULTS} is missing")
        with self._rebuilding() as draft, editing(draft) as file:
            describe_study(file, study, datasets, known)
        return self._start_new_journal()

    def commit(self, batches: list[Batch]) -> Batch:
        batch = merge(batches)
        with self._reporting_space():
            journal.append(self._journal, self._commits + 1, batch)
        self._commits += 1
        return batch

    def publish(self) -> None:
        """Bring results.h5 up to date. Another thread may go on committing meanwhile."""
        with self._rebuilding():
            pass

    def checkpoint(self, ranking: np.ndarray | None = None) -> Ledger:
        """Leave everything in results.h5, and no journal."""
        with self._rebuilding() as draft, editing(draft) as file:
            if ranking is not None:
                put(file["ranking"], ranking, 0)
        return self._start_new_journal()

    def _start_new_journal(self) -> Ledger:
        self._journal.unlink(missing_ok=True)  # and with it any torn tail
        with Record(self.folder) as record:
            self._commits = int(record.file.attrs["commits"])
            return Ledger(record)

    @contextmanager
    def _rebuilding(self) -> Iterator[Path]:
        with self._reporting_space(), next_version(self._results) as draft:
            if self._results.exists():
                with Record(self.folder) as record, editing(draft) as file:
                    fold_journal(file, record, self._should_stop)
            yield draft
            with Record(draft) as record:
                superseded = Ledger(record).superseded(record.runs)
            with editing(draft) as file:
                put(file["superseded"], superseded, 0)

    @contextmanager
    def _reporting_space(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            if error.errno not in OUT_OF_SPACE:
                raise
            raise CgpError(
                f"{self.folder}: {error.strerror}. Every committed run is safe. "
                "Free some space and run the same command again."
            ) from None
