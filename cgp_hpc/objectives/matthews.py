"""Matthews correlation between predicted and true classes. Outputs vote as in votes.py."""

import math
from typing import NamedTuple

import numpy as np

from ..compiler.jit import copy, inline
from ..compiler.lanes import WIDTH, Block, count_bits, full, load, to_mask, where
from .mistakes import higher
from .objective import Objective, in_blocks
from .trial import Trial, output_block

ONE = 2**48  # the error at a correlation of 0; float64 gets it right to within a unit
NO_ROW = -1
TALLY = np.dtype([("hits", np.int64), ("blocks_left", np.int64)])


@inline
def _predict(trial: Trial, block: int) -> Block:
    if len(trial.outputs) == 1:
        return where(output_block(trial, 0, block) > 0, 1, 0)
    leader, predicted = full(-np.inf), full(0)
    for output in range(len(trial.outputs)):
        value = higher(output_block(trial, output, block), -np.inf)
        predicted, leader = where(leader <= value, output, predicted), higher(value, leader)
    return predicted


@inline
def _error(true: np.ndarray, predicted: np.ndarray, hits: int) -> int:
    """From each class's counts. A correlation that is undefined is 0."""
    rows = both = true_squares = predicted_squares = 0
    for label in range(len(true)):
        rows += true[label]
        both += true[label] * predicted[label]
        true_squares += true[label] * true[label]
        predicted_squares += predicted[label] * predicted[label]
    spread = math.sqrt(float(rows * rows - true_squares) * float(rows * rows - predicted_squares))
    return round((1 - (hits * rows - both) / spread) * ONE) if spread else ONE


class Counts(NamedTuple):
    """The last two describe the offspring on trial, as if it got every row to come right."""

    targets: np.ndarray  # float32, by lane
    n_rows: int
    true: np.ndarray  # by class
    predicted: np.ndarray
    tally: np.ndarray  # TALLY

    def known_error(self, trial: Trial) -> int:
        copy(self.true, self.predicted)
        self.tally[0].hits, self.tally[0].blocks_left = self.n_rows, len(self.targets) // WIDTH
        return 0

    def add_tile(self, trial: Trial, tile: np.ndarray, error: int) -> int:
        tally = self.tally[0]
        for block in tile:
            true = load(self.targets, block)
            predicted = where(true == NO_ROW, NO_ROW, _predict(trial, block))
            tally.hits -= WIDTH - count_bits(to_mask(predicted == true))
            for label in range(len(self.true)):
                self.predicted[label] += count_bits(to_mask(predicted == label))
                self.predicted[label] -= count_bits(to_mask(true == label))
        tally.blocks_left -= len(tile)
        # With more than two classes, a further mistake can raise the correlation.
        if tally.blocks_left and len(self.true) > 2:
            return 0
        return _error(self.true, self.predicted, tally.hits) - (tally.blocks_left > 0)


class Matthews(Objective):
    tolerance = 1

    def __init__(self, targets: np.ndarray, n_outputs: int) -> None:
        self._true = np.bincount(targets, minlength=max(n_outputs, 2))
        self._targets, self._n_rows = in_blocks(targets.astype(np.float32), NO_ROW), len(targets)
        self.n_outputs, self.n_lanes = n_outputs, len(self._targets)

    def new_state(self, parents: int, offspring: int) -> Counts:
        return Counts(
            self._targets, self._n_rows, self._true, self._true.copy(), np.zeros(1, TALLY)
        )

    def goal(self, solved_error: float) -> int:
        return round(solved_error * ONE)

    def score(self, errors: np.ndarray) -> np.ndarray:
        return 1 - errors / ONE
