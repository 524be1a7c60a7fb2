"""Load the data sets that a study names, and check that its settings suit them."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np

from ..data.dataset import Dataset, Holdout
from ..errors import InputError
from ..registry import PROBLEMS, TASKS
from ..tasks.builtin import task_of_file
from .loader import BUILT_IN, StudyFile
from .schema import DatasetEntry, Study
from .splits import HOLDOUT_PARTS, count_tuning_rows

StoredTables = dict[str, Dataset]  # by their entry's `source`


def _read(entry: DatasetEntry, file: StudyFile, stored: StoredTables) -> tuple[Dataset, list[str]]:
    if not entry.path:
        return PROBLEMS[entry.name].load(), []
    folder = Path() if file.path in BUILT_IN.values() else file.path.parent
    paths = [[folder / Path(name).expanduser() for name in row] for row in entry.path]
    for missing in (path for row in paths for path in row if not path.exists()):
        if entry.source in stored:
            return stored[entry.source], [f"{missing} is gone; using the copy in the results"]
        cause = f"{missing} does not exist. {entry.about}".strip()
        raise InputError(f"{file.path.name}: data set {entry.name}: {cause}")
    if task := task_of_file(entry.path[0][0]):
        return TASKS[task].read(paths[0][0]), []
    from ..data.reading.reader import read_table

    return read_table(paths, entry)


def _misfit(entry: DatasetEntry, dataset: Dataset, file: StudyFile) -> str | None:
    study = file.study
    for candidates in study.candidates(entry.name).values():
        for settings in candidates:
            if cause := settings.unsuitable(dataset):
                return cause
            if study.protocol == "published" and settings.learner != "cgp":
                return "protocol: published is only for the learner cgp"
    if not TASKS[dataset.task].splits_rows:
        cause = f"its task is {dataset.task}, which takes no holdout or redundancy"
        return cause if entry.holdout or study.redundancy else None
    counts = np.bincount(dataset.labels)
    if not (holdout := entry.holdout):
        fits = 2 <= study.folds <= counts.sum()
        return None if fits else f"folds: should be from 2 to its {counts.sum()} rows"
    if holdout.rows >= counts.sum():
        return f"holdout.rows: {holdout.rows} leaves none of its {counts.sum()} rows to test"
    if holdout.positives is None:
        return None
    if holdout.in_order or len(counts) != 2:
        return "holdout.positives needs two classes, and cannot go with in_order"
    fits = holdout.positives <= counts[1] and 0 < holdout.rows - holdout.positives <= counts[0]
    return None if fits else f"holdout: it has {counts[1]} positive rows and {counts[0]} others"


def _untunable(name: str, dataset: Dataset, study: Study) -> str | None:
    if not TASKS[dataset.task].splits_rows or not study.is_tuned(name):
        return None
    if not study.tunes_apart(name):
        cause = "tuning would select on its one test set; set tuning.rows: apart"
        return cause if dataset.fixed_split else None
    rows = count_tuning_rows(dataset, study.folds).sum()
    if rows >= (needed := HOLDOUT_PARTS if dataset.holdout else study.folds):
        return None
    return (
        f"tuning would have {rows} of its {len(dataset.labels)} rows, and needs {needed}; use "
        "fewer folds, or one value for each setting. tuning.rows: shared would flatter the scores"
    )


def _scarce_classes(name: str, dataset: Dataset, study: Study) -> Iterator[str]:
    def named(are_scarce: np.ndarray) -> str:
        names = [repr(dataset.classes[index]) for index in np.flatnonzero(are_scarce)]
        return ", ".join(names[:6] + ["..."] * (len(names) > 6))

    tested = dataset.labels[dataset.fixed_split :]
    needed = 1 if dataset.holdout else study.folds
    if scarce := named(np.bincount(tested, minlength=len(dataset.classes)) < needed):
        yield f"test sets that lack {scarce} are scored without it, which can raise the mean"
    if study.tunes_apart(name) and (
        lacks := named(count_tuning_rows(dataset, study.folds) < needed)
    ):
        yield f"tuning has too few rows of {lacks} to select for it"


def load_datasets(
    file: StudyFile, stored: StoredTables
) -> tuple[dict[str, Dataset], dict[str, list[str]]]:
    """The data sets, and notes on how each was read. `stored` stands in for files that are gone."""
    datasets, notes = {}, {}
    for entry in file.study.datasets:
        dataset, notes[entry.name] = _read(entry, file, stored)
        holdout = Holdout(**dict(entry.holdout)) if entry.holdout else None
        dataset = datasets[entry.name] = replace(dataset, holdout=holdout)
        if cause := _misfit(entry, dataset, file) or _untunable(entry.name, dataset, file.study):
            raise InputError(f"{file.path.name}: data set {entry.name}: {cause}")
        if dataset.classes:
            notes[entry.name] += _scarce_classes(entry.name, dataset, file.study)
    return datasets, notes
