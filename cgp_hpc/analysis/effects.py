"""How a condition differs from its reference, and how sure that is."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import stdtr, stdtrit

from .summary import CONDITION

RELATIVE_MARGIN = 0.1  # sizes and times this close are practically equal
FEWEST_REPEATS = 3


class Posterior(NamedTuple):
    """A Student t distribution for a difference."""

    mean: float
    scale: float
    freedom: float

    def interval(self) -> tuple[float, float]:
        """The central 95 %."""
        reach = float(stdtrit(self.freedom, 0.975)) * self.scale
        return self.mean - reach, self.mean + reach

    def chances(self, margin: float) -> tuple[float, float, float]:
        """Of being below the margins, within them, and above them."""
        scale = np.maximum(self.scale, 1e-100)
        below, above = stdtr(self.freedom, (np.array([-self.mean, self.mean]) - margin) / scale)
        return float(below), float(max(1 - below - above, 0)), float(above)


def _variance(values: np.ndarray) -> float:
    return float(values.var(ddof=1)) if values.size > 1 else np.nan


def on_this_data(reference: np.ndarray, other: np.ndarray, paired: bool) -> Posterior:
    """From scores [repeat, fold]. Given the data set, repeats are independent; folds are not."""
    reference, other, count = reference.mean(axis=1), other.mean(axis=1), len(other)
    mean = float(other.mean() - reference.mean())
    if count < FEWEST_REPEATS:
        return Posterior(mean, np.nan, np.nan)
    if paired:
        return Posterior(mean, np.sqrt(_variance(other - reference) / count), count - 1)
    variances = np.array([_variance(reference), _variance(other)]) + 1e-100
    welch = (count - 1) * variances.sum() ** 2 / (variances**2).sum()
    return Posterior(mean, np.sqrt(variances.sum() / count), welch)


def on_new_data(
    reference: np.ndarray, other: np.ndarray, paired: bool, test_share: float
) -> Posterior:
    """The Bayesian correlated t-test (Corani and Benavoli, 2015)."""
    variance = _variance(other - reference) if paired else _variance(other) + _variance(reference)
    overlap = test_share / (1 - test_share) if test_share < 1 else np.nan
    scale = np.sqrt(variance * (1 / other.size + overlap))
    return Posterior(float((other - reference).mean()), scale, other.size - 1)


def verdict(p_worse: float, p_equal: float, p_better: float) -> str:
    """An effect needs the whole 95 % interval beyond the margin, so at most 5 % are false."""
    if max(p_worse, p_better) >= 0.975:
        return "worse" if p_worse > p_better else "better"
    return "equal" if p_equal >= 0.95 else "undecided"


def _judge(posterior: Posterior, margin: float, higher_is_better: bool) -> dict[str, object]:
    chances = posterior.chances(margin)[:: 1 if higher_is_better else -1]
    values = *posterior.interval(), *chances, verdict(*chances)
    return dict(
        zip(("low", "high", "p_worse", "p_equal", "p_better", "verdict"), values, strict=True)
    )


class Setup(NamedTuple):
    paired: bool
    margin: float
    test_shares: dict[str, float]  # by data set
    held_out: set[str]  # the data sets whose repeats each have a single split


def _compare(
    reference: pd.DataFrame, other: pd.DataFrame, setup: Setup
) -> Iterator[dict[str, object]]:
    both = pd.concat([reference, other])
    measures = {
        "test_score": True,
        "active_nodes": (both["n_outputs"] > 0).all(),
        "iterations": both["solved"].any() and both["variant"].nunique() == 1,
    }
    for measure in (name for name, applies in measures.items() if applies):
        first, second = (
            runs[measure].to_numpy(float).reshape(runs["repeat"].nunique(), -1)
            for runs in (reference, other)
        )
        is_score = measure == "test_score"
        margin = setup.margin if is_score else RELATIVE_MARGIN * float(first.mean())
        here = on_this_data(first, second, setup.paired)
        if (dataset := both["dataset"].iloc[0]) in setup.held_out:
            first, second = first.mean(axis=1), second.mean(axis=1)
        beyond = on_new_data(first, second, setup.paired, setup.test_shares[dataset])
        yield (
            {"measure": measure, "difference": here.mean, "margin": margin}
            | _judge(here, margin, is_score)
            | {f"new_data_{key}": value for key, value in _judge(beyond, margin, is_score).items()}
            | {"nodes_differ": both.loc[both["nodes"] > 0, "nodes"].nunique() > 1}
        )


def effects(layout: pd.DataFrame, runs: pd.DataFrame, setup: Setup) -> pd.DataFrame:
    """For size and time, smaller is better. `runs` is in order of repeat and fold."""
    by_condition, rows = dict(list(runs.groupby(CONDITION))), []
    for _, group in layout.groupby(["kind", "group"], sort=False):
        (_, reference), *others = (
            (member, by_condition.get(tuple(member[key] for key in CONDITION)))
            for member in group.to_dict("records")
        )
        for member, other in others:
            if reference is not None and other is not None:
                rows += [member | found for found in _compare(reference, other, setup)]
    return pd.DataFrame(rows, columns=None if rows else [*layout, "measure", "verdict"])
