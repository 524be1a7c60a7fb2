"""Absolute or squared errors of numbers, in saturating fixed point.

A row's error is worked out in float32, and rounded to whole units, but never down to none.
The unit follows the targets' scale. A total beyond the range is the worst error, and so is any
output that is NaN or infinite.
"""

import math
from typing import NamedTuple

import numpy as np

from ..compiler.lanes import load, rounded, total, where
from ..errors import InputError
from ..programs.elementary import magnitude
from .objective import Objective, in_blocks
from .outputs import CEILING, OutputErrors, new_errors
from .trial import Trial, output_block

POWERS = {"absolute": 1, "squared": 2, "r2": 2}
# The range reaches at least this many times the error of predicting the mean, and of predicting 0.
# That leaves a million rows a unit of 4e-6 of their spread, and fewer rows a finer one.
BEYOND_MEAN, BEYOND_ZERO = 2**18, 8
FLOAT32_EXPONENTS = 126


class Distances(NamedTuple):
    targets: np.ndarray  # float32 [output, lane]; NaN in the lanes that hold no row
    scale: float  # a power of two, so that scaling is exact
    squared: bool

    def output_error(self, trial: Trial, output: int, tile: np.ndarray) -> int:
        error, targets = 0, self.targets[output]
        for block in tile:
            target = load(targets, block)
            units = magnitude(output_block(trial, output, block) - target) * self.scale
            if self.squared:
                units = units * units
            units = where(target == target, where(units < CEILING, units, CEILING), 0)
            units = where((units > 0) & (units < 1), 1, units)
            error = min(error + total(rounded(units)), CEILING)
        return error


class Residuals(Objective):
    """The score is minus the mean "absolute" or "squared" error, or "r2" over all outputs.

    Targets are [row] or [output, row]. If they are constant, R^2 is 1 less the mean squared error.
    """

    def __init__(self, targets: np.ndarray, kind: str) -> None:
        with np.errstate(over="ignore"):
            targets = np.atleast_2d(targets).astype(np.float32)
        if not np.isfinite(targets).all():
            raise InputError("every target must be finite, and within 3.4e38 of zero")
        power, wide = POWERS[kind], targets.astype(float)
        of_zero = (abs(wide) ** power).sum()
        of_mean = (abs(wide - wide.mean(axis=1, keepdims=True)) ** power).sum()
        reach = max(BEYOND_MEAN * (of_mean or of_zero or wide.size), BEYOND_ZERO * of_zero)
        exponent = max(-(-math.frexp(reach / CEILING)[1] // power), -FLOAT32_EXPONENTS)
        self._distances = Distances(in_blocks(targets, np.nan), 2.0**-exponent, power == 2)
        self._is_r2 = kind == "r2"
        self._unit = 2.0 ** (exponent * power) / ((self._is_r2 and of_mean) or wide.size)
        self.n_outputs, self.n_lanes = self._distances.targets.shape

    def new_state(self, parents: int, offspring: int) -> OutputErrors:
        return new_errors(self._distances, self.n_outputs, parents, offspring)

    def goal(self, solved_error: float) -> int:
        return min(int(min(solved_error, CEILING * self._unit) / self._unit), CEILING - 1)

    def score(self, errors: np.ndarray) -> np.ndarray:
        mean = np.where(errors < CEILING, errors * self._unit, np.inf)
        return self._is_r2 - mean
