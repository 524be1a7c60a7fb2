"""Which rows the parent gets wrong, and why.

With several outputs, a row is wrong if some other output beats its class's. It stays wrong while
neither its class's output nor all of those that beat it change. Such rows are *settled* against
an offspring without being computed.
"""

from typing import NamedTuple

import numpy as np

from ..compiler.jit import inline, unsigned
from ..compiler.lanes import (
    MASK,
    WIDTH,
    Block,
    count_lane_bits,
    load,
    store,
    to_mask,
    total,
    where,
    widen,
)
from .rows import Groups
from .trial import Trial, count_changed, has_changed, output_block

ALL_LANES = 2**WIDTH - 1
UNLISTED = 0  # an entry that stays empty


class Mistakes(NamedTuple):
    """A suspect is a group in which a parent has had a wrong row since the cache was filled."""

    wrong: np.ndarray  # by group: a mask of the rows that the parent gets wrong
    entry: np.ndarray  # by group: its place among the suspects, or UNLISTED
    n_entries: np.ndarray
    beaten: np.ndarray  # [output, entry]: rows where this output beats the right one
    target: np.ndarray  # by entry, as in `Groups`
    weight: np.ndarray
    settled: np.ndarray  # by entry, for the offspring on trial


def empty_mistakes(parents: int, n_outputs: int, n_groups: int) -> Mistakes:
    """With a leading axis, for the parents, on the fields that outlast a trial."""
    entries = (n_groups // WIDTH + 1) * WIDTH  # they are read a vector at a time
    return Mistakes(
        wrong=np.zeros((parents, n_groups), MASK),
        entry=np.full((parents, n_groups), UNLISTED, np.uint32),
        n_entries=np.ones((parents, 1), np.uint32),
        beaten=np.zeros((parents, n_outputs, entries), MASK),
        target=np.zeros((parents, entries), np.float32),
        weight=np.zeros((parents, entries), np.int64),
        settled=np.zeros(entries, MASK),
    )


@inline
def mistakes_in(mistakes: Mistakes, slot: int) -> Mistakes:
    wrong, entry, n_entries, beaten, target, weight, settled = mistakes
    at = unsigned(slot)
    return Mistakes(
        wrong[at], entry[at], n_entries[at], beaten[at], target[at], weight[at], settled
    )


@inline
def settle(mistakes: Mistakes, trial: Trial) -> int:
    """Find the settled rows; return their weight."""
    error, n_changed = 0, count_changed(trial)
    for vector in range((mistakes.n_entries[0] + WIDTH - 1) // WIDTH):
        masks, targets = load(mistakes.settled, vector) & 0, load(mistakes.target, vector)
        for output in trial.changed[n_changed:]:
            masks = masks | load(mistakes.beaten[output], vector)
        for output in trial.changed[:n_changed]:
            masks = where(targets == output, 0, masks)
        store(mistakes.settled, vector, masks)
        error += total(widen(count_lane_bits(masks)) * load(mistakes.weight, vector))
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
def _note_beaters(mistakes: Mistakes, groups: Groups, trial: Trial, group: int, block: int) -> None:
    target = groups.target[group]
    if mistakes.entry[group] == UNLISTED:
        entry = mistakes.entry[group] = mistakes.n_entries[0]
        mistakes.target[entry], mistakes.weight[entry] = target, groups.weight[group]
        mistakes.n_entries[0] += 1
    for index in range(len(trial.outputs) if has_changed(trial, target) else count_changed(trial)):
        rival = trial.changed[index]
        beaten = _beaten_rows(trial, rival, target, block) & groups.filled[group]
        mistakes.beaten[rival, mistakes.entry[group]] = beaten


@inline
def keep_mistakes(mistakes: Mistakes, groups: Groups, trial: Trial, wrong: np.ndarray) -> None:
    """Make the offspring's mistakes, which `wrong` lists, the parent's."""
    block = 0
    for group in range(len(wrong)):
        block += group == groups.first[block + 1]
        if (mistakes.wrong[group] | wrong[group]) and len(trial.outputs) > 1:
            _note_beaters(mistakes, groups, trial, group, block)
        mistakes.wrong[group] = wrong[group]
