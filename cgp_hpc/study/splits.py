"""Which rows a run trains on, and which it is tested on.

A selection fits the rows that it is made on, as any training does. So where a data set is tuned,
tuning has rows of its own, and no final run is tested on them.
"""

from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING

import numpy as np

from ..data.dataset import Dataset
from ..data.folds import Rows, assign_folds, hold_out
from .identity import TUNING, Run
from .protocol import PROTOCOLS

if TYPE_CHECKING:  # workers do without pydantic
    from .schema import Study

TUNING_PARTS = 3  # tuning has one of these
HOLDOUT_PARTS = 5  # under a holdout, a tuning run is tested on one of these, of tuning's rows


def count_tuning_rows(dataset: Dataset) -> int:
    if dataset.holdout and dataset.holdout.in_order:
        return dataset.holdout.rows  # no final run is tested on these anyway
    return -(-len(dataset.labels) // TUNING_PARTS)


def _tuning_rows(run: Run, dataset: Dataset) -> np.ndarray:
    if dataset.holdout and dataset.holdout.in_order:
        return np.arange(len(dataset.labels)) < dataset.holdout.rows
    return assign_folds(dataset.labels, TUNING_PARTS, run.tuning_rows_seed, stratified=True) == 0


def split_rows(run: Run, dataset: Dataset) -> Rows:
    labels, paired = dataset.labels, PROTOCOLS[run.design.protocol].paired_folds
    seed, nothing = run.split_seed(paired), np.zeros(len(labels), np.bool_)
    if dataset.image_width:  # a picture is only compressed
        return Rows(~nothing, ~nothing)

    def fold_of(rows: np.ndarray, folds: int = run.design.folds, fold: int = run.fold) -> Rows:
        is_test = nothing.copy()
        is_test[rows] = assign_folds(labels[rows], folds, seed, paired) == fold
        return Rows(rows & ~is_test, is_test)

    tuning = _tuning_rows(run, dataset) if run.config.tuning_apart else nothing
    if run.stage == TUNING and run.config.tuning_apart:
        return fold_of(tuning, HOLDOUT_PARTS, 0) if dataset.holdout else fold_of(tuning)
    if dataset.holdout:
        training = hold_out(labels, dataset.holdout, seed, first=tuning)
        return Rows(training, ~training & ~tuning)
    training, test = fold_of(~tuning)
    # Tuning's rows lose a fold too, so that a run trains on as many rows as if nothing were tuned.
    return Rows(training | fold_of(tuning).training if tuning.any() else training, test)


def share_tested(dataset: Dataset, folds: int, tuning_apart: bool) -> float:
    """Of the rows that final runs may be tested on, the share that one run is."""
    if dataset.image_width:
        return 1.0
    if not dataset.holdout:
        return 1 / folds
    rows = len(dataset.labels)
    reserved = count_tuning_rows(dataset) * (tuning_apart and not dataset.holdout.in_order)
    return min(1.0, (rows - dataset.holdout.rows) / (rows - reserved))


def describe_tuning(study: "Study", dataset_named: Callable[[str], Dataset]) -> Iterator[str]:
    tuned = [entry.name for entry in study.datasets if study.is_tuned(entry.name)]
    if not any(map(study.tunes_apart, tuned)):
        yield from ["Tuning and final runs draw on the same rows."] * bool(tuned)
        return
    for name in tuned:
        if not (dataset := dataset_named(name)).image_width:
            rows = f"{count_tuning_rows(dataset):,} of its {len(dataset.labels):,} rows"
            yield f"{name} is tuned on {rows}, and final runs are tested on the others."
