"""Read a results folder, at any moment: during a job, after a crash, or when complete."""

import os
import warnings
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from functools import cached_property
from pathlib import Path
from typing import Self

import numpy as np

from ..data.dataset import Dataset
from ..errors import InputError
from ..study.identity import FINAL, Config, Run
from . import RESULTS, folder
from .built import Built, open_hdf5
from .catalogue import Catalogue
from .format import FORMAT_VERSION, RANKING, join
from .journal import read_journal
from .part import Damage, DamageWarning, Part, Unreadable, first_rows

Rows = Sequence[int] | np.ndarray
# A writer's catalogue, given results.h5 if there is one that can be read.
Describer = Callable[[Built | None], Catalogue]


def _firsts(keys: np.ndarray, eligible: np.ndarray) -> np.ndarray:
    """The first eligible row with each key."""
    rows = np.flatnonzero(eligible)
    return rows[np.sort(np.unique(keys[rows], return_index=True)[1])]


class Record:
    """A consistent snapshot of everything committed. `place` may also be the HDF5 file itself.

    Damage is listed in `damage`, and warned of unless the caller is `thorough` or a writer.
    """

    def __init__(
        self,
        place: str | os.PathLike[str],
        *,
        thorough: bool = False,
        describe: Describer | None = None,
    ) -> None:
        self.path = Path(place) if Path(place).is_file() else Path(place, RESULTS)
        self.damage: list[Damage] = []
        if not (describe or self.path.exists()):
            raise InputError(f"{self.path.parent}: no {RESULTS} here; is this a results folder?")
        with ExitStack() as stack:
            try:
                self.files = folder.open_together(self.path, stack)
                self._read(stack, thorough, describe)
            except OSError as error:
                place = error.filename or self.path
                raise InputError(f"{place}: cannot be read: {error.strerror}") from None
            self._stack = stack.pop_all()
        for damage in () if thorough or describe else self.damage:
            warnings.warn(str(damage), DamageWarning, stacklevel=1)

    def _open_built(self, stack: ExitStack, thorough: bool) -> Built:
        file, view, version = open_hdf5(self.files[self.path], self.path)
        stack.enter_context(file)
        if version == FORMAT_VERSION:
            return Built(file, view, self.path, thorough)
        from .format1 import Format1

        return Format1(file, view, self.path, thorough)

    def _read(self, stack: ExitStack, thorough: bool, describe: Describer | None) -> None:
        self.built: Built | None = None
        try:
            self.built = self._open_built(stack, thorough) if self.path in self.files else None
        except Unreadable as error:
            if not describe:
                raise
            self.damage += error.args
        built = self.built
        self.catalogue = describe(built) if describe else built.catalogue  # type: ignore[union-attr]
        self._parts = [built.part] if built else []
        read = built.read_journal if built else read_journal
        for path, file in self.files.items():
            if path != self.path and not (built and path.name in built.folded):
                self._parts.append(self._located(path, read(file, path)))
        self.damage += [damage for part in self._parts for damage in part.damage]
        self._combine()

    def _located(self, path: Path, part: Part) -> Part:
        """Find each row's config by its digest. One of another study gets -1."""
        digests, strangers = self.catalogue.digests, 0
        order = np.argsort(digests)
        for rows in (part.summaries[name] for name in ("runs", "failures", "selections")):
            found = order[np.searchsorted(digests, rows["digest"], sorter=order) % len(order)]
            rows["config"] = np.where(digests[found] == rows["digest"], found, -1)
            strangers += (rows["config"] < 0).sum()
        if strangers:
            part.damage.append(Damage(path, f"{strangers:,} of its entries are of another study"))
        return part

    def _combine(self) -> None:
        """Two jobs may have made the same run. The first counts."""

        def joined(name: str) -> np.ndarray:
            return join(name, (part.summaries[name] for part in self._parts))

        runs, selections, failures = map(joined, ("runs", "selections", "failures"))
        sizes = [len(part.summaries["runs"]) for part in self._parts]
        self._part_starts = first_rows(np.array(sizes, int))
        stage = 2 * runs["config"].astype(np.int64) + (runs["stage"] == FINAL.encode())
        instance = runs["repeat"].astype(np.int64) * self.catalogue.grid.design.folds + runs["fold"]
        self._origins = _firsts(stage << 32 | instance, runs["config"] >= 0)
        self.runs = runs if len(self._origins) == len(runs) else runs[self._origins]
        contests = selections[["contest", "config"]]
        self.selections = selections[_firsts(contests, selections["config"] >= 0)]
        self.failures = failures[known := failures["config"] >= 0]
        self.tracebacks = joined("tracebacks")[known.repeat(failures["n_tracebacks"])]

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._stack.close()

    @cached_property
    def configs(self) -> list[Config]:
        """By stored row."""
        return [entry.config for entry in self.catalogue.entries]

    @property
    def ranking(self) -> np.ndarray:
        """As it was last stored, unless the study has changed since."""
        built, now = self.built, self.catalogue
        stands = built and (built.catalogue.study, built.catalogue.rows) == (now.study, now.rows)
        return built.ranking() if built and stands else np.empty(0, RANKING)

    def dataset(self, name: str) -> Dataset:
        if not (dataset := self.built and self.built.dataset(name)):
            raise Unreadable(Damage(self.path, f"its copy of the data set {name} is lost"))
        return dataset

    def joined(self, name: str, owners: np.ndarray) -> np.ndarray:
        """The rows of a table that belong to these runs, which must ascend."""
        origins = self._origins[owners]
        shares = np.split(origins, np.searchsorted(origins, self._part_starts[1:]))
        parts = zip(self._parts, shares, self._part_starts, strict=False)
        return join(
            name, (part.read(name, rows - start) for part, rows, start in parts if len(rows))
        )

    def details(self, name: str, owners: Rows) -> list[np.ndarray]:
        """The rows of a table that belong to each of these runs (or, for tracebacks, failures)."""
        if name == "tracebacks":
            table, counts, places = self.tracebacks, self.failures["n_tracebacks"], owners
        else:
            distinct, places = np.unique(np.asarray(owners, int), return_inverse=True)
            table, counts = self.joined(name, distinct), self.runs[f"n_{name}"][distinct]
        starts, counts = first_rows(counts).tolist(), counts.tolist()
        return [table[starts[place] : starts[place] + counts[place]] for place in places]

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
        return Run(self.catalogue.grid.design, config, stage, int(row["repeat"]), int(row["fold"]))
