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
from .routes import RoutePlanner, route_number
from .rows import WHOLE, Groups, RowOrder
from .trial import Trial, count_changed, has_changed, output_block

SCORING = 3  # scoring a block takes about as long as this many nodes


@inline
def _outvoted(trial: Trial, target: int, block: int) -> int:
    """The rows where the target's output loses, leaving out contests that have not changed."""
    own, best = higher(output_block(trial, target, block), -np.inf), full(-np.inf)
    if has_changed(trial, target):
        for index in range(len(trial.outputs) - 1):
            best = higher(output_block(trial, unsigned(index + (index >= target)), block), best)
    else:
        for index in range(count_changed(trial)):
            best = higher(output_block(trial, trial.changed[index], block), best)
    wrong = to_mask(best > own)
    if to_mask(best == own):  # the last of equals wins
        for rival in range(target + 1, len(trial.outputs)):
            later = higher(output_block(trial, rival, block), -np.inf)
            wrong = np.uint32(wrong | to_mask(own <= later))
    return wrong


class Ballot(NamedTuple):
    groups: Groups
    yields: np.ndarray  # YIELD [route, block]
    mistakes: Mistakes  # the parents'
    wrong: np.ndarray  # [offspring, group]: a mask of the rows that it gets wrong
    added: np.ndarray  # by block: what it added to the known error of the offspring on trial

    def focus(self, slot: int, index: int) -> "Ballot":
        mistakes, wrong = mistakes_in(self.mistakes, slot), self.wrong[unsigned(index)]
        return Ballot(self.groups, self.yields, mistakes, wrong, self.added)

    def known_error(self, trial: Trial) -> int:
        return settle(self.mistakes, trial) if len(trial.outputs) > 1 else 0

    def choose_route(self, trial: Trial) -> int:
        return route_number(trial)

    def add_tile(self, trial: Trial, tile: np.ndarray, error: int) -> int:
        groups, mistakes = self.groups, self.mistakes
        for block in tile:
            group, before = groups.first[block], error
            while True:
                target, settled = groups.target[group], mistakes.settled[mistakes.entry[group]]
                if len(trial.outputs) == 1:
                    wrong = to_mask(output_block(trial, 0, block) > 0) ^ (ALL_LANES * target)
                else:
                    wrong = _outvoted(trial, target, block)
                wrong = self.wrong[group] = (wrong & groups.filled[group]) | settled
                error += count_bits(wrong ^ settled) * groups.weight[group]
                group = np.uint32(group + 1)
                if group == groups.first[unsigned(block + 1)]:
                    break
            self.added[block] = error - before
        return error

    def note_loser(self, trial: Trial, blocks: np.ndarray, added: int) -> None:
        yields, cost = (
            self.yields[unsigned(route_number(trial))],
            np.float32(len(trial.steps) + SCORING),
        )
        scale = cost / np.float32(added)
        for block in blocks:
            yields[block].worth += self.added[block] * scale
            yields[block].visits += cost

    def keep(self, trial: Trial) -> None:
        keep_mistakes(self.mistakes, self.groups, trial, self.wrong)

    def copy_parent(self, original: int, twin: int) -> None:
        source, target = mistakes_in(self.mistakes, original), mistakes_in(self.mistakes, twin)
        copy(source.wrong, target.wrong)
        copy(source.entry, target.entry)
        copy(source.n_entries, target.n_entries)
        copy(source.beaten, target.beaten)
        copy(source.target, target.target)
        copy(source.weight, target.weight)


class Votes(Objective):
    """The score is accuracy; with `balanced`, every class weighs the same rather than every row."""

    adapts = True

    def __init__(self, targets: np.ndarray, n_outputs: int, balanced: bool) -> None:
        order = self._order = RowOrder(targets, n_outputs, balanced)
        self.n_outputs, self.n_lanes = n_outputs, len(order.lanes)
        self._planner = RoutePlanner(order.block_places, order.block_weights, n_outputs)
        self.tolerance = len(targets)  # each row's weight is rounded

    def arrange(self, inputs: np.ndarray) -> np.ndarray:
        return inputs.take(self._order.lanes, axis=1)

    def new_state(self, parents: int, offspring: int) -> Ballot:
        groups = self._order.groups
        mistakes = empty_mistakes(parents, self.n_outputs, len(groups.target))
        wrong = np.zeros((offspring, len(groups.target)), MASK)
        added = np.zeros(self.n_blocks, np.float32)
        return Ballot(groups, self._planner.yields, mistakes, wrong, added)

    def goal(self, solved_error: float) -> int:
        return int(Fraction(str(min(solved_error, 1))) * WHOLE) - self._order.unavoidable_error

    def score(self, errors: np.ndarray) -> np.ndarray:
        return 1 - (errors + self._order.unavoidable_error) / WHOLE

    def routes(self) -> np.ndarray:
        return self._planner.routes

    def review(self) -> None:
        self._planner.review()

    def adapt(self, state: Ballot, slot: int, outputs: np.ndarray) -> None:
        self._planner.expect(self._order.adapt(outputs, state.mistakes.wrong[slot]))
