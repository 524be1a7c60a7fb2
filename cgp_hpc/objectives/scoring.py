"""Measure an offspring's error, a tile of blocks at a time, and give up once it has lost."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ..compiler.jit import inline
from .objective import Objective, State, add_tile, can_wait, compute, known_error
from .trial import Trial

FIRST_TILE, LARGEST_TILE = 3, 16  # in blocks; the largest keeps a cone within the L1 cache
WORK = np.dtype([("node_blocks", np.int64), ("blocks", np.int64)])


class Bench(NamedTuple):
    """Where offspring are tried."""

    n_blocks: int
    interpreter: int
    tile: np.ndarray  # the blocks in hand
    changed: np.ndarray  # room for a trial's fields
    changed_below: np.ndarray
    work: np.ndarray  # WORK done so far


def new_bench(objective: Objective, functions: Sequence[int]) -> Bench:
    return Bench(
        n_blocks=int(objective.n_blocks),
        interpreter=objective.interpreter(functions),
        tile=np.zeros(LARGEST_TILE, np.uint32),
        changed=np.zeros(objective.n_outputs, np.uint32),
        changed_below=np.zeros(objective.n_outputs + 1, np.uint32),
        work=np.zeros(1, WORK),
    )


@inline
def measure(state: State, trial: Trial, bench: Bench, limit: int) -> int:
    """The error if it is within `limit`, and then the offspring's columns are complete.

    Otherwise some lower bound that is over the limit.
    """
    error, size = known_error(state, trial), FIRST_TILE
    # Blocks that can wait are computed once the offspring has survived the others.
    for waited in range(2):
        block, any_waits = 0, False
        while block < bench.n_blocks and error <= limit:
            count = 0
            while count < size and block < bench.n_blocks:
                waits = can_wait(state, block)
                bench.tile[count] = block
                count += waits == waited
                any_waits |= waits
                block += 1
            compute(state, trial, bench.tile[:count], bench.interpreter)
            error = add_tile(state, trial, bench.tile[:count], error)
            bench.work[0].node_blocks += len(trial.steps) * count
            bench.work[0].blocks += count
            size = min(2 * size, LARGEST_TILE)
        if not any_waits:
            break
    return error
