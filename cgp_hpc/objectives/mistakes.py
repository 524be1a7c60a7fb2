"""Which rows the parent gets wrong, and why.

With several outputs, a row is wrong if some other output beats its class's. It stays wrong while
neither its class's output nor all of those that beat it change. Such rows are *settled* against
an offspring without being computed.
"""

from typing import NamedTuple

import numpy as np

from ..cartesian.cache import ColumnCache
from ..cartesian.offspring import Offspring
from ..compiler.jit import inline
from ..compiler.lanes import MASK, WIDTH, Block, count_bits, load, store, to_mask, where
from .rows import Rows

ALL_LANES = 2**WIDTH - 1
UNLISTED = -1
TALLY = np.dtype([("suspects", np.int64), ("changed", np.int64)])


class Verdicts(NamedTuple):
    """A suspect is a block in which a parent has had a wrong row since the cache was filled."""

    wrong: np.ndarray  # by block: a mask of the rows that the parent gets wrong
    suspects: np.ndarray
    entry: np.ndarray  # by block: its index in `suspects`, or UNLISTED
    beaten: np.ndarray  # [output, entry]: rows where this output beats the right one
    tally: np.ndarray  # TALLY: how much of `suspects` and `changed` is in use
    # The rest describes the offspring on trial.
    settled: np.ndarray  # by block; always empty unless it is a suspect
    changed: np.ndarray  # the outputs that differ from the parent's, ascending; then the others
    changed_below: np.ndarray  # by output, and one beyond: how many earlier ones differ
    still_beaten: np.ndarray  # by entry: rows beaten by an output that has not changed


def empty_verdicts(parents: int, n_outputs: int, n_blocks: int) -> Verdicts:
    """With a leading axis, for the parents, on the fields that outlast a trial."""
    entries = -(-n_blocks // WIDTH) * WIDTH  # masks are read a vector at a time
    return Verdicts(
        wrong=np.zeros((parents, n_blocks), MASK),
        suspects=np.zeros((parents, n_blocks), np.uint32),
        entry=np.full((parents, n_blocks), UNLISTED),
        beaten=np.zeros((parents, n_outputs, entries), MASK),
        tally=np.zeros((parents, 1), TALLY),
        settled=np.zeros((parents, n_blocks), MASK),
        changed=np.zeros(n_outputs, np.uint32),
        changed_below=np.zeros(n_outputs + 1, np.uint32),
        still_beaten=np.zeros(entries, MASK),
    )


@inline
def compare_outputs(verdicts: Verdicts, cache: ColumnCache, child: Offspring) -> int:
    """Note which outputs the child changes, and return how many."""
    n_outputs = len(child.outputs)
    first_output = len(cache.column) - n_outputs
    count = 0
    for output in range(n_outputs):
        differs = child.outputs[output] != cache.column[first_output + output]
        verdicts.changed[count if differs else n_outputs - 1 - output + count] = output
        count += differs
        verdicts.changed_below[output + 1] = count
    verdicts.tally[0].changed = count
    return count


@inline
def has_changed(verdicts: Verdicts, output: int) -> bool:
    return verdicts.changed_below[output + 1] != verdicts.changed_below[output]


@inline
def settle(verdicts: Verdicts, rows: Rows) -> int:
    """Find the settled rows; return their weight."""
    n_suspects = verdicts.tally[0].suspects
    for group in range((n_suspects + WIDTH - 1) // WIDTH):
        masks = load(verdicts.still_beaten, group) & 0
        for output in verdicts.changed[verdicts.tally[0].changed :]:
            masks = masks | load(verdicts.beaten[output], group)
        store(verdicts.still_beaten, group, masks)
    error = 0
    for entry in range(n_suspects):
        block = verdicts.suspects[entry]
        settled = verdicts.still_beaten[entry] * (not has_changed(verdicts, rows.target[block]))
        verdicts.settled[block] = settled
        error += count_bits(settled) * rows.weight[block]
    return error


@inline
def higher(values: Block, floor: Block) -> Block:
    """The larger of the two; `floor` where `values` is NaN."""
    return where(values > floor, values, floor)


@inline
def _beaten_rows(values: np.ndarray, child: Offspring, rival: int, target: int, block: int) -> int:
    """The last of equals wins, so the later output beats the earlier unless it is smaller."""
    earlier = higher(load(values, child.outputs[min(rival, target)] + block), -np.inf)
    later = higher(load(values, child.outputs[max(rival, target)] + block), -np.inf)
    return to_mask(earlier > later) ^ (ALL_LANES if rival > target else 0)


@inline
def keep_verdicts(values: np.ndarray, verdicts: Verdicts, rows: Rows, child: Offspring) -> None:
    """Make the child's verdicts the parent's. Call `compare_outputs` first."""
    n_outputs, tally = len(child.outputs), verdicts.tally[0]
    for block in range(len(rows.target)):
        wrong_in_either = verdicts.wrong[block] | child.wrong[block]
        verdicts.wrong[block] = child.wrong[block]
        if n_outputs == 1 or not wrong_in_either:
            continue
        if verdicts.entry[block] == UNLISTED:
            verdicts.entry[block] = tally.suspects
            verdicts.suspects[tally.suspects] = block
            tally.suspects += 1
        target = rows.target[block]
        for index in range(n_outputs if has_changed(verdicts, target) else tally.changed):
            rival = verdicts.changed[index]
            beaten = _beaten_rows(values, child, rival, target, block) & rows.filled[block]
            verdicts.beaten[rival, verdicts.entry[block]] = beaten
