"""Load the data sets that a study names, and check that its settings suit them."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from ..data.dataset import Dataset, Holdout
from ..errors import InputError
from ..registry import PROBLEMS, TASKS
from ..tasks.builtin import task_of_file
from .first_reading import as_first_read
from .loader import BUILT_IN, StudyFile
from .schema import DatasetEntry, Study
from .splits import (
    HOLDOUT_PARTS,
    count_tuning_units,
    may_be_tested,
    strata_of,
    typical_tuning_rows,
    unit_name,
    units,
)

StoredTables = dict[str, Dataset]  # by their entry's `source`


def _with_notes(dataset: Dataset, notes: Iterable[str]) -> Dataset:
    return replace(dataset, notes=tuple(dict.fromkeys([*dataset.notes, *notes])))


def read_frame(frame: Any, entry: DatasetEntry, origin: str) -> Dataset:
    from ..data.reading.cells import from_frame
    from ..data.reading.reader import as_dataset

    dataset = as_dataset(from_frame(frame, origin), origin, entry, TASKS[entry.task].read_target)
    return replace(dataset, task=entry.task)


def _read(entry: DatasetEntry, file: StudyFile, stored: StoredTables) -> Dataset:
    if not entry.path:
        return PROBLEMS[entry.name].load()
    if entry.name in file.frames:
        return read_frame(file.frames[entry.name], entry, f"data[{entry.name!r}]")
    if entry.source in file.copies:
        return file.copies[entry.source]
    folder = Path() if file.path in BUILT_IN.values() else file.path.parent
    paths = [[folder / Path(name).expanduser() for name in row] for row in entry.path]
    copy = stored.get(entry.source)
    for missing in (path for row in paths for path in row if not path.exists()):
        if copy:
            return _with_notes(copy, [f"{missing} is gone; using the copy in the results"])
        cause = f"{missing} does not exist. {entry.about}".strip()
        raise InputError(f"{file.path.name}: data set {entry.name}: {cause}")
    if task := task_of_file(entry.path[0][0]):
        return TASKS[task].read(paths[0][0])

    def read(options: DatasetEntry) -> Dataset:
        from ..data.reading.reader import read_table

        return replace(read_table(paths, options, TASKS[entry.task].read_target), task=entry.task)

    return as_first_read(copy, read, entry) if copy and not copy.reading else read(entry)


def _misfit(entry: DatasetEntry, dataset: Dataset, study: Study) -> str | None:
    for candidates in study.candidates(entry.name).values():
        for settings in candidates:
            if cause := settings.unsuitable(dataset):
                return cause
            if study.protocol == "published" and not (
                settings.learner == "cgp" and dataset.classes
            ):
                return "protocol: published is only for classification by the learner cgp"
    if study.redundancy and TASKS[dataset.task].inputs != "attributes":
        return f"its task is {dataset.task}, which takes no redundancy"
    if not TASKS[dataset.task].splits_rows:
        return f"its task is {dataset.task}, which takes no holdout" if entry.holdout else None
    counts, n_units = np.bincount(strata_of(dataset)), len(units(dataset)[0])
    if not (holdout := entry.holdout):
        fits = 2 <= study.folds <= n_units
        return None if fits else f"folds: should be from 2 to its {n_units} {unit_name(dataset)}"
    if holdout.rows >= counts.sum():
        return f"holdout.rows: {holdout.rows} leaves none of its {counts.sum()} rows to test"
    if n_units < 2 or not may_be_tested(dataset).any():
        return "holdout: every row that is left to test is in a group that is trained on"
    if holdout.positives is None:
        return None
    if holdout.in_order or len(dataset.classes) != 2:
        return "holdout.positives needs two classes, and cannot go with in_order"
    fits = holdout.positives <= counts[1] and 0 < holdout.rows - holdout.positives <= counts[0]
    return None if fits else f"holdout: it has {counts[1]} positive rows and {counts[0]} others"


def _untunable(name: str, dataset: Dataset, study: Study) -> str | None:
    if not TASKS[dataset.task].splits_rows or not study.is_tuned(name):
        return None
    if not study.tunes_apart(name):
        cause = "tuning would select on its one test set; set tuning.rows: apart"
        return cause if dataset.fixed_split else None
    rows = count_tuning_units(dataset, study.folds).sum()
    if rows >= (needed := HOLDOUT_PARTS if dataset.holdout else study.folds):
        return None
    return (
        f"tuning would have {rows} of its {len(units(dataset)[0])} {unit_name(dataset)}, and needs "
        f"{needed}; use fewer folds, or one value for each setting. tuning.rows: shared would "
        "flatter the scores"
    )


def _count_by_class(dataset: Dataset, rows: np.ndarray) -> np.ndarray:
    """A class counts once in each group."""
    labels = dataset.labels[rows]
    if dataset.groups is not None:
        labels = np.unique(dataset.groups[rows] * np.int64(2**32) + labels) % 2**32
    return np.bincount(labels, minlength=len(dataset.classes))


def _scarce_classes(name: str, dataset: Dataset, study: Study) -> Iterator[str]:
    def named(are_scarce: np.ndarray) -> str:
        names = [repr(dataset.classes[index]) for index in np.flatnonzero(are_scarce)]
        return ", ".join(names[:6] + ["..."] * (len(names) > 6))

    needed = 1 if dataset.holdout else study.folds
    if scarce := named(_count_by_class(dataset, may_be_tested(dataset)) < needed):
        yield f"some test sets lack {scarce}, so a score on one set alone may be too high"
    if study.tunes_apart(name):
        tuned = _count_by_class(dataset, typical_tuning_rows(dataset, study.folds))
        if lacks := named(tuned < needed):
            yield f"tuning has too few {unit_name(dataset)} of {lacks} to select for it"


def _remarks(name: str, dataset: Dataset, study: Study) -> Iterator[str]:
    if unused := len(dataset.labels) - dataset.fixed_split - may_be_tested(dataset).sum():
        yield f"{unused:,} rows are not tested, since each shares a group with a training row"
    if dataset.classes:
        yield from _scarce_classes(name, dataset, study)


def checked(entry: DatasetEntry, dataset: Dataset, study: Study, place: str) -> Dataset:
    """With notes on how the study will split it, unless it cannot."""
    if cause := _misfit(entry, dataset, study) or _untunable(entry.name, dataset, study):
        raise InputError(f"{place}: {cause}")
    return _with_notes(dataset, _remarks(entry.name, dataset, study))


def load_datasets(file: StudyFile, stored: StoredTables) -> dict[str, Dataset]:
    """`stored` stands in for files that are gone."""
    datasets = {}
    for entry in file.study.datasets:
        holdout = Holdout(**dict(entry.holdout)) if entry.holdout else None
        dataset = replace(_read(entry, file, stored), holdout=holdout)
        place = f"{file.path.name}: data set {entry.name}"
        datasets[entry.name] = checked(entry, dataset, file.study, place)
    return datasets
