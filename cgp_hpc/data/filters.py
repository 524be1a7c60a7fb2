"""Filters that drop inputs before learning. Each sees the training rows alone."""

from typing import Any

import numpy as np

from ..registry import FILTERS

BINS = 8


@FILTERS.register("none")
def _all(inputs: np.ndarray, targets: np.ndarray, settings: Any) -> np.ndarray:
    return np.ones(len(inputs), np.bool_)


@FILTERS.register("correlation")
def _uncorrelated(inputs: np.ndarray, targets: np.ndarray, settings: Any) -> np.ndarray:
    """Keep an input unless it is too closely correlated with an earlier one that was kept."""
    centred = inputs - inputs.mean(axis=1, keepdims=True, dtype=float)
    unit = centred / np.linalg.norm(centred, axis=1, keepdims=True).clip(1e-300)
    kept = np.zeros(len(unit), np.bool_)
    for index, column in enumerate(unit):
        kept[index] = (abs(unit[kept] @ column) < settings.max_correlation - 1e-12).all()
    return kept


@FILTERS.register("mutual_information")
def _informative(inputs: np.ndarray, targets: np.ndarray, settings: Any) -> np.ndarray:
    """Keep an input whose mutual information with the target is beyond chance, by a G-test."""
    from scipy.stats import chi2

    if targets.dtype.kind == "f":
        targets = np.searchsorted(np.quantile(targets, np.arange(1, BINS) / BINS), targets)
    p_values = np.ones(len(inputs))
    for index, column in enumerate(inputs):
        edges = np.unique(np.quantile(column, np.arange(1, BINS) / BINS))
        # Values on an edge get a bin of their own, so that a mostly constant input keeps its rest.
        bins = np.searchsorted(edges, column) + np.searchsorted(edges, column, "right")
        if len(np.unique(column)) > len(targets) / 2:
            bins //= 2
        joint = np.zeros((targets.max() + 1, 2 * BINS))
        np.add.at(joint, (targets, bins), 1)
        joint = joint[joint.any(axis=1)][:, joint.any(axis=0)]
        expected = np.outer(joint.sum(axis=1), joint.sum(axis=0)) / len(targets)
        twice_information = 2 * (joint * np.log(joint.clip(1) / expected)).sum()
        if freedom := (joint.shape[0] - 1) * (joint.shape[1] - 1):
            p_values[index] = chi2.sf(twice_information, freedom)
    return p_values <= max(settings.significance, p_values.min())
