"""Ways to divide a table's rows."""

from typing import NamedTuple

import numpy as np

from .dataset import Holdout


class Split(NamedTuple):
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


def draw_by_class(labels: np.ndarray, counts: np.ndarray, seed: int) -> np.ndarray:
    """A mask of so many random rows of each class."""
    order = np.random.default_rng(seed).permutation(len(labels))
    order = order[np.argsort(labels[order].astype(np.min_scalar_type(len(counts))), kind="stable")]
    sizes = np.bincount(labels)
    drawn = np.empty(len(labels), np.bool_)
    drawn[order] = np.arange(len(labels)) < np.repeat(sizes.cumsum() - sizes + counts, sizes)
    return drawn


def _first(rows: np.ndarray, count: int, apart: np.ndarray) -> np.ndarray:
    """Split of the mask `apart` are taken at least in proportion, so the others never run out."""
    inside, outside = rows[apart[rows]], rows[~apart[rows]]
    share = -(-count * len(inside) // max(len(rows), 1))
    return np.concatenate([inside[:share], outside[: count - share]])


def hold_out(labels: np.ndarray, holdout: Holdout, seed: int, apart: np.ndarray) -> np.ndarray:
    """A mask of the training rows."""
    rows, positives, in_order = holdout
    order = np.arange(rows) if in_order else np.random.default_rng(seed).permutation(len(labels))
    if positives is None:
        parts = [(order, rows)]
    else:
        parts = [
            (order[labels[order] == 0], rows - positives),
            (order[labels[order] == 1], positives),
        ]
    training = np.concatenate([_first(pool, count, apart) for pool, count in parts])
    return np.isin(np.arange(len(labels)), training)
