"""Ways to divide a table's rows."""

from typing import NamedTuple

import numpy as np

from .dataset import Holdout


class Split(NamedTuple):
    """Masks over a table's rows. A row may be in neither."""

    training: np.ndarray
    test: np.ndarray


def as_units(strata: np.ndarray, groups: np.ndarray | None) -> tuple[np.ndarray, np.ndarray]:
    """What is dealt out, which is groups if there are any: each one's stratum, and each row's unit.

    A group goes by the rarest stratum among its rows, since that is the one a fold may lack.
    """
    if groups is None:
        return strata, np.arange(len(strata))
    unit = (np.cumsum(np.bincount(groups) > 0) - 1)[groups]
    by_rarity = np.bincount(strata).argsort(kind="stable")
    rarest = np.full(unit.max() + 1, len(by_rarity))
    np.minimum.at(rarest, unit, by_rarity.argsort()[strata])
    return by_rarity[rarest], unit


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
    """Rows of the mask `apart` are taken at least in proportion, so the others never run out."""
    inside, outside = rows[apart[rows]], rows[~apart[rows]]
    share = -(-count * len(inside) // max(len(rows), 1))
    return np.concatenate([inside[:share], outside[: count - share]])


def _fitting(groups: np.ndarray, sizes: np.ndarray, room: np.ndarray) -> np.ndarray:
    """Each of these groups in turn, if there is still room for it. `sizes` is [group, kind]."""
    taken = [groups[:0]]
    while len(groups := groups[(sizes[groups] <= room).all(axis=1)]):
        count = (sizes[groups].cumsum(axis=0) <= room).all(axis=1).sum()
        taken.append(groups[:count])
        groups, room = groups[count:], room - sizes[taken[-1]].sum(axis=0)
    return np.concatenate(taken)


def _hold_out_groups(
    labels: np.ndarray, holdout: Holdout, seed: int, apart: np.ndarray, groups: np.ndarray
) -> np.ndarray:
    """Whole groups, up to the rows that are asked for. One is always trained on, and one tested."""
    rows, positives, _ = holdout
    room = np.array([rows] if positives is None else [rows - positives, positives])
    unit = as_units(labels, groups)[1]
    sizes = np.zeros((unit.max() + 1, len(room)), int)
    np.add.at(sizes, (unit, labels * (positives is not None)), 1)
    order = np.random.default_rng(seed).permutation(len(sizes))
    is_apart = np.isin(order, unit[apart])
    inside, outside = order[is_apart], order[~is_apart][:-1]
    taken = _fitting(inside, sizes, np.ceil(room * apart.mean()))
    taken = np.concatenate([taken, _fitting(outside, sizes, room - sizes[taken].sum(axis=0))])
    return np.isin(unit, taken if len(taken) else [*inside[:1], *outside[:1]][:1])


def hold_out(
    labels: np.ndarray,
    holdout: Holdout,
    seed: int,
    apart: np.ndarray,
    groups: np.ndarray | None = None,
) -> np.ndarray:
    """A mask of the training rows."""
    rows, positives, in_order = holdout
    if groups is not None and not in_order:
        return _hold_out_groups(labels, holdout, seed, apart, groups)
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
