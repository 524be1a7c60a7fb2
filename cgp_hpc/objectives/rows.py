"""The training rows, packed into blocks class by class, with each class's most telling rows first.

The order changes no decision. It only decides how soon a loser is found out.
"""

from typing import NamedTuple

import numpy as np

from ..compiler.lanes import MASK, WIDTH

WHOLE = 2**61  # the error when every row is wrong


class Groups(NamedTuple):
    """A group is the rows of one class in one block.

    Only small classes share a block. Their rows weigh most, so it can decide a trial by itself.
    """

    first: np.ndarray  # by block, and one beyond: its first group. The rest are by group
    target: np.ndarray
    weight: np.ndarray  # of each of its rows
    filled: np.ndarray  # a mask of the lanes that hold them


def class_weights(targets: np.ndarray, balanced: bool) -> np.ndarray:
    """A row's weight, by target. Each is rounded down by less than 1 part in WHOLE."""
    counts = np.bincount(targets)
    if not balanced:
        return np.full(len(counts), WHOLE // len(targets))
    return WHOLE // (np.count_nonzero(counts) * np.maximum(counts, 1))


def _contests(outputs: np.ndarray, targets: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """How far each row is from being wrong; and 1 + the output that alone beats it, or else 0."""
    np.fmin(np.fmax(outputs, -1e30, outputs), 1e30, outputs)  # NaN goes to the bottom too
    if len(outputs) == 1:
        return np.where(targets, outputs[0], -outputs[0]), np.zeros_like(targets)
    own_entry = targets, np.arange(len(targets))
    own = outputs[own_entry]
    outputs[own_entry] = -np.inf
    beats, numbers = outputs >= own, np.arange(1, len(outputs) + 1, dtype=np.uint16)
    last = (beats * numbers[:, None]).max(axis=0)
    return own - outputs.max(axis=0), last * (beats.sum(axis=0, dtype=np.uint16) == 1)


def _first_lanes(counts: np.ndarray) -> np.ndarray:
    """By class. They lie smallest first, and each starts a block unless it fits into the last."""
    firsts, lane = np.zeros_like(counts), 0
    for label in np.argsort(counts, kind="stable"):
        room = -lane % WIDTH
        firsts[label] = lane + room * (counts[label] > room)
        lane = firsts[label] + counts[label]
    return firsts


class RowOrder:
    """`lanes` gives the row in each lane. Repacking moves rows only within their class."""

    def __init__(self, targets: np.ndarray, n_outputs: int, balanced: bool) -> None:
        targets = targets.astype(np.min_scalar_type(targets.max()))
        weights = self._weights = class_weights(targets, balanced)
        # With several outputs, a class that has none is wrong whatever the program does.
        winnable = targets < max(n_outputs, 2)
        self.unavoidable_error = int(weights[targets[~winnable]].sum())
        rows = np.flatnonzero(winnable)
        rows = rows[np.argsort(targets[rows], kind="stable")]
        counts = np.bincount(targets[rows], minlength=1)
        firsts, ends = _first_lanes(counts), np.cumsum(counts)
        # The lanes that hold a row, class by class. The others repeat any row.
        self._used = np.repeat(firsts - (ends - counts), counts) + np.arange(len(rows))
        n_blocks = self._used.max(initial=-1) // WIDTH + 1
        self.lanes = np.zeros(n_blocks * WIDTH, np.intp)
        self.lanes[self._used] = rows
        self._targets = np.zeros(len(self.lanes), targets.dtype)
        self._targets[self._used] = targets[rows]

        ranks = np.arange(len(rows)) - np.repeat(ends - counts, counts)
        heads = np.flatnonzero(ranks % WIDTH == 0)
        heads = heads[np.argsort(self._used[heads])]
        target, lane = targets[rows[heads]], self._used[heads]
        size = np.minimum(counts[target] - ranks[heads], WIDTH)
        first = np.searchsorted(lane, np.arange(n_blocks + 1) * WIDTH).astype(np.uint32)
        filled = (((1 << size) - 1) << lane % WIDTH).astype(MASK)
        self.groups = Groups(first, target.astype(np.uint32), weights[target], filled)
        self.block_places = ranks[heads[first[:-1]]] // WIDTH
        self.block_weights = np.add.reduceat(size * weights[target], first[:-1])

    def adapt(self, outputs: np.ndarray, wrong: np.ndarray) -> np.ndarray:
        """Repack for a parent, given a copy of its outputs [output, lane] and its wrong rows.

        Wrong rows go first, with those together that one output alone beats: only a change to that
        output or to their own can mend them. Then come the narrowest margins.
        Return the weight that a change to each output is likely to get wrong, [output, block].
        """
        margin, beater = _contests(outputs, self._targets)
        masks = np.bitwise_or.reduceat(wrong, self.groups.first[:-1])
        is_wrong = np.unpackbits(masks.view(np.uint8), bitorder="little").view(np.bool_)
        order = self._used[np.argsort(margin[self._used])]
        for key in (np.where(is_wrong, beater, np.uint16(2**16 - 1)), self._targets):
            order = order[np.argsort(key[order], kind="stable")]
        self.lanes[self._used] = self.lanes[order]
        return self._prospects(len(outputs), is_wrong[order], beater[order])

    def _prospects(self, n_outputs: int, wrong: np.ndarray, beater: np.ndarray) -> np.ndarray:
        """The arguments are by used lane. A wrong row counts only if that output can mend it."""
        n_blocks, block = len(self.block_places), self._used // WIDTH
        targets = self._targets[self._used].astype(np.intp)
        weight = self._weights[targets].astype(float)
        n_right = np.bincount(block, ~wrong, n_blocks)
        # A rough chance of spoiling a right row, which falls as its margin's rank rises.
        starts = np.arange(n_blocks) - self.block_places
        earlier = np.cumsum(n_right) - n_right
        chance = 0.02 + 0.3 / (1 + (earlier - earlier[starts]) / (8 * WIDTH))
        found = np.tile(chance * np.bincount(block, weight * ~wrong, n_blocks), (n_outputs, 1))
        for output, counts in ((targets % n_outputs, wrong), (beater - 1, wrong & (beater > 0))):
            cells = output[counts].astype(np.intp) * n_blocks + block[counts]
            found += np.bincount(cells, weight[counts], found.size).reshape(found.shape)
        return found
