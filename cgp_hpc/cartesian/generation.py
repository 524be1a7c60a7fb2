"""The compiled (mu + lambda) loop."""

from typing import NamedTuple

import numpy as np

from ..compiler.jit import inline, kernel, splice
from ..compiler.rng import below
from ..objectives.mistakes import compare_outputs
from ..objectives.rows import WHOLE
from ..objectives.scoring import count_errors
from .cache import discard, out_of_room
from .cone import mark_altered, plan_steps
from .genome import exchange
from .offspring import Offspring, member
from .operators.mutation import Mutation, mutate
from .operators.reorder import Shuffle, reorder
from .parents import Parent, adopt, in_slot, replace_with_twin

NO_ROOM = -1  # in place of an error: the cache must grow
UPKEEP = 30  # making an offspring takes about as long as this many node-blocks
PARENT = -1  # in place of an offspring's index
# `slot` is a parent's own, and for an offspring its parent's.
ENTRANT = np.dtype([(field, np.int64) for field in ("error", "slot", "offspring")])
PROGRESS = np.dtype([(field, np.int64) for field in ("generation", "improvements")])
IMPROVEMENT = np.dtype([("generation", np.int64), ("error", np.int64)])


class Rules(NamedTuple):
    generations: int
    solved_error: int
    tolerance: int  # errors this close are equal: rounded weights must not break exact ties
    neutral: bool  # whether an offspring replaces a parent that is just as good
    mutation: Mutation
    shuffle: Shuffle


class History(NamedTuple):
    standing: np.ndarray  # ENTRANT: the parents, best first
    survivors: np.ndarray  # ENTRANT: the best of the latest generation's parents and offspring
    claimed: np.ndarray  # by slot: scratch
    progress: np.ndarray  # PROGRESS
    improvements: np.ndarray  # IMPROVEMENT


@inline
def _error_to_beat(entrants: np.ndarray, place: int, rules: Rules) -> int:
    """The most that an offspring may err and still go ahead of this entrant.

    Offspring are independent and alike, so the first of equals is a fair pick. Later ones must
    then be strictly better, and are dropped sooner.
    """
    if rules.neutral and entrants[place].offspring == PARENT:
        return entrants[place].error + rules.tolerance
    return entrants[place].error - rules.tolerance - 1


@splice
def _try_offspring(parent: Parent, child: Offspring, rules: Rules, error: int, limit: int) -> int:
    """Breed from a parent that has this error. Return the child's, or more than `limit`."""
    genome, cache, verdicts, rows, bench = parent
    mutate(genome, cache, child, rules.mutation)
    plan_steps(genome, cache, child, mark_altered(genome, cache, child), rules.mutation.stream)
    exchange(genome, child.changes[: child.tally[0].changes])
    if out_of_room(cache.columns):
        return NO_ROOM
    if not compare_outputs(verdicts, cache, child):
        return error
    return count_errors(cache.columns.values, verdicts, rows, child, bench, limit)


@splice
def _find_survivors(parents: Parent, brood: Offspring, rules: Rules, history: History) -> bool:
    """False if the cache ran out of room."""
    standing, survivors, last = history.standing, history.survivors, len(history.standing) - 1
    for place in range(len(standing)):
        survivors[place] = standing[place]
    for index in range(len(brood.tally)):
        mother = standing[below(rules.mutation.stream, len(standing)) if last else 0]
        child, limit = member(brood, index), _error_to_beat(survivors, last, rules)
        child.tally[0].parent = mother.slot
        error = _try_offspring(in_slot(parents, mother.slot), child, rules, mother.error, limit)
        if error == NO_ROOM:
            return False
        loser = index
        if error <= limit:
            loser, place = survivors[last].offspring, last
            while place and error <= _error_to_beat(survivors, place - 1, rules):
                survivors[place] = survivors[place - 1]
                place -= 1
            entrant = survivors[place]
            entrant.error, entrant.slot, entrant.offspring = error, mother.slot, index
        if loser != PARENT:
            discard(parents.cache.columns, member(brood, loser))
    return True


@splice
def _assign_slots(parents: Parent, history: History) -> None:
    """An offspring takes its own parent's slot if that is free, or else a dead parent's."""
    standing, survivors, claimed = history[:3]
    for place in range(len(standing)):
        claimed[place] = -1
    for place in range(len(standing)):
        standing[place] = survivors[place]
        standing[place].offspring = PARENT
        if survivors[place].offspring == PARENT or claimed[survivors[place].slot] < 0:
            claimed[survivors[place].slot] = place
    vacant = 0
    for place in range(len(standing)):
        if claimed[survivors[place].slot] != place:
            while claimed[vacant] >= 0:
                vacant += 1
            replace_with_twin(in_slot(parents, survivors[place].slot), in_slot(parents, vacant))
            standing[place].slot, claimed[vacant] = vacant, place


@splice
def _succeed(parents: Parent, brood: Offspring, rules: Rules, history: History) -> None:
    if len(history.standing) > 1:
        _assign_slots(parents, history)
    history.standing[0].error = history.survivors[0].error
    for place in range(len(history.standing)):
        parent = in_slot(parents, history.standing[place].slot)
        if history.survivors[place].offspring != PARENT:
            adopt(parent, member(brood, history.survivors[place].offspring), rules.mutation.stream)
        if len(rules.shuffle.genes):
            reorder(parent.genome, parent.cache, rules.shuffle, rules.mutation.stream)


@kernel
def evolve(parents: Parent, brood: Offspring, rules: Rules, history: History, effort: int) -> bool:
    """Run until the search ends, `improvements` is full, or about `effort` node-blocks are spent.

    The last generation's survivors are named but not adopted, so that all of it can be read.
    False means that a generation was abandoned, to be repeated with a larger cache.
    """
    now, work, stream = history.progress[0], parents.bench.work[0], rules.mutation.stream
    effort += work.node_blocks + work.blocks
    while work.node_blocks + work.blocks < effort and now.improvements < len(history.improvements):
        stream_before = stream[0]
        if not _find_survivors(parents, brood, rules, history):
            stream[0] = stream_before
            return False
        effort -= len(brood.tally) * (UPKEEP + brood.tally[0, 0].changes) + len(rules.shuffle.genes)
        now.generation += 1
        error = history.survivors[0].error
        if error < history.standing[0].error - rules.tolerance:
            improvement = history.improvements[now.improvements]
            improvement.generation, improvement.error = now.generation, error
            now.improvements += 1
        if now.generation >= rules.generations or error <= rules.solved_error:
            break
        _succeed(parents, brood, rules, history)
    return True


@kernel
def fill_cache(parents: Parent, slot: int, brood: Offspring, stream: np.ndarray) -> int:
    """Evaluate a parent whose cache is empty, as an offspring that changes every output.

    Return its error, or NO_ROOM.
    """
    parent, child = in_slot(parents, slot), member(brood, 0)
    genome, cache, verdicts, rows, bench = parent
    child.tally[0].changes = child.tally[0].gaps = 0
    for output in range(genome.first_output, len(genome.genes)):
        cache.marked[output] = True
    plan_steps(genome, cache, child, 0, stream)
    if out_of_room(cache.columns):
        return NO_ROOM
    compare_outputs(verdicts, cache, child)
    error = count_errors(cache.columns.values, verdicts, rows, child, bench, WHOLE)
    adopt(parent, child, stream)
    return error
