"""What a data set's scores mean, and what its runs are a sample of."""

from enum import Enum, auto
from typing import NamedTuple

import numpy as np

from ..data.dataset import Dataset
from ..registry import METRICS, TASKS
from ..study.grid import Grid
from ..study.protocol import PROTOCOLS
from ..study.splits import may_be_tested, share_tested, units
from ..tasks.task import Metric


class Sampling(Enum):
    FOLDS = auto()  # each repeat is a cross-validation
    SPLITS = auto()  # each repeat draws one holdout
    FIXED = auto()  # every run has the same test rows
    RUNS = auto()  # no rows are drawn, so each run is a search of its own


class Scale(NamedTuple):
    metric: str
    title: str
    chance: float = np.nan  # like every score that is shown, it is positive for an error
    is_error: bool = False
    sampling: Sampling = Sampling.FOLDS
    test_share: float = 0.2
    paired: bool = True
    grain: float = 0.0  # where a score counts hits: what one row, or group of rows, is worth
    by_cost: bool = False
    is_bounded: bool = True  # otherwise one run can be most of a mean
    definition: Metric | None = None  # unless it is of a plug-in that is not loaded

    @property
    def sign(self) -> int:
        """Errors are stored negated. This turns a stored score into the one shown, and back."""
        return -1 if self.is_error else 1


def _sampling(dataset: Dataset) -> Sampling:
    if not TASKS[dataset.task].splits_rows:
        return Sampling.RUNS
    if dataset.holdout:
        return Sampling.FIXED if dataset.fixed_split else Sampling.SPLITS
    return Sampling.FOLDS


def scale_of(grid: Grid, name: str, dataset: Dataset) -> Scale:
    protocol, sampling = PROTOCOLS[grid.design.protocol], _sampling(dataset)
    [settings, *_] = (
        one[0].settings for key, one in grid.candidates.items() if key.dataset == name
    )
    score = protocol.score(dataset, settings.score)
    scale = Scale(
        score,
        score,
        sampling=sampling,
        test_share=share_tested(dataset, grid.design.folds),
        paired=protocol.paired_folds and sampling != Sampling.RUNS,
        by_cost=name in grid.by_cost,
    )
    tested = may_be_tested(dataset) if dataset.fixed_split else slice(-dataset.test_rows, None)
    if dataset.classes and sampling != Sampling.RUNS:
        scale = scale._replace(grain=1 / len(units(dataset, tested)[0]))
    if metric := METRICS.get(score):
        is_bounded = metric.units is None and not metric.is_error
        scale = scale._replace(title=metric.title, is_error=metric.is_error, is_bounded=is_bounded)
        chance = scale.sign * float(metric.chance(dataset.labels[tested]))
        scale = scale._replace(chance=chance, definition=metric)
    return scale
