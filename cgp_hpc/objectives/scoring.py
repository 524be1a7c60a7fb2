"""Measure an offspring's error, a tile of blocks at a time, and give up once it has lost."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ..compiler.jit import inline, unsigned
from .objective import Objective, State, add_tile, choose_route, compute, known_error, note_loser
from .trial import Trial

# A tile costs about two more blocks than it holds, so tiles should be few, but not overshoot.
SMALLEST_TILE, LARGEST_TILE = 2.0, 16.0  # in blocks; it keeps a cone within the L1 cache
LONGER, SHORTER = 0.04, -0.04  # the first tile settles where it finds out half of the losers
REACH, HASTE = 0.7, 0.1  # a later one's share of the blocks that seem needed, and of those done
WORK = np.dtype([("node_blocks", np.int64), ("blocks", np.int64), ("first_tile", np.float64)])


class Bench(NamedTuple):
    """Where offspring are tried."""

    routes: np.ndarray  # the objective's
    interpreter: int
    changed: np.ndarray  # room for a trial's fields
    changed_below: np.ndarray
    work: np.ndarray  # WORK done so far


def new_bench(objective: Objective, functions: Sequence[int]) -> Bench:
    return Bench(
        routes=objective.routes(),
        interpreter=objective.interpreter(functions),
        changed=np.zeros(objective.n_outputs, np.uint32),
        changed_below=np.zeros(objective.n_outputs + 1, np.uint32),
        work=np.array([(0, 0, 3)], WORK),
    )


@inline
def measure(state: State, trial: Trial, bench: Bench, limit: int) -> int:
    """The error if it is within `limit`, and then the offspring's columns are complete.

    Otherwise some lower bound that is over the limit.
    """
    known = error = known_error(state, trial)
    route, work = bench.routes[unsigned(choose_route(state, trial))], bench.work[0]
    done, size = 0, work.first_tile
    while done < len(route) and error <= limit:
        tile, before = route[done : done + np.int64(size)], error
        compute(state, trial, tile, bench.interpreter)
        error = add_tile(state, trial, tile, error)
        done += len(tile)
        needed = size * (limit - error) / (error - before + 1)  # at this tile's pace
        size = SMALLEST_TILE + REACH * needed + HASTE * done
        size = size if SMALLEST_TILE <= size < LARGEST_TILE else LARGEST_TILE
    work.node_blocks += len(trial.steps) * done
    work.blocks += done
    if known <= limit < error:
        note_loser(state, trial, route[:done], error - known)
        size = work.first_tile + (LONGER if done > work.first_tile else SHORTER)
        work.first_tile = size if SMALLEST_TILE <= size <= LARGEST_TILE else work.first_tile
    return error
