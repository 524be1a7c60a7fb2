"""Which rows a run trains on, and which it is tested on.

A selection fits the rows that it is made on, as any training does. So where a data set is tuned,
tuning has rows of its own, and no final run is tested on them.
"""

from collections.abc import Callable, Iterator
from functools import lru_cache

import numpy as np

from ..data.dataset import Dataset, Holdout
from ..data.folds import Split, assign_folds, draw_by_class, hold_out
from ..registry import TASKS
from .grid import Grid
from .identity import TUNING, Run
from .protocol import PROTOCOLS

TUNING_PARTS = 3  # tuning has one of these
HOLDOUT_PARTS = 5  # under a holdout, a tuning run is tested on at least one of these, of its rows


def count_tuning_rows(dataset: Dataset, folds: int) -> np.ndarray:
    """By class. A fold that lacks a class scores higher, so each keeps a row for every fold."""
    labels, holdout = dataset.labels, dataset.holdout
    if dataset.fixed_split:  # no final run is tested on these anyway
        return np.bincount(labels[: dataset.fixed_split], minlength=len(dataset.classes))
    counts = np.bincount(labels)
    spare = counts - (1 if holdout else folds)
    return np.minimum((counts + 1) // TUNING_PARTS, spare).clip(0)


@lru_cache(32)  # every run of a data set has the same
def _tuning_rows(dataset: Dataset, folds: int, seed: int) -> np.ndarray:
    if dataset.fixed_split:
        return np.arange(len(dataset.labels)) < dataset.fixed_split
    return draw_by_class(dataset.labels, count_tuning_rows(dataset, folds), seed)


def _tuning_holdout(labels: np.ndarray, holdout: Holdout) -> Holdout:
    """As like the study's own as tuning's rows allow."""

    def fit(wanted: int, available: int) -> int:
        return min(wanted, int(available) * (HOLDOUT_PARTS - 1) // HOLDOUT_PARTS)

    if holdout.positives is None:
        return Holdout(fit(holdout.rows, len(labels)), None, in_order=False)
    positives = fit(holdout.positives, (labels == 1).sum())
    negatives = fit(holdout.rows - holdout.positives, (labels == 0).sum())
    return Holdout(positives + negatives, positives, in_order=False)


def split_rows(run: Run, dataset: Dataset) -> Split:
    labels, paired = dataset.labels, PROTOCOLS[run.design.protocol].paired_folds
    seed, nothing = run.split_seed(paired), np.zeros(len(labels), np.bool_)
    if not TASKS[dataset.task].splits_rows:
        return Split(~nothing, ~nothing)

    def fold_of(rows: np.ndarray) -> Split:
        is_test = nothing.copy()
        is_test[rows] = assign_folds(labels[rows], run.design.folds, seed, paired) == run.fold
        return Split(rows & ~is_test, is_test)

    tuning = nothing
    if run.config.tuning_apart:
        tuning = _tuning_rows(dataset, run.design.folds, run.tuning_rows_seed)
    if run.stage == TUNING and run.config.tuning_apart:
        if not dataset.holdout:
            return fold_of(tuning)
        # Each run has its own split, since a ranking takes them for separate evidence.
        training, holdout = nothing.copy(), _tuning_holdout(labels[tuning], dataset.holdout)
        training[tuning] = hold_out(labels[tuning], holdout, seed + run.fold, nothing)
        return Split(training, tuning & ~training)
    if dataset.holdout:
        training = hold_out(labels, dataset.holdout, seed, tuning)
        return Split(training, ~training & ~tuning)
    training, test = fold_of(~tuning)
    # Tuning's rows lose a fold too, so that a run trains on as many rows as if nothing were tuned.
    return Split(training | fold_of(tuning).training if tuning.any() else training, test)


def share_tested(dataset: Dataset, folds: int) -> float:
    """Of the rows that final runs may be tested on, the share that each one is."""
    if dataset.fixed_split or not TASKS[dataset.task].splits_rows:
        return 1.0
    return 1 - dataset.holdout.rows / len(dataset.labels) if dataset.holdout else 1 / folds


def describe_tuning(grid: Grid, dataset_named: Callable[[str], Dataset]) -> Iterator[str]:
    tuned = {
        condition.dataset: candidates[0].tuning_apart
        for condition, candidates in grid.candidates.items()
        if len(candidates) > 1
    }
    if not any(tuned.values()):
        yield from ["Tuning and final runs draw on the same rows."] * bool(tuned)
        return
    for name in tuned:
        if TASKS[(dataset := dataset_named(name)).task].splits_rows:
            count = count_tuning_rows(dataset, grid.design.folds).sum()
            rows = f"{count:,} of its {len(dataset.labels):,} rows"
            yield f"{name} is tuned on {rows}, and final runs are tested on the others."
