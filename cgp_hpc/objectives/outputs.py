"""Errors that are a sum over outputs. An output that has not changed keeps its parent's part."""

from typing import Any, NamedTuple

import numpy as np

from ..compiler.jit import copy, method, unsigned
from .objective import compute
from .trial import Trial, count_changed, has_changed

CEILING = 2**57  # sums stop here, so that a block of 32 such errors cannot overflow


@method
def output_error(loss: Any, trial: Trial, output: int, tile: np.ndarray) -> int:
    """One output's error on these blocks, up to CEILING."""
    raise NotImplementedError


class OutputErrors(NamedTuple):
    loss: Any  # a named tuple with the method `output_error`, and `compute` if it needs its own
    parents: np.ndarray  # [slot, output]
    offspring: np.ndarray  # [index, output]

    def focus(self, slot: int, index: int) -> "OutputErrors":
        parent, child = self.parents[unsigned(slot)], self.offspring[unsigned(index)]
        return OutputErrors(self.loss, parent, child)

    def known_error(self, trial: Trial) -> int:
        error = 0
        for output in range(len(trial.outputs)):
            self.offspring[output] = self.parents[output] * (not has_changed(trial, output))
            error = min(error + self.offspring[output], CEILING)
        return error

    def compute(self, trial: Trial, tile: np.ndarray, interpreter: int) -> None:
        compute(self.loss, trial, tile, interpreter)

    def add_tile(self, trial: Trial, tile: np.ndarray, error: int) -> int:
        for index in range(count_changed(trial)):
            output = trial.changed[index]
            part = output_error(self.loss, trial, output, tile)
            self.offspring[output] = min(self.offspring[output] + part, CEILING)
            error = min(error + part, CEILING)
        return error

    def keep(self, trial: Trial) -> None:
        copy(self.offspring, self.parents)

    def copy_parent(self, original: int, twin: int) -> None:
        copy(self.parents[original], self.parents[twin])


def new_errors(loss: Any, n_outputs: int, parents: int, offspring: int) -> OutputErrors:
    return OutputErrors(loss, *(np.zeros((n, n_outputs), np.int64) for n in (parents, offspring)))
