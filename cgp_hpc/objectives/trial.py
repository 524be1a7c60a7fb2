"""An offspring, as an objective sees it."""

from typing import NamedTuple

import numpy as np

from ..compiler.jit import inline
from ..compiler.lanes import Block, load


class Trial(NamedTuple):
    values: np.ndarray  # float32 [block, lane]; a column is named by its first block
    steps: np.ndarray  # the nodes to compute, in running order
    outputs: np.ndarray  # the column of each output
    changed: np.ndarray  # the outputs that differ from the parent's, ascending; then the others
    changed_below: np.ndarray  # by output, and one beyond: how many earlier ones differ


@inline
def compare_outputs(trial: Trial, parents_outputs: np.ndarray) -> None:
    n_outputs, count = len(trial.outputs), 0
    for output in range(n_outputs):
        differs = trial.outputs[output] != parents_outputs[output]
        trial.changed[count if differs else n_outputs - 1 - output + count] = output
        count += differs
        trial.changed_below[output + 1] = count


@inline
def count_changed(trial: Trial) -> int:
    return trial.changed_below[len(trial.outputs)]


@inline
def has_changed(trial: Trial, output: int) -> bool:
    return trial.changed_below[output + 1] != trial.changed_below[output]


@inline
def output_block(trial: Trial, output: int, block: int) -> Block:
    return load(trial.values, trial.outputs[output] + block)
