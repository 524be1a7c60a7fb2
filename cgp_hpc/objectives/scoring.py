"""Count an offspring's errors, a tile of blocks at a time, and give up once it has lost."""

from typing import NamedTuple

import numpy as np

from ..cartesian.offspring import Offspring
from ..compiler.jit import inline
from ..compiler.lanes import count_bits, full, load, to_mask
from ..programs.functions import run_steps
from .mistakes import ALL_LANES, Verdicts, has_changed, higher, settle
from .rows import Rows

FIRST_TILE, LARGEST_TILE = 3, 16  # in blocks; the largest keeps a cone within the L1 cache
WORK = np.dtype([("node_blocks", np.int64), ("blocks", np.int64)])


class Bench(NamedTuple):
    """Where offspring are tried."""

    tile: np.ndarray  # the blocks in hand
    work: np.ndarray  # WORK done so far


def new_bench() -> Bench:
    return Bench(np.zeros(LARGEST_TILE, np.uint32), np.zeros(1, WORK))


@inline
def _outvoted(
    values: np.ndarray, verdicts: Verdicts, child: Offspring, target: int, block: int
) -> int:
    """The rows where the target's output loses, leaving out contests that have not changed."""
    before = after = full(-np.inf)
    if has_changed(verdicts, target):
        for output in range(target):
            before = higher(load(values, child.outputs[output] + block), before)
        for output in range(target + 1, len(child.outputs)):
            after = higher(load(values, child.outputs[output] + block), after)
        any_after = target + 1 < len(child.outputs)
    else:
        split, end = verdicts.changed_below[target], verdicts.tally[0].changed
        for index in range(split):
            before = higher(load(values, child.outputs[verdicts.changed[index]] + block), before)
        for index in range(split, end):
            after = higher(load(values, child.outputs[verdicts.changed[index]] + block), after)
        any_after = split < end
    own = higher(load(values, child.outputs[target] + block), -np.inf)
    return to_mask((before > own) | ((own <= after) & any_after))  # the last of equals wins


@inline
def _tile_error(
    values: np.ndarray, verdicts: Verdicts, rows: Rows, child: Offspring, tile: np.ndarray
) -> int:
    """The weight of the tile's wrong rows that were not settled."""
    error = 0
    for block in tile:
        target, settled = rows.target[block], verdicts.settled[block]
        if len(child.outputs) == 1:
            wrong = to_mask(load(values, child.outputs[0] + block) > 0) ^ (ALL_LANES * target)
        else:
            wrong = _outvoted(values, verdicts, child, target, block)
        wrong = (wrong & rows.filled[block]) | settled
        child.wrong[block] = wrong
        error += count_bits(wrong ^ settled) * rows.weight[block]
    return error


@inline
def count_errors(
    values: np.ndarray, verdicts: Verdicts, rows: Rows, child: Offspring, bench: Bench, limit: int
) -> int:
    """The child's error if it is within `limit`, and then its columns are complete.

    Otherwise some lower bound that is over the limit. Call `compare_outputs` first.
    """
    error = settle(verdicts, rows) if len(child.outputs) > 1 else 0
    steps = child.steps[: child.tally[0].steps]
    size = FIRST_TILE
    # Blocks that are settled throughout can wait until the child has survived the others.
    for fully_settled in range(2 if error else 1):
        block = 0
        while block < len(rows.target) and error <= limit:
            count = 0
            while count < size and block < len(rows.target):
                bench.tile[count] = block
                count += (verdicts.settled[block] == rows.filled[block]) == fully_settled
                block += 1
            run_steps(values, steps, bench.tile[:count])
            error += _tile_error(values, verdicts, rows, child, bench.tile[:count])
            bench.work[0].node_blocks += len(steps) * count
            bench.work[0].blocks += count
            size = min(2 * size, LARGEST_TILE)
    return error
