"""The final runs of the complete conditions, and their scores. It needs no pandas.

A test set that lacks a class is scored on the others, which flatters it. Where one does, each
class's hits are pooled over a repeat's folds, or over all the splits of a holdout.
"""

from functools import cached_property
from typing import NamedTuple

import numpy as np

from ..store.ledger import Ledger
from ..store.record import Record
from ..study.identity import FINAL, TUNING, Condition
from ..study.protocol import PROTOCOLS
from ..study.splits import split_rows
from ..tasks.task import Pool
from .scales import Sampling, Scale, scale_of

STEP = 1e-4  # of a central difference


class Scores(NamedTuple):
    """Higher is better, as in the store."""

    by_run: np.ndarray  # [repeat, fold]; their mean is the condition's score
    by_repeat: np.ndarray
    is_pooled: bool = False


def share_out(pool: Pool, counts: np.ndarray) -> np.ndarray:
    """From counts [kind, pool, run, class], a score for each run [pool, run].

    The runs' scores average to their pool's, and vary as their pull on it does: this is the
    infinitesimal jackknife. Where all runs have the same rows of each class, they are their own.
    """
    total = counts.sum(axis=2, keepdims=True)
    pull = (pool(*total + STEP * counts) - pool(*total - STEP * counts)) / (2 * STEP)
    return pool(*total) + counts.shape[2] * (pull - pull.mean(axis=1, keepdims=True))


class Finals:
    def __init__(self, record: Record) -> None:
        self.record, self.ledger, self.grid = record, Ledger(record), record.catalogue.grid
        finals = self._by_config(FINAL)
        # By condition: its rows of the stored runs, [repeat, fold].
        self.rows = {
            condition: finals[self.ledger.chosen[condition]].reshape(-1, self.grid.design.folds)
            for condition in self.grid.candidates
            if self.ledger.is_complete(condition)
        }

    def _by_config(self, stage: str) -> dict[int, np.ndarray]:
        runs = self.record.runs
        rows = np.flatnonzero((runs["stage"] == stage.encode()) & ~self.ledger.superseded(runs))
        rows = rows[np.lexsort([runs[key][rows] for key in ("fold", "repeat", "config")])]
        configs, starts = np.unique(runs["config"][rows], return_index=True)
        return dict(zip(configs.tolist(), np.split(rows, starts)[1:], strict=True))

    def is_evolved(self, condition: Condition) -> bool:
        """Whether its runs left programs, which have a size and inputs that they use."""
        return bool(self.record.runs["n_outputs"][self.rows[condition]].all())

    @cached_property
    def tuning_rows(self) -> dict[int, np.ndarray]:
        """By config: its rows of the stored runs, in order of repeat and fold."""
        return self._by_config(TUNING)

    @cached_property
    def scales(self) -> dict[str, Scale]:
        names = {one.dataset for one in [*self.rows, *self.ledger.selections]}
        known = filter(names.__contains__, self.grid.datasets)
        return {name: scale_of(self.grid, name, self.record.dataset(name)) for name in known}

    @cached_property
    @np.errstate(all="ignore")
    def scores(self) -> dict[Condition, Scores]:
        """It lacks a condition whose folds must be pooled, if its hits were not stored."""
        # Where folds are pooled, all the conditions of a data set have the same.
        examples = {condition.dataset: rows for condition, rows in self.rows.items()}
        pools = {name: self._pool(name, rows) for name, rows in examples.items()}
        found = {}
        for condition, rows in self.rows.items():
            own = self.record.runs["test_score"][rows]
            if not (pool := pools[condition.dataset]):
                found[condition] = Scores(own, own.mean(axis=1))
            elif (counts := self._counts(rows)) is not None:
                by_folds = self.scales[condition.dataset].sampling == Sampling.FOLDS
                shape = 3, len(rows) if by_folds else 1, -1, counts.shape[-1]
                by_run = share_out(pool, counts.reshape(shape)).reshape(rows.shape)
                found[condition] = Scores(by_run, (by_run if by_folds else own).mean(axis=1), True)
        return found

    def _counts(self, rows: np.ndarray) -> np.ndarray | None:
        stored = self.record.details("hits", rows.ravel())
        if not all(one["rows"].any() for one in stored):
            return None
        return np.array([[one[name] for one in stored] for name in ("hits", "rows", "predicted")])

    def _pool(self, name: str, rows: np.ndarray) -> Pool | None:
        scale, dataset = self.scales[name], self.record.dataset(name)
        metric, protocol = scale.definition, PROTOCOLS[self.grid.design.protocol]
        are_drawn = scale.sampling in (Sampling.FOLDS, Sampling.SPLITS)
        if not (metric and metric.pool and protocol.pools_folds and are_drawn):
            return None
        runs = map(self.record.run, self.record.runs[rows.ravel()])
        tested = (np.unique(dataset.labels[split_rows(run, dataset).test]) for run in runs)
        return metric.pool if any(len(one) < len(dataset.classes) for one in tested) else None
