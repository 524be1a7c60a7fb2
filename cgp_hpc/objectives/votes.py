"""Wrongly classified rows. The largest output wins; a lone output says 1 if it is above zero."""

from fractions import Fraction
from typing import NamedTuple

import numpy as np

from ..compiler.jit import copy, inline, unsigned
from ..compiler.lanes import MASK, count_bits, full, to_mask
from .mistakes import (
    ALL_LANES,
    Mistakes,
    empty_mistakes,
    higher,
    keep_mistakes,
    mistakes_in,
    settle,
)
from .objective import Objective
from .rows import WHOLE, Blocks, RowOrder
from .trial import Trial, count_changed, has_changed, output_block


@inline
def _outvoted(trial: Trial, target: int, block: int) -> int:
    """The rows where the target's output loses, leaving out contests that have not changed."""
    before = after = full(-np.inf)
    if has_changed(trial, target):
        for output in range(target):
            before = higher(output_block(trial, output, block), before)
        for output in range(target + 1, len(trial.outputs)):
            after = higher(output_block(trial, output, block), after)
        any_after = target + 1 < len(trial.outputs)
    else:
        split, end = trial.changed_below[target], count_changed(trial)
        for index in range(split):
            before = higher(output_block(trial, trial.changed[index], block), before)
        for index in range(split, end):
            after = higher(output_block(trial, trial.changed[index], block), after)
        any_after = split < end
    own = higher(output_block(trial, target, block), -np.inf)
    return to_mask((before > own) | ((own <= after) & any_after))  # the last of equals wins


class Ballot(NamedTuple):
    blocks: Blocks
    mistakes: Mistakes  # the parents'
    wrong: np.ndarray  # [offspring, block]: a mask of the rows that it gets wrong

    def focus(self, slot: int, index: int) -> "Ballot":
        return Ballot(self.blocks, mistakes_in(self.mistakes, slot), self.wrong[unsigned(index)])

    def known_error(self, trial: Trial) -> int:
        return settle(self.mistakes, self.blocks, trial) if len(trial.outputs) > 1 else 0

    def can_wait(self, block: int) -> bool:
        return self.mistakes.settled[block] == self.blocks.filled[block]

    def add_tile(self, trial: Trial, tile: np.ndarray, error: int) -> int:
        for block in tile:
            target, settled = self.blocks.target[block], self.mistakes.settled[block]
            if len(trial.outputs) == 1:
                wrong = to_mask(output_block(trial, 0, block) > 0) ^ (ALL_LANES * target)
            else:
                wrong = _outvoted(trial, target, block)
            wrong = (wrong & self.blocks.filled[block]) | settled
            self.wrong[block] = wrong
            error += count_bits(wrong ^ settled) * self.blocks.weight[block]
        return error

    def keep(self, trial: Trial) -> None:
        keep_mistakes(self.mistakes, self.blocks, trial, self.wrong)

    def copy_parent(self, original: int, twin: int) -> None:
        source, target = mistakes_in(self.mistakes, original), mistakes_in(self.mistakes, twin)
        copy(source.wrong, target.wrong)
        copy(source.suspects, target.suspects)
        copy(source.entry, target.entry)
        copy(source.beaten, target.beaten)
        copy(source.n_suspects, target.n_suspects)
        copy(source.settled, target.settled)


class Votes(Objective):
    """The score is accuracy; with `balanced`, every class weighs the same rather than every row."""

    adapts = True

    def __init__(self, targets: np.ndarray, n_outputs: int, balanced: bool) -> None:
        self._order = RowOrder(targets, n_outputs, balanced)
        self.n_outputs, self.n_lanes = n_outputs, len(self._order.lanes)
        self.tolerance = len(targets)  # each row's weight is rounded

    def arrange(self, inputs: np.ndarray) -> np.ndarray:
        return inputs.take(self._order.lanes, axis=1)

    def new_state(self, parents: int, offspring: int) -> Ballot:
        mistakes = empty_mistakes(parents, self.n_outputs, self.n_blocks)
        return Ballot(self._order.blocks, mistakes, np.zeros((offspring, self.n_blocks), MASK))

    def goal(self, solved_error: float) -> int:
        return int(Fraction(str(min(solved_error, 1))) * WHOLE) - self._order.unavoidable_error

    def score(self, errors: np.ndarray) -> np.ndarray:
        return 1 - (errors + self._order.unavoidable_error) / WHOLE

    def adapt(self, state: Ballot, slot: int, outputs: np.ndarray) -> None:
        self._order.adapt(outputs, state.mistakes.wrong[slot])
