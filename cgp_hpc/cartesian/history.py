"""Who survives a generation, what the search has reached, and when it ends."""

from typing import NamedTuple

import numpy as np

from ..compiler.jit import inline
from .operators.linked import Operators
from .operators.mutation import Mutation
from .operators.reorder import Shuffle

PARENT = -1  # in place of an offspring's index
# `slot` says where its genes are, or for an offspring that is a list of changes, its parent's.
ENTRANT = np.dtype([(field, np.int64) for field in ("error", "slot", "offspring")])
PROGRESS = np.dtype([(field, np.int64) for field in ("generation", "evaluations", "improvements")])
IMPROVEMENT = np.dtype([(field, np.int64) for field in ("generation", "evaluations", "error")])


class Rules(NamedTuple):
    generations: int
    last_start: int  # with more evaluations than this, another generation might pass the budget
    solved_error: int
    tolerance: int  # errors this close are equal
    neutral: bool  # whether an offspring goes ahead of a parent that is just as good
    mutation: Mutation
    shuffle: Shuffle
    operators: Operators


class History(NamedTuple):
    standing: np.ndarray  # ENTRANT: the parents, best first
    survivors: np.ndarray  # ENTRANT: the best of the latest generation's parents and offspring
    claimed: np.ndarray  # by slot: scratch
    progress: np.ndarray  # PROGRESS
    improvements: np.ndarray  # IMPROVEMENT


def new_history(errors: np.ndarray, evaluations: int) -> History:
    """The parents have these errors, by slot, best first."""
    standing = np.array([(error, slot, PARENT) for slot, error in enumerate(errors)], ENTRANT)
    improvements = np.zeros(256, IMPROVEMENT)
    improvements[0] = 0, evaluations, errors[0]
    progress = np.array([(0, evaluations, 1)], PROGRESS)
    return History(standing, standing.copy(), np.zeros(len(errors), int), progress, improvements)


@inline
def error_to_beat(entrants: np.ndarray, place: int, rules: Rules) -> int:
    """The most that an offspring may err and still go ahead of this entrant.

    Offspring are independent and alike, so the first of equals is a fair pick. Later ones must
    then be strictly better, and are dropped sooner.
    """
    if rules.neutral and entrants[place].offspring == PARENT:
        return entrants[place].error + rules.tolerance
    return entrants[place].error - rules.tolerance - 1


@inline
def admit(survivors: np.ndarray, error: int, slot: int, index: int, rules: Rules) -> None:
    """Rank an offspring that has beaten the last survivor, who drops out."""
    place = len(survivors) - 1
    while place and error <= error_to_beat(survivors, place - 1, rules):
        survivors[place] = survivors[place - 1]
        place -= 1
    entrant = survivors[place]
    entrant.error, entrant.slot, entrant.offspring = error, slot, index


def is_over(history: History, rules: Rules) -> bool:
    now = history.progress[0]
    spent = now["generation"] >= rules.generations or now["evaluations"] > rules.last_start
    return spent or history.survivors[0]["error"] <= rules.solved_error


_is_over = inline(is_over)


@inline
def close_generation(history: History, rules: Rules, evaluations: int) -> bool:
    """Return whether it was the last."""
    now, error = history.progress[0], history.survivors[0].error
    now.generation += 1
    now.evaluations += evaluations
    if error < history.standing[0].error - rules.tolerance:
        found = history.improvements[now.improvements]
        found.generation, found.evaluations, found.error = now.generation, now.evaluations, error
        now.improvements += 1
    return _is_over(history, rules)
