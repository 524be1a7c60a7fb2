"""The compiled (mu + lambda) loop."""

from typing import Any, NamedTuple

import numpy as np

from ..compiler.jit import inline, kernel, splice
from ..compiler.linking import call, reference
from ..compiler.rng import below
from ..objectives.objective import MOST_ERROR, focus
from ..objectives.scoring import measure
from ..objectives.trial import count_changed
from .cache import cache_in, discard, out_of_room
from .cone import mark_altered, plan_steps
from .genome import exchange, genome_in
from .offspring import Offspring, member
from .operators.linked import NONE, Operators, Stock
from .operators.mutation import Mutation
from .operators.reorder import Shuffle
from .parents import Parents, adopt, replace_with_twin, trial_of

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
    tolerance: int  # errors this close are equal
    neutral: bool  # whether an offspring replaces a parent that is just as good
    mutation: Mutation
    shuffle: Shuffle
    operators: Operators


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
def _try_offspring(
    parents: Parents, mother: Any, child: Offspring, index: int, limit: int, stream: np.ndarray
) -> int:
    """Undo the mutation in the mother's genome. Return the child's error, or more than `limit`."""
    genome, cache = genome_in(parents.genomes, mother.slot), cache_in(parents.caches, mother.slot)
    plan_steps(genome, cache, child, mark_altered(genome, cache, child), stream)
    exchange(genome, child.changes[: child.tally[0].changes])
    if out_of_room(cache.columns):
        return NO_ROOM
    trial = trial_of(cache, child, parents.bench)
    if not count_changed(trial):
        return mother.error
    return measure(focus(parents.state, mother.slot, index), trial, parents.bench, limit)


@splice
def _find_survivors(
    parents: Parents, brood: Offspring, rules: Rules, history: History, stock: Any
) -> bool:
    """False if the cache ran out of room."""
    standing, survivors, last = history.standing, history.survivors, len(history.standing) - 1
    for place in range(len(standing)):
        survivors[place] = standing[place]
    for index in range(len(brood.tally)):
        mother = standing[below(rules.mutation.stream, len(standing)) if last else 0]
        child, limit = member(brood, index), _error_to_beat(survivors, last, rules)
        child.tally[0].parent = mother.slot
        call(rules.operators.mutate, (stock, mother.slot, index))
        error = _try_offspring(parents, mother, child, index, limit, rules.mutation.stream)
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
            discard(parents.caches.columns, member(brood, loser))
    return True


@splice
def _assign_slots(parents: Parents, history: History) -> None:
    """An offspring takes its own parent's slot if that is free, or else a dead parent's."""
    standing, survivors, claimed = history.standing, history.survivors, history.claimed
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
            replace_with_twin(parents, survivors[place].slot, vacant)
            standing[place].slot, claimed[vacant] = vacant, place


@splice
def _succeed(
    parents: Parents, brood: Offspring, rules: Rules, history: History, stock: Any
) -> None:
    if len(history.standing) > 1:
        _assign_slots(parents, history)
    history.standing[0].error = history.survivors[0].error
    for place in range(len(history.standing)):
        slot, index = history.standing[place].slot, history.survivors[place].offspring
        if index != PARENT:
            adopt(parents, slot, member(brood, index), index, rules.mutation.stream)
        if rules.operators.reorder != NONE:
            call(rules.operators.reorder, (stock, slot))


@kernel
def evolve(parents: Parents, brood: Offspring, rules: Rules, history: History, effort: int) -> bool:
    """Run until the search ends, `improvements` is full, or about `effort` node-blocks are spent.

    The last generation's survivors are named but not adopted, so that all of it can be read.
    False means that a generation was abandoned, to be repeated with a larger cache.
    """
    now, work, stream = history.progress[0], parents.bench.work[0], rules.mutation.stream
    stock = reference(Stock(parents.genomes, parents.caches, brood, rules.mutation, rules.shuffle))
    effort += work.node_blocks + work.blocks
    while work.node_blocks + work.blocks < effort and now.improvements < len(history.improvements):
        stream_before = stream[0]
        if not _find_survivors(parents, brood, rules, history, stock):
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
        _succeed(parents, brood, rules, history, stock)
    return True


@kernel
def fill_cache(parents: Parents, slot: int, brood: Offspring, stream: np.ndarray) -> int:
    """Evaluate a parent whose cache is empty, as an offspring that changes every output.

    Return its error, or NO_ROOM.
    """
    genome, cache = genome_in(parents.genomes, slot), cache_in(parents.caches, slot)
    child = member(brood, 0)
    child.tally[0].changes = child.tally[0].gaps = 0
    for output in range(genome.first_output, len(genome.genes)):
        cache.scratch.stale[output] = True
    plan_steps(genome, cache, child, 0, stream)
    if out_of_room(cache.columns):
        return NO_ROOM
    trial = trial_of(cache, child, parents.bench)
    error = measure(focus(parents.state, slot, 0), trial, parents.bench, MOST_ERROR)
    adopt(parents, slot, child, 0, stream)
    return error
