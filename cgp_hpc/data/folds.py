"""Ways to divide a table's rows."""

from typing import NamedTuple

import numpy as np

from .dataset import Holdout


class Rows(NamedTuple):
    """Masks over a table's rows. A row may be in neither."""

    training: np.ndarray
    test: np.ndarray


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


def hold_out(labels: np.ndarray, holdout: Holdout, seed: int, first: np.ndarray) -> np.ndarray:
    """A mask of the training rows. Those in the mask `first` are taken before any others."""
    rows, positives, in_order = holdout
    order = np.arange(rows) if in_order else np.random.default_rng(seed).permutation(len(labels))
    order = order[np.argsort(~first[order], kind="stable")]
    if positives is None:
        training = order[:rows]
    else:
        negative, positive = order[labels[order] == 0], order[labels[order] == 1]
        training = np.concatenate([negative[: rows - positives], positive[:positives]])
    return np.isin(np.arange(len(labels)), training)
