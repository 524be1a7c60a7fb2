"""Write to a results folder. folder.py says why any number of jobs may."""

import errno
import random
import time
import warnings
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Self

import numpy as np

from ..data.dataset import Dataset
from ..errors import CgpError, InputError, Stopped
from ..study.grid import Grid
from ..study.schema import Study
from . import RESULTS, folder
from .build import Extras, build
from .built import Built
from .catalogue import Catalogue
from .compatibility import check_compatible, with_stored_defaults
from .format import Batch, merge
from .journal import Appender
from .ledger import Ledger
from .lock import claimed
from .merged import Merged
from .part import Damage, DamageWarning
from .record import Record

OUT_OF_SPACE = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


class Writer:
    """`damage` lists what it has found, and kept aside."""

    def __init__(self, path: Path, should_stop: Callable[[], bool] = bool) -> None:
        self.folder, self._should_stop = path, should_stop
        self.damage: list[Damage] = []
        self._journal, self._stack = Appender(path), ExitStack()
        self._study: Study | None = None
        self._datasets: dict[str, Dataset] = {}
        self._catalogue: Catalogue | None = None
        self._merged: Merged | None = None

    def __enter__(self) -> Self:
        try:
            with self._reporting_space():
                self.folder.mkdir(parents=True, exist_ok=True)
                self._stack.enter_context(claimed(self.folder))
        except OSError as error:
            raise InputError(f"{self.folder}: cannot write there: {error.strerror}") from None
        self._stack.callback(self._journal.close)
        return self

    def __exit__(self, *_: object) -> None:
        self._stack.close()

    def begin(self, study: Study, datasets: dict[str, Dataset]) -> Ledger:
        """Start or resume a study."""
        self._study, self._datasets = study, datasets
        if folder.journals(self.folder):  # a study that is refused must not even rename one
            Record(self.folder, describe=self._describe).__exit__()
        return self.checkpoint()

    def adopt(self, merged: Merged) -> None:
        """Make it this folder's record. An earlier merge gives way if none of its runs is lost."""
        self._merged, self._datasets = merged, merged.datasets
        with Record(self.folder, describe=self._describe) as record:
            self._replacement(record)
        self.checkpoint()
        self._merged = None

    def _replacement(self, record: Record) -> Record:
        if self._merged and (record.damage or self._merged.count_lacking(record)):
            raise InputError(
                f"{self.folder} holds results that merging would replace. Nothing was changed. "
                "Name a new folder first, and then all those to merge."
            )
        return self._merged or record

    def _describe(self, built: Built | None) -> Catalogue:
        if self._merged:
            return (built or self._merged).catalogue
        if not self._study:
            if not built:
                raise InputError(f"{self.folder / RESULTS} is missing or cannot be read")
            return built.catalogue
        text, grid = self._study.model_dump_json(), Grid.of(self._study)
        if not built:
            return Catalogue(text, grid).for_study(text, grid, self._datasets)
        configs = [entry.config for entry in built.catalogue.entries]
        grid = with_stored_defaults(grid, configs, self._study.typed_settings)
        check_compatible(built, grid, self._datasets)
        return built.catalogue.for_study(text, grid, self._datasets)

    def commit(self, batches: list[Batch]) -> Batch:
        assert self._catalogue, "a checkpoint comes first"
        self._catalogue.stamp(batch := merge(batches))
        with self._reporting_space():
            self._journal.append(batch)
        return batch

    def publish(self) -> None:
        """Bring results.h5 up to date. Another thread may go on committing meanwhile."""
        self.checkpoint()

    def checkpoint(self, ranking: np.ndarray | None = None) -> Ledger:
        """Move all that is committed so far into results.h5."""
        patience = 1
        while True:
            started, patience = time.monotonic(), 2 * patience
            with self._reporting_space():
                draft = folder.new_draft(self.folder)
                try:
                    return self._rebuild(draft, ranking)
                except FileNotFoundError as error:
                    if error.filename != str(draft):
                        raise
                finally:
                    draft.unlink(missing_ok=True)
            # Another job's build has taken over. Starting again at once would only undo that one.
            now = time.monotonic()
            until = now + (now - started) * random.uniform(1, patience)
            while time.monotonic() < until:
                if self._should_stop():
                    raise Stopped
                time.sleep(0.02)

    def _rebuild(self, draft: Path, ranking: np.ndarray | None) -> Ledger:
        folder.close_journals(self.folder)
        with Record(self.folder, describe=self._describe) as record:
            source = self._replacement(record)
            ledger, closed = Ledger(source), list(filter(folder.is_closed, record.files))
            if ranking is None:
                ranking = source.ranking
            superseded = ledger.superseded(source.runs)
            extras = Extras(self._datasets, [path.name for path in closed], ranking, superseded)
            build(draft, source, extras, self._should_stop)
            kept = {
                one.path: folder.keep(record.files[one.path], one.path) for one in record.damage
            }
            draft.replace(self.folder / RESULTS)
        folder.sync(self.folder)
        for path in closed:
            path.unlink(missing_ok=True)
        for damage in record.damage:
            warnings.warn(f"{damage} It is kept as {kept[damage.path]}.", DamageWarning, 1)
        self.damage += record.damage
        self._catalogue = source.catalogue
        return ledger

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
