"""Which rows a run trains on, and which it is tested on.

A selection fits the rows that it is made on, as any training does. So where a data set is tuned,
tuning has rows of its own, and no final run is tested on them.
"""

from collections.abc import Callable, Iterator
from functools import lru_cache

import numpy as np

from ..data.dataset import Dataset, Holdout
from ..data.folds import Split, as_units, assign_folds, draw_by_class, hold_out
from ..registry import PROBLEMS, TASKS
from .grid import Grid
from .identity import TUNING, Run
from .protocol import PROTOCOLS

TUNING_PARTS = 3  # tuning has one of these
HOLDOUT_PARTS = 5  # under a holdout, a tuning run is tested on at least one of these, of its rows


@lru_cache(32)
def strata_of(dataset: Dataset) -> np.ndarray:
    return TASKS[dataset.task].strata(dataset)


def units(dataset: Dataset, rows: np.ndarray | slice = slice(None)) -> tuple[np.ndarray, ...]:
    """Of these rows' groups, or of the rows if there are none: their strata, and each row's."""
    return as_units(
        strata_of(dataset)[rows], None if dataset.groups is None else dataset.groups[rows]
    )


def unit_name(dataset: Dataset) -> str:
    return "rows" if dataset.groups is None else "groups"


def count_tuning_units(dataset: Dataset, folds: int) -> np.ndarray:
    """By stratum. A fold that lacks a class scores higher, so each keeps a unit for every fold."""
    counts = np.bincount(
        units(dataset, slice(dataset.fixed_split or None))[0],
        minlength=strata_of(dataset).max() + 1,
    )
    if dataset.fixed_split:  # no final run is tested on these anyway
        return counts
    spare = counts - (1 if dataset.holdout else folds)
    return np.minimum((counts + 1) // TUNING_PARTS, spare).clip(0)


def typical_tuning_rows(dataset: Dataset, folds: int) -> np.ndarray:
    """A mask. With groups, what it holds of each class depends on the draw."""
    return _tuning_rows(dataset, folds, 0)


@lru_cache(32)  # every run of a data set has the same
def _tuning_rows(dataset: Dataset, folds: int, seed: int) -> np.ndarray:
    if dataset.fixed_split:
        return np.arange(len(dataset.labels)) < dataset.fixed_split
    strata, unit = units(dataset)
    counts = count_tuning_units(dataset, folds)[: strata.max() + 1]
    return draw_by_class(strata, counts, seed)[unit]


def may_be_tested(dataset: Dataset) -> np.ndarray:
    """A mask. Under a fixed split, it leaves out rows that share a group with a training row."""
    if not dataset.fixed_split or dataset.groups is None:
        return np.arange(len(dataset.labels)) >= dataset.fixed_split
    return ~np.isin(dataset.groups, dataset.groups[: dataset.fixed_split])


def _tuning_holdout(labels: np.ndarray, holdout: Holdout) -> Holdout:
    """As like the study's own as tuning's rows allow."""

    def fit(wanted: int, available: int) -> int:
        return min(wanted, int(available) * (HOLDOUT_PARTS - 1) // HOLDOUT_PARTS)

    if holdout.positives is None:
        return Holdout(fit(holdout.rows, len(labels)), None, in_order=False)
    positives = fit(holdout.positives, (labels == 1).sum())
    negatives = fit(holdout.rows - holdout.positives, (labels == 0).sum())
    return Holdout(positives + negatives, positives, in_order=False)


def drawn_for(run: Run, dataset: Dataset) -> Dataset:
    """All the conditions and settings of a repeat meet the same rows."""
    if not dataset.is_drawn:
        return dataset
    return PROBLEMS.require(run.config.condition.dataset).load(run.split_seed(paired=True))


def split_rows(run: Run, dataset: Dataset) -> Split:
    nothing = np.zeros(len(dataset.labels), np.bool_)
    if not TASKS[dataset.task].splits_rows:
        training = np.arange(len(nothing)) < len(nothing) - dataset.test_rows
        return Split(training, ~training if dataset.test_rows and run.stage != TUNING else training)
    labels, paired = strata_of(dataset), PROTOCOLS[run.design.protocol].paired_folds
    seed = run.split_seed(paired)

    def fold_of(rows: np.ndarray) -> Split:
        is_test = nothing.copy()
        strata, unit = units(dataset, rows)
        is_test[rows] = assign_folds(strata, run.design.folds, seed, paired)[unit] == run.fold
        return Split(rows & ~is_test, is_test)

    tuning = nothing
    if run.config.tuning_apart:
        tuning = _tuning_rows(dataset, run.design.folds, run.tuning_rows_seed)
    if run.stage == TUNING and run.config.tuning_apart:
        if not dataset.holdout:
            return fold_of(tuning)
        # Each run has its own split, since a ranking takes them for separate evidence.
        training, holdout = nothing.copy(), _tuning_holdout(labels[tuning], dataset.holdout)
        groups = None if dataset.groups is None else dataset.groups[tuning]
        none = nothing[tuning]
        training[tuning] = hold_out(labels[tuning], holdout, seed + run.fold, none, groups)
        return Split(training, tuning & ~training)
    if dataset.holdout:
        training = hold_out(labels, dataset.holdout, seed, tuning, dataset.groups)
        return Split(training, ~training & ~tuning & may_be_tested(dataset))
    training, test = fold_of(~tuning)
    # Tuning's rows lose a fold too, so that a run trains on as many rows as if nothing were tuned.
    return Split(training | fold_of(tuning).training if tuning.any() else training, test)


def share_tested(dataset: Dataset, folds: int) -> float:
    """Of the rows that final runs may be tested on, the share that each one is."""
    if dataset.fixed_split or not TASKS[dataset.task].splits_rows:
        return 1.0
    return 1 - dataset.holdout.rows / len(dataset.labels) if dataset.holdout else 1 / folds


def describe_tuning(grid: Grid, dataset_named: Callable[[str], Dataset]) -> Iterator[str]:
    yield from grid.describe_races()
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
            count = count_tuning_units(dataset, grid.design.folds).sum()
            rows = f"{count:,} of its {len(units(dataset)[0]):,} {unit_name(dataset)}"
            yield f"{name} is tuned on {rows}, and final runs are tested on the others."
