"""The training rows, packed into blocks of one class each, the most telling blocks first.

The order changes no decision. It only decides how soon a loser is found out.
"""

from typing import NamedTuple

import numpy as np

from ..compiler.lanes import MASK, WIDTH

WHOLE = 2**61  # the error when every row is wrong


class Blocks(NamedTuple):
    """By block."""

    target: np.ndarray
    weight: np.ndarray  # of each of its rows
    filled: np.ndarray  # a mask of the lanes that hold a row


def class_weights(targets: np.ndarray, balanced: bool) -> np.ndarray:
    """A row's weight, by target. Each is rounded down by less than 1 part in WHOLE."""
    counts = np.bincount(targets)
    if not balanced:
        return np.full(len(counts), WHOLE // len(targets))
    return WHOLE // (np.count_nonzero(counts) * np.maximum(counts, 1))


def margins(outputs: np.ndarray, targets: np.ndarray) -> np.ndarray:
    """How far each row is from being predicted wrongly; not positive if it is."""
    outputs = np.fmin(np.fmax(outputs, -1e30), 1e30)  # NaN goes to the bottom too
    if len(outputs) == 1:
        return np.where(targets, outputs[0], -outputs[0])
    own_entry = targets, np.arange(len(targets))
    own = outputs[own_entry]
    outputs[own_entry] = -np.inf
    return own - outputs.max(axis=0)


class RowOrder:
    """`blocks` describes the blocks, and `lanes` gives the row in each of their lanes."""

    def __init__(self, targets: np.ndarray, n_outputs: int, balanced: bool) -> None:
        self._targets = targets.astype(np.min_scalar_type(targets.max()))
        weights = class_weights(targets, balanced)
        # With several outputs, a class that has none is wrong whatever the program does.
        winnable = targets < max(n_outputs, 2)
        self.unavoidable_error = int(weights[targets[~winnable]].sum())
        members = np.flatnonzero(winnable)

        counts = np.bincount(targets[members], minlength=1)
        blocks = -(-counts // WIDTH)
        self._target = np.repeat(np.arange(len(counts), dtype=np.uint32), blocks)
        self._weight = weights[self._target]
        first_block = (np.cumsum(blocks) - blocks)[self._target]
        self._place = (np.arange(len(first_block)) - first_block)[:, None] * WIDTH + np.arange(
            WIDTH
        )
        count = counts[self._target, None]
        self._filled = self._place < count
        # Lanes left over repeat the class's last row.
        first_row = (np.cumsum(counts) - counts)[self._target, None]
        self._index = first_row + np.minimum(self._place, count - 1)
        self._pack(members, np.ones(len(members)))

    def adapt(self, outputs: np.ndarray, wrong: np.ndarray) -> None:
        """Repack for a parent, given its outputs [output, lane] and its masks of wrong rows."""
        filled = _unpack(self.blocks.filled)
        margin = margins(outputs, self._targets[self.lanes])
        margin = np.where(_unpack(wrong), np.minimum(margin, -1e-30), margin)
        self._pack(self.lanes[filled], margin[filled])

    def _pack(self, members: np.ndarray, margin: np.ndarray) -> None:
        n_wrong = np.bincount(self._targets[members[margin < 0]], minlength=self._targets.max() + 1)
        n_wrong = n_wrong[self._target, None]
        members = members[np.argsort(margin)]
        members = members[np.argsort(self._targets[members], kind="stable")]
        # A rough chance that an offspring gets the row wrong, which falls with its margin's rank.
        risk = np.where(self._place < n_wrong, 1, 0.02 + 0.3 * (n_wrong + 8) / (self._place + 8))
        order = np.argsort(-(risk * self._filled).sum(axis=1) * self._weight, kind="stable")
        self.lanes = members[self._index[order]].ravel()
        filled = np.packbits(self._filled[order], bitorder="little").view(MASK)
        self.blocks = Blocks(self._target[order], self._weight[order], filled)


def _unpack(masks: np.ndarray) -> np.ndarray:
    return np.unpackbits(masks.view(np.uint8), bitorder="little").view(np.bool_)
