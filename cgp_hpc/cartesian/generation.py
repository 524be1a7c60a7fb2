"""The compiled (mu + lambda) loop."""

from typing import Any

import numpy as np

from ..compiler.jit import copy, rolled_kernel, splice
from ..compiler.linking import call, reference
from ..compiler.rng import below
from ..objectives.objective import focus
from ..objectives.scoring import measure
from ..objectives.trial import count_changed
from .cache import cache_in, discard, out_of_room
from .cone import mark_altered, plan_steps
from .genome import exchange, genome_in
from .history import PARENT, History, Rules, admit, close_generation, error_to_beat
from .losers import entry_of
from .offspring import Offspring, begin, member
from .operators.linked import NONE, Stock
from .parents import Parents, adopt, replace_with_twin, trial_of

NO_ROOM = -1  # in place of an error: the cache must grow
UPKEEP = 30  # making an offspring takes about as long as this many node-blocks
SWEPT = 32  # rewiring under `dag` takes about a node-block for this many nodes of the genome


@splice
def _try_offspring(
    parents: Parents, mother: Any, child: Offspring, index: int, limit: int, rules: Rules
) -> int:
    """Undo the mutation in the mother's genome. Return the child's error, or more than `limit`."""
    genome, cache = genome_in(parents.genomes, mother.slot), cache_in(parents.caches, mother.slot)
    tally = child.tally[0]
    plan_steps(genome, cache, child, mark_altered(genome, cache, child), rules.mutation.stream)
    exchange(genome, child.changes[: tally.changes])
    if out_of_room(cache.columns):
        return NO_ROOM
    trial = trial_of(cache, child, parents.bench)
    if not count_changed(trial):
        return mother.error
    if tally.undoings:
        limit = mother.error + rules.tolerance
    entry = entry_of(parents.losers, child, trial)
    if entry.least_error <= limit:
        state = focus(parents.state, mother.slot, index)
        entry.least_error = measure(state, trial, parents.bench, limit)
    error = entry.least_error
    if tally.undoings and error > limit:
        discard(cache.columns, child)
        copy(cache.column[genome.first_output :], child.outputs)
        tally.changes, tally.steps = tally.changes + tally.undoings, 0
        return mother.error
    return error


@splice
def _find_survivors(
    parents: Parents, brood: Offspring, rules: Rules, history: History, stock: Any
) -> int:
    """Return how many evaluations that took, or NO_ROOM."""
    standing, survivors, last = history.standing, history.survivors, len(history.standing) - 1
    for place in range(len(standing)):
        survivors[place] = standing[place]
    evaluations = 0
    for index in range(len(brood.tally)):
        mother = standing[below(rules.mutation.stream, len(standing)) if last else 0]
        child, limit = member(brood, index), error_to_beat(survivors, last, rules)
        child.tally[0].parent = mother.slot
        call(rules.operators.mutate, (stock, mother.slot, index))
        error = _try_offspring(parents, mother, child, index, limit, rules)
        if error == NO_ROOM:
            return NO_ROOM
        evaluations += child.tally[0].evaluations
        loser = index
        if error <= limit:
            loser = survivors[last].offspring
            admit(survivors, error, mother.slot, index, rules)
        if loser != PARENT:
            discard(parents.caches.columns, member(brood, loser))
    return evaluations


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
            adopt(
                parents,
                slot,
                member(brood, index),
                index,
                rules.mutation.stream,
                not parents.genomes.dag,
            )
        if rules.operators.move_nodes != NONE:
            call(rules.operators.move_nodes, (stock, slot))


@rolled_kernel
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
        evaluations = _find_survivors(parents, brood, rules, history, stock)
        if evaluations == NO_ROOM:
            stream[0] = stream_before
            return False
        moved, changes = len(rules.shuffle.genes), brood.tally[0, 0].changes
        rewiring = parents.genomes.dag * changes * moved // SWEPT
        effort -= len(brood.tally) * (UPKEEP + changes + rewiring) + moved
        if close_generation(history, rules, evaluations):
            break
        _succeed(parents, brood, rules, history, stock)
    return True


@rolled_kernel
def evaluate_afresh(
    parents: Parents, slot: int, brood: Offspring, stream: np.ndarray, limit: int, caches: bool
) -> int:
    """Evaluate a parent whose cache is empty, as an offspring that changes every output.

    Return NO_ROOM, its error, or more than `limit`. The cache is filled, or else stays empty.
    """
    genome, cache = genome_in(parents.genomes, slot), cache_in(parents.caches, slot)
    child = member(brood, 0)
    begin(child)
    for output in range(genome.first_output, len(genome.genes)):
        cache.scratch.stale[output] = True
    plan_steps(genome, cache, child, 0, stream)
    if out_of_room(cache.columns):
        return NO_ROOM
    trial = trial_of(cache, child, parents.bench)
    error = measure(focus(parents.state, slot, 0), trial, parents.bench, limit)
    if caches:
        adopt(parents, slot, child, 0, stream, True)
    else:
        discard(cache.columns, child)
    return error
