"""Rows of one group, such as a patient's visits, err alike, and so count for less than others."""

import math

import numpy as np

from .tuning import Fitted

LEAST_KEPT = 0.3  # of what groups share, the part that a formula is taken to have left unexplained


def _sums(values: np.ndarray, groups: np.ndarray) -> np.ndarray:
    """From [output, lane] to [output, group]."""
    return np.array([np.bincount(groups, one[: len(groups)]) for one in values])


def _mean_errors(fit: Fitted, groups: np.ndarray) -> np.ndarray:
    return _sums(fit.losses.errors, groups) / np.bincount(groups)


def _spare_groups(fit: Fitted, groups: np.ndarray) -> int:
    """Those that are left to judge by, if each of the formula's numbers takes one."""
    return int(groups.max()) + 1 - max(map(fit.count_numbers, range(len(fit.formula))))


def _correlation(fit: Fitted, groups: np.ndarray) -> float:
    """Between the errors of two rows of a group. Each group counts once, however large."""
    means, sizes = _mean_errors(fit, groups), np.bincount(groups)
    deviations = fit.losses.errors[:, : len(groups)] - means[:, groups]
    own = float((deviations * deviations).sum()) / (len(groups) - len(sizes))
    kept = max(_spare_groups(fit, groups) / len(sizes), LEAST_KEPT)
    shared = float((means * means).sum() / kept - (own / sizes).sum()) / len(sizes)
    return shared / (shared + own) if shared > 0 else 0


def inflation(fit: Fitted, change: np.ndarray) -> float:
    """Moulton's factor: how many times too large the gain from a change of the outputs looks.

    It is 1 for a change that varies freely within groups, however alike their errors are.
    """
    if (groups := fit.rows.groups) is None:
        return 1
    weights, change = fit.rows.weights.astype(float), np.atleast_2d(change)
    change = change - (change * weights).sum(axis=1, keepdims=True) / fit.rows.n_cases
    change = change * weights * np.sqrt(fit.losses.variances)
    alike, apart = (float((one * one).sum()) for one in (_sums(change, groups), change))
    return 1 + _correlation(fit, groups) * (alike / apart - 1) if alike > apart > 0 else 1


def vouched_by_groups(before: Fitted, after: Fitted, gain: float) -> float:
    """What is left of a gain that was counted by rows.

    A law that the formula lacked makes errors alike too, so the groups' means may vouch for more.
    """
    if (groups := before.rows.groups) is None:
        return gain
    old, new = (float(np.square(_mean_errors(one, groups)).sum()) for one in (before, after))
    by_means = _spare_groups(after, groups) * math.log(old / new) if old > new > 0 else 0
    return min(gain, max(gain / inflation(before, after.outputs - before.outputs), by_means))
