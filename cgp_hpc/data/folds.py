"""Which rows a run is tested on."""

import numpy as np

from .dataset import Holdout


def assign_folds(labels: np.ndarray, folds: int, seed: int, stratified: bool) -> np.ndarray:
    """Each row's test fold. Fold sizes differ by at most one; if stratified, so do each class's."""
    rng = np.random.default_rng(seed)
    order = rng.permutation(len(labels))
    if stratified:
        # Classes are dealt in a random order, so that rare ones do not always meet in one fold.
        turn = rng.permutation(labels.max() + 1).astype(np.min_scalar_type(labels.max()))
        order = order[np.argsort(turn[labels[order]], kind="stable")]
    fold = np.empty(len(labels), np.int32)
    fold[order] = np.arange(len(labels)) % folds
    return fold


def hold_out(labels: np.ndarray, holdout: Holdout, seed: int) -> np.ndarray:
    """A mask of the test rows."""
    rows, positives, in_order = holdout
    order = np.arange(rows) if in_order else np.random.default_rng(seed).permutation(len(labels))
    if positives is None:
        training = order[:rows]
    else:
        negative, positive = order[labels[order] == 0], order[labels[order] == 1]
        training = np.concatenate([negative[: rows - positives], positive[:positives]])
    return ~np.isin(np.arange(len(labels)), training)
