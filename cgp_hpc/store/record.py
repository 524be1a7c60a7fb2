"""Read a results folder, at any moment: during a job, after a crash, or when complete."""

import os
from collections.abc import Collection, Iterator, Sequence
from contextlib import ExitStack, suppress
from functools import cached_property
from pathlib import Path
from typing import Self

import h5py
import numpy as np
from pydantic import ValidationError

from ..data.dataset import Dataset
from ..errors import InputError
from ..learners.settings.stored import restore
from ..study.identity import Condition, Config, Run
from ..study.loader import explain
from ..study.schema import Study
from . import JOURNAL, RESULTS, journal
from .format import FORMAT_VERSION, Batch, join

WINDOW = 2**20  # rows read from results.h5 at a time


class Record:
    """A consistent snapshot of everything committed. `folder` may also be the HDF5 file itself."""

    def __init__(self, folder: str | os.PathLike[str]) -> None:
        self.path = Path(folder) if Path(folder).is_file() else Path(folder, RESULTS)
        self._datasets: dict[str, Dataset] = {}
        with ExitStack() as files:
            # The journal goes first: a build may fold it into a new results.h5 meanwhile.
            self._journal, self._journal_size = None, 0
            with suppress(FileNotFoundError):
                if self.path.name == RESULTS:
                    self._journal = files.enter_context(self.path.with_name(JOURNAL).open("rb"))
                    self._journal_size = os.fstat(self._journal.fileno()).st_size
            self.file = files.enter_context(self._open())
            self._files = files.pop_all()

    def _open(self) -> h5py.File:
        if not self.path.exists():
            raise InputError(f"{self.path.parent}: no {RESULTS} here; is this a results folder?")
        try:
            # The file is replaced and never changed, so it needs no lock; those fail on NFS.
            file = h5py.File(self.path, locking=False)
        except OSError as error:
            raise InputError(f"{self.path}: cannot be read as HDF5: {error}") from None
        if (version := file.attrs.get("format_version")) != FORMAT_VERSION:
            file.close()
            cause = f"has format {version}; upgrade cgp_hpc" if version else "is not from cgp_hpc"
            raise InputError(f"{self.path} {cause}")
        return file

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._files.close()

    @cached_property
    def study(self) -> Study:
        try:
            return Study.model_validate_json(self.file["study"][()])
        except ValidationError as error:
            cause = explain(error.errors()[0])[1]
            raise InputError(f"{self.path} needs the cgp_hpc that made it: {cause}") from None

    @cached_property
    def configs(self) -> list[Config]:
        return [
            Config(
                Condition(dataset.decode(), kind.decode(), percent, variant.decode()),
                restore(text.decode()),
                apart,
            )
            for dataset, kind, percent, variant, _, text, apart in self.file["configs"][()].tolist()
        ]

    @cached_property
    def dataset_names(self) -> list[str]:
        groups = self.file["data"]
        return [groups[str(index)].attrs["name"] for index in range(len(groups))]

    def dataset(self, name: str) -> Dataset:
        if name not in self._datasets:
            group = self.file["data"][str(self.dataset_names.index(name))]
            arrays = {part: group[part][()] for part in ("values", "labels")}
            self._datasets[name] = Dataset.restore(group["description"][()], **arrays)
        return self._datasets[name]

    def pending(self, names: Collection[str]) -> Iterator[tuple[int, Batch]]:
        """The commits that results.h5 does not hold yet."""
        if self._journal:
            built = int(self.file.attrs["commits"])
            commits = journal.read(self._journal, self._journal_size, names)
            yield from (commit for commit in commits if commit[0] > built)

    def _pieces(self, name: str) -> Iterator[np.ndarray]:
        return (batch[name] for _, batch in self.pending([name]))

    @cached_property
    def _small_tables(self) -> Batch:
        names = ("runs", "selections", "failures")
        batches = [batch for _, batch in self.pending(names)]
        return {
            name: join(name, [self.file[name][()], *(batch[name] for batch in batches)])
            for name in names
        }

    @property
    def runs(self) -> np.ndarray:
        return self._small_tables["runs"]

    @property
    def selections(self) -> np.ndarray:
        return self._small_tables["selections"]

    @property
    def failures(self) -> np.ndarray:
        return self._small_tables["failures"]

    def details(self, name: str, owners: Sequence[int] | np.ndarray) -> list[np.ndarray]:
        """The rows of a table that belong to each of these runs (or, for tracebacks, failures)."""
        counts = (self.failures if name == "tracebacks" else self.runs)[f"n_{name}"]
        ends = np.cumsum(counts, dtype=np.int64)
        table, pieces = self.file[name], self._pieces(name)
        n_built = len(table)
        found, window, offset = {}, table[:0], 0
        for owner in np.unique(np.asarray(owners, int)).tolist():
            start, end = int(ends[owner] - counts[owner]), int(ends[owner])
            while end > offset + len(window):
                if end <= n_built:
                    size = max(end - start, WINDOW if len(owners) > 100 else 0)
                    offset, window = start, table[start : start + size]
                else:
                    offset, window = max(offset + len(window), n_built), next(pieces)
            found[owner] = window[start - offset : end - offset].copy()
        return [found[owner] for owner in owners]

    def find(self, run_ids: Sequence[str]) -> list[int]:
        """The rows of `runs` with these ids."""
        rows = {run_id: row for row, run_id in enumerate(self.runs["run_id"].astype(str).tolist())}
        for run_id in run_ids:
            if run_id not in rows:
                raise InputError(f"{self.path}: no run has the id '{run_id}'; load_runs lists them")
        return [rows[run_id] for run_id in run_ids]

    def run(self, row: np.void) -> Run:
        """What a row of `runs` or `failures` asked for."""
        config, stage = self.configs[row["config"]], row["stage"].decode()
        return Run(self.study.design, config, stage, int(row["repeat"]), int(row["fold"]))
