"""How sure a difference is, given what the runs are a sample of. Values are [repeat, fold]."""

from typing import NamedTuple

import numpy as np
from scipy.special import stdtr, stdtrit

from .scales import Sampling, Scale

FEWEST = 3  # repeats, runs or data sets that can show anything
TINY = 1e-100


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
        scale = np.maximum(self.scale, TINY)
        below, above = stdtr(self.freedom, (np.array([-self.mean, self.mean]) - margin) / scale)
        return float(below), float(max(1 - below - above, 0)), float(above)

    def plus(self, other: "Posterior") -> "Posterior":
        """The sum of independent errors, with Welch and Satterthwaite's degrees of freedom."""
        scale = float(np.hypot(self.scale, other.scale)) + TINY
        parts = ((one.scale / scale) ** 4 / one.freedom for one in (self, other))
        freedom = min(1 / (sum(parts) + TINY), self.freedom + other.freedom)
        return Posterior(self.mean + other.mean, scale, freedom)

    def at_least(self, scale: float) -> "Posterior":
        return self._replace(scale=float(np.maximum(self.scale, scale)))

    def no_narrower_than(self, other: "Posterior") -> "Posterior":
        """In its 95 % interval."""
        own, others = stdtrit([self.freedom, other.freedom], 0.975)
        return self.at_least(other.scale * others / own)


def _variance(values: np.ndarray) -> float:
    return float(values.var(ddof=1)) if values.size > 1 else np.nan


def of_mean(values: np.ndarray) -> Posterior:
    """For the mean of independent values."""
    if values.size < FEWEST:
        return Posterior(float(values.mean()), np.nan, np.nan)
    scale = float(np.sqrt(_variance(values) / values.size))
    return Posterior(float(values.mean()), scale, values.size - 1)


def _difference(reference: np.ndarray, other: np.ndarray, paired: bool) -> Posterior:
    return of_mean(other - reference) if paired else of_mean(other).plus(of_mean(-reference))


def on_these_rows(reference: np.ndarray, other: np.ndarray, scale: Scale) -> Posterior:
    """Given the data set, repeats are independent; the runs within one are not."""
    if scale.sampling != Sampling.RUNS:
        reference, other = reference.mean(axis=1), other.mean(axis=1)
    return _difference(reference, other, scale.paired)


def of_searches(reference: np.ndarray, other: np.ndarray, scale: Scale) -> Posterior:
    """For size and cost, a few repeats that happen to agree do not make their runs vary less."""
    by_run = _difference(reference, other, scale.paired)
    return on_these_rows(reference, other, scale).at_least(by_run.scale)


def on_new_data(reference: np.ndarray, other: np.ndarray, scale: Scale) -> Posterior:
    """The Bayesian correlated t-test (Corani and Benavoli, 2015), where splits are drawn."""
    if scale.sampling == Sampling.RUNS:
        return on_these_rows(reference, other, scale)
    if scale.sampling == Sampling.SPLITS:
        reference, other = reference.mean(axis=1), other.mean(axis=1)
    differences, share = other - reference, scale.test_share
    variance = _variance(differences) if scale.paired else _variance(other) + _variance(reference)
    overlap = share / (1 - share) if share < 1 else np.nan
    spread = float(np.sqrt(variance * (1 / other.size + overlap)))
    return Posterior(float(differences.mean()), spread, other.size - 1)


def of_test_rows(without: np.ndarray) -> Posterior:
    """The jackknife's error, from a difference with each block of test rows left out in turn."""
    return of_mean((len(without) - 1) * without)._replace(mean=0.0)


def holm(p_values: np.ndarray) -> np.ndarray:
    """Adjusted for their number. A NaN is a test that could not be made, and is not counted."""
    order = np.argsort(p_values)
    left = np.count_nonzero(~np.isnan(p_values)) - np.arange(len(p_values))
    adjusted = np.empty(len(p_values))
    adjusted[order] = np.minimum(np.maximum.accumulate(p_values[order] * left), 1)
    return adjusted
