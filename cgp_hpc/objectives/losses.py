"""A plug-in's loss: the mean, over rows and outputs, of a function of a target and an output.

It is linked at run time, so every loss shares one compiled search.
"""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from ..compiler.lanes import WIDTH, aligned_blocks
from ..compiler.linking import Linked, call, link
from ..errors import InputError
from .objective import Objective, in_blocks
from .outputs import CEILING, OutputErrors, new_errors
from .trial import Trial

BEYOND_ZERO = 2**18  # the range reaches this many times the loss of outputs that are all 0


def link_loss(loss: Any, unpack: Any, build: str, complaint: str) -> Linked:
    """It fills `losses` for the rows in some blocks of a column, or raises the complaint."""

    def fill(values: Any, column: int, tile: Any, targets: Any, settings: Any, losses: Any) -> int:
        own = unpack(settings)
        for block in tile:
            for lane in range(WIDTH):
                at, output = block * WIDTH + lane, np.float64(values[column + block, lane])
                losses[at] = loss(targets[at], output, *own)
                if losses[at] < 0:
                    raise InputError(complaint)
        return 0

    example = aligned_blocks(1), 0, np.empty(0, np.uint32), *np.empty((3, 1))
    return link(fill, "loss", example, builds=[build], from_python=True)


class RowLosses(NamedTuple):
    fill: int  # an address
    settings: np.ndarray
    targets: np.ndarray  # [output, lane]
    weights: np.ndarray  # by lane: the units that a loss of 1 is worth; 0 where there is no row
    losses: np.ndarray  # by lane: scratch

    def output_error(self, trial: Trial, output: int, tile: np.ndarray) -> int:
        column, targets = np.int64(trial.outputs[output]), self.targets[output]
        call(self.fill, (trial.values, column, tile, targets, self.settings, self.losses))
        error = 0
        for block in tile:
            for lane in range(block * WIDTH, (block + 1) * WIDTH):
                units = self.losses[lane] * self.weights[lane] if self.weights[lane] else 0.0
                error += math.ceil(units) if units < CEILING else CEILING
            error = min(error, CEILING)
        return error


class Loss(Objective):
    """Targets are [output, row]. The score is minus the weighted mean. NaN is the worst loss."""

    def __init__(
        self, linked: Linked, settings: Sequence[float], targets: np.ndarray, weights: np.ndarray
    ) -> None:
        self.n_outputs, n_rows = targets.shape
        # The lanes that hold no row repeat the last, so that the loss meets only real targets.
        lanes = np.pad(targets.astype(float), [(0, 0), (0, -n_rows % WIDTH)], "edge")
        self.n_lanes, own = lanes.shape[1], np.array(settings, float)
        zeros, at_zero = aligned_blocks(self.n_blocks), np.empty_like(lanes)
        zeros[:] = 0
        for wanted, losses in zip(lanes, at_zero, strict=True):
            linked.kernel(zeros, 0, np.arange(self.n_blocks, dtype=np.uint32), wanted, own, losses)
        usual = at_zero[np.isfinite(at_zero) & (at_zero > 0)]
        self._unit = BEYOND_ZERO * (usual.mean() if len(usual) else 1) / CEILING
        shares = in_blocks(weights / weights.sum() / self.n_outputs / self._unit, 0)
        self._rows = RowLosses(linked.address, own, lanes, shares, np.empty(self.n_lanes))

    def new_state(self, parents: int, offspring: int) -> OutputErrors:
        return new_errors(self._rows, self.n_outputs, parents, offspring)

    def goal(self, solved_error: float) -> int:
        return int(min(solved_error / self._unit, CEILING - 1))

    def score(self, errors: np.ndarray) -> np.ndarray:
        return -np.where(errors < CEILING, errors * self._unit, np.inf)
