"""Rows of one group, such as a patient's visits, err alike, and so count for less than others."""

import numpy as np

from .tuning import Fitted


def _pair_products(values: np.ndarray, groups: np.ndarray) -> float:
    """Summed over the pairs of different rows that share a group, and over the outputs."""
    sums = np.array([np.bincount(groups, one) for one in values])
    return float((sums * sums).sum() - (values * values).sum())


def _correlation(fit: Fitted, groups: np.ndarray) -> float:
    """Between the errors of two rows of a group."""
    weights, errors = fit.rows.weights.astype(float), fit.losses.errors
    variance = float((weights * errors * errors).sum()) / fit.rows.n_cases
    if (most := variance * _pair_products(weights[None], groups)) <= 0:
        return 0
    shared = min(max(_pair_products(weights * errors, groups) / most, 0), 1)
    # The formula's numbers have taken up some of what the groups share.
    n_groups, numbers = groups.max() + 1, max(map(fit.count_numbers, range(len(errors))))
    kept = max(1 - numbers / n_groups, 0.5)
    return float(shared / (shared + kept * (1 - shared)))


def inflation(fit: Fitted, change: np.ndarray) -> float:
    """Moulton's factor: how many times too large the gain from a part of the outputs looks.

    It is 1 for a part that varies freely within groups, however alike their errors are.
    """
    if (groups := fit.rows.groups) is None:
        return 1
    weights, change = fit.rows.weights.astype(float), np.atleast_2d(change)
    change = change - (change * weights).sum(axis=1, keepdims=True) / fit.rows.n_cases
    change = change * weights * np.sqrt(fit.losses.variances)
    shared, own = _pair_products(change, groups), float((change * change).sum())
    return 1 + _correlation(fit, groups) * shared / own if shared > 0 and own > 0 else 1
