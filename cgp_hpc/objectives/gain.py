"""What one more term would add to a linear model, less the price of its size.

The gain is the fall in loss that one Newton step promises once every weight is refitted:
(pulls . term)^2, over the part of the term's variance that the model's columns leave unexplained.
It is not a sum over rows, so no offspring is dropped early, and the rows keep their order.
"""

from typing import NamedTuple

import numpy as np

from ..compiler.jit import inline, kernel
from ..compiler.lanes import WIDTH, full, load
from ..compiler.sums import dot, fold
from ..programs.algebra import orthonormalise
from ..programs.functions import arities
from .objective import MOST_ERROR, Objective
from .trial import Trial

ONE = 2**30  # the error of a free term that gains nothing
# This share of a term's sum of squares always counts as unexplained, or rounding could pass for it.
LEAST_OWN = 1e-4
PRICE, SIZE = range(2)  # lanes of a column's last block, which holds no rows


class Shortfall(NamedTuple):
    """What a model's columns leave to be explained. Lanes that hold no row have no curvature."""

    curvatures: np.ndarray  # float32, by lane
    directions: np.ndarray  # the columns and then the pulls, orthonormal under the curvatures
    most_gain: float


def shortfall(columns: np.ndarray, pulls: np.ndarray, curvatures: np.ndarray) -> Shortfall:
    """By lane, `pulls` is minus half the loss's slope, and `curvatures` is half its curvature."""
    roots = np.sqrt(curvatures)
    directions = np.vstack([columns * roots, pulls / np.where(roots > 0, roots, 1)])
    most_gain = orthonormalise(directions)
    return Shortfall(curvatures, directions * roots, most_gain)


@inline
def _share(left: Shortfall, values: np.ndarray, first: int) -> float:
    """Of the most that could be gained, what the column from this block on gains."""
    n_blocks, squares = len(left.curvatures) // WIDTH, full(0)
    for block in range(n_blocks):
        value = load(values, first + block)
        squares = squares + value * value * load(left.curvatures, block)
    whole = own = np.float64(fold(squares))
    along = 0.0
    for index in range(len(left.directions)):
        own -= along * along
        along = dot(values, first, left.directions, index * n_blocks, n_blocks)
    share = along * along / (max(own, 0.0) + LEAST_OWN * whole)
    return min(share, 1.0) if share > 0 else 0.0  # NaN gains nothing


@kernel
def _shares(left: Shortfall, columns: np.ndarray, shares: np.ndarray) -> None:
    for index in range(len(columns)):
        shares[index] = _share(left, columns, index * (columns.shape[1] // WIDTH))


def gains(left: Shortfall, columns: np.ndarray) -> np.ndarray:
    """Of each of these, [column, lane], by itself."""
    _shares(left, columns, shares := np.empty(len(columns)))
    return shares * left.most_gain


class Tariff(NamedTuple):
    """A term costs what it would if it were written out, with no node shared."""

    inputs: np.ndarray  # [input, PRICE and SIZE]
    functions: np.ndarray  # by code: its price
    largest: int  # the most size that a term may have


class Appraisal(NamedTuple):
    left: Shortfall
    prices: np.ndarray  # float32, by code, as shares
    largest: int
    arity: np.ndarray
    blocks_left: np.ndarray

    def known_error(self, trial: Trial) -> int:
        self.blocks_left[0] = len(self.left.curvatures) // WIDTH + 1
        return 0

    def add_tile(self, trial: Trial, tile: np.ndarray, error: int) -> int:
        self.blocks_left[0] -= len(tile)
        if self.blocks_left[0]:
            return 0
        # Price and size travel with a column, so those of the parent's nodes are at hand.
        values, last = trial.values, len(self.left.curvatures) // WIDTH
        for step in trial.steps:
            for lane in range(2):
                total = values[step.a + last, lane]
                if self.arity[step.function] == 2:
                    total += values[step.b + last, lane]
                values[step.result + last, lane] = total
            values[step.result + last, PRICE] += self.prices[step.function]
        term = trial.outputs[0]
        if values[term + last, SIZE] > self.largest:
            return MOST_ERROR
        return round((1 - _share(self.left, values, term) + values[term + last, PRICE]) * ONE)


class Gain(Objective):
    """The score is a term's gain less its price."""

    n_outputs = 1

    def __init__(self, left: Shortfall, tariff: Tariff) -> None:
        self._left, self._tariff = left, tariff
        self._unit = max(left.most_gain, 1e-3)  # so that prices stay within the errors' range
        self.n_lanes = len(left.curvatures) + WIDTH

    def arrange(self, inputs: np.ndarray) -> np.ndarray:
        labels = np.zeros((len(inputs), WIDTH), np.float32)
        labels[:, :2] = self._tariff.inputs / [self._unit, 1]
        return np.hstack([inputs, labels])

    def new_state(self, parents: int, offspring: int) -> Appraisal:
        prices = (self._tariff.functions / self._unit).astype(np.float32)
        return Appraisal(self._left, prices, self._tariff.largest, arities(), np.zeros(1, int))

    def goal(self, solved_error: float) -> int:
        return round(solved_error * ONE)

    def score(self, errors: np.ndarray) -> np.ndarray:
        return (1 - errors / ONE) * self._unit
