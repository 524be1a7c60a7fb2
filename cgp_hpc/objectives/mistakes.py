"""Which rows the parent gets wrong, and why.

With several outputs, a row is wrong if some other output beats its class's. It stays wrong while
neither its class's output nor all of those that beat it change. Such rows are *settled* against
an offspring without being computed.
"""

from typing import NamedTuple

import numpy as np

from ..compiler.jit import inline, unsigned
from ..compiler.lanes import MASK, WIDTH, Block, count_bits, load, store, to_mask, where
from .rows import Blocks
from .trial import Trial, count_changed, has_changed, output_block

ALL_LANES = 2**WIDTH - 1
UNLISTED = -1


class Mistakes(NamedTuple):
    """A suspect is a block in which a parent has had a wrong row since the cache was filled."""

    wrong: np.ndarray  # by block: a mask of the rows that the parent gets wrong
    suspects: np.ndarray
    entry: np.ndarray  # by block: its index in `suspects`, or UNLISTED
    beaten: np.ndarray  # [output, entry]: rows where this output beats the right one
    n_suspects: np.ndarray
    # The rest describes the offspring on trial.
    settled: np.ndarray  # by block; always empty unless it is a suspect
    still_beaten: np.ndarray  # by entry: rows beaten by an output that has not changed


def empty_mistakes(parents: int, n_outputs: int, n_blocks: int) -> Mistakes:
    """With a leading axis, for the parents, on the fields that outlast a trial."""
    entries = -(-n_blocks // WIDTH) * WIDTH  # masks are read a vector at a time
    return Mistakes(
        wrong=np.zeros((parents, n_blocks), MASK),
        suspects=np.zeros((parents, n_blocks), np.uint32),
        entry=np.full((parents, n_blocks), UNLISTED),
        beaten=np.zeros((parents, n_outputs, entries), MASK),
        n_suspects=np.zeros((parents, 1), np.int64),
        settled=np.zeros((parents, n_blocks), MASK),
        still_beaten=np.zeros(entries, MASK),
    )


@inline
def mistakes_in(mistakes: Mistakes, slot: int) -> Mistakes:
    wrong, suspects, entry, beaten, n_suspects, settled, still_beaten = mistakes
    at = unsigned(slot)
    own = wrong[at], suspects[at], entry[at], beaten[at], n_suspects[at], settled[at]
    return Mistakes(*own, still_beaten)


@inline
def settle(mistakes: Mistakes, blocks: Blocks, trial: Trial) -> int:
    """Find the settled rows; return their weight."""
    n_suspects = mistakes.n_suspects[0]
    for group in range((n_suspects + WIDTH - 1) // WIDTH):
        masks = load(mistakes.still_beaten, group) & 0
        for output in trial.changed[count_changed(trial) :]:
            masks = masks | load(mistakes.beaten[output], group)
        store(mistakes.still_beaten, group, masks)
    error = 0
    for entry in range(n_suspects):
        block = mistakes.suspects[entry]
        settled = mistakes.still_beaten[entry] * (not has_changed(trial, blocks.target[block]))
        mistakes.settled[block] = settled
        error += count_bits(settled) * blocks.weight[block]
    return error


@inline
def higher(values: Block, floor: Block) -> Block:
    """The larger of the two; `floor` where `values` is NaN."""
    return where(values > floor, values, floor)


@inline
def _beaten_rows(trial: Trial, rival: int, target: int, block: int) -> int:
    """The last of equals wins, so the later output beats the earlier unless it is smaller."""
    earlier = higher(output_block(trial, min(rival, target), block), -np.inf)
    later = higher(output_block(trial, max(rival, target), block), -np.inf)
    return to_mask(earlier > later) ^ (ALL_LANES if rival > target else 0)


@inline
def keep_mistakes(mistakes: Mistakes, blocks: Blocks, trial: Trial, wrong: np.ndarray) -> None:
    """Make the offspring's mistakes, which `wrong` lists, the parent's."""
    n_outputs, n_suspects = len(trial.outputs), mistakes.n_suspects
    for block in range(len(blocks.target)):
        wrong_in_either = mistakes.wrong[block] | wrong[block]
        mistakes.wrong[block] = wrong[block]
        if n_outputs == 1 or not wrong_in_either:
            continue
        if mistakes.entry[block] == UNLISTED:
            mistakes.entry[block] = n_suspects[0]
            mistakes.suspects[n_suspects[0]] = block
            n_suspects[0] += 1
        target = blocks.target[block]
        for index in range(n_outputs if has_changed(trial, target) else count_changed(trial)):
            rival = trial.changed[index]
            beaten = _beaten_rows(trial, rival, target, block) & blocks.filled[block]
            mistakes.beaten[rival, mistakes.entry[block]] = beaten
