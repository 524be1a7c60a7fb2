"""The compiled (1 + lambda) loop."""

from typing import NamedTuple

import numpy as np

from ..primitives.jit import inline, kernel
from .cache import ColumnCache, discard, keep_columns, out_of_room, prune
from .cone import mark_altered, plan_steps
from .genome import Genome, apply_changes, exchange
from .mutation import SINGLE, Mutation, drift, mutate
from .offspring import Offspring, member
from .rows import WHOLE, Rows
from .scoring import Bench, count_errors
from .verdicts import Verdicts, compare_outputs, keep_verdicts

NOBODY, NO_ROOM = -1, -2  # in place of an offspring's index
UPKEEP = 30  # making an offspring takes about as long as this many node-blocks
PROGRESS = np.dtype(
    [(field, np.int64) for field in ("generation", "error", "winner", "improvements")]
)
IMPROVEMENT = np.dtype([("generation", np.int64), ("error", np.int64)])


class Parent(NamedTuple):
    genome: Genome
    cache: ColumnCache
    verdicts: Verdicts
    rows: Rows
    bench: Bench


class Goal(NamedTuple):
    generations: int
    error: int
    tolerance: int  # errors this close are equal: rounded weights must not break exact ties


@inline
def _adopt(parent: Parent, child: Offspring, stream: np.ndarray) -> None:
    genome, cache, verdicts, rows, _ = parent
    apply_changes(genome, child.changes[: child.tally[0].changes])
    if compare_outputs(verdicts, cache, child):
        keep_verdicts(cache.values, verdicts, rows, child)
        keep_columns(genome, cache, child)
        drift(genome, cache, child.tally[0].gaps, stream)
        prune(genome, cache)
    else:
        drift(genome, cache, child.tally[0].gaps, stream)


@inline
def _best_offspring(
    parent: Parent, brood: Offspring, mutation: Mutation, error: int, tolerance: int
) -> int:
    """The best offspring that is at least as good as the parent.

    Offspring are independent and alike, so the first of equals is a fair pick. Later ones must
    then be strictly better, and are dropped sooner.
    """
    genome, cache, verdicts, rows, bench = parent
    best, limit = NOBODY, error + tolerance
    for index in range(len(brood.tally)):
        child = member(brood, index)
        mutate(genome, cache, child, mutation)
        plan_steps(genome, cache, child, mark_altered(genome, cache, child), mutation.stream)
        exchange(genome, child.changes[: child.tally[0].changes])
        if out_of_room(cache):
            return NO_ROOM
        child.tally[0].error = error
        if compare_outputs(verdicts, cache, child):
            child.tally[0].error = count_errors(cache.values, verdicts, rows, child, bench, limit)
        loser = index
        if child.tally[0].error <= limit:
            best, loser, limit = index, best, child.tally[0].error - tolerance - 1
        if loser != NOBODY:
            discard(cache, member(brood, loser))
    return best


@kernel
def evolve(
    parent: Parent,
    brood: Offspring,
    mutation: Mutation,
    goal: Goal,
    progress: np.ndarray,
    improvements: np.ndarray,
    effort: int,
) -> None:
    """Run until the goal is met, `improvements` is full, or about `effort` node-blocks are spent.

    The last generation's winner is named but not adopted, so that the whole generation can be
    read. NO_ROOM means that a generation was abandoned, to be repeated with a larger cache.
    """
    now, work = progress[0], parent.bench.work[0]
    effort += work.node_blocks + work.blocks
    upkeep = len(brood.tally) * (UPKEEP + mutation.hits * (mutation.operator != SINGLE))
    while work.node_blocks + work.blocks < effort and now.improvements < len(improvements):
        stream_before = mutation.stream[0]
        now.winner = _best_offspring(parent, brood, mutation, now.error, goal.tolerance)
        if now.winner == NO_ROOM:
            mutation.stream[0] = stream_before
            return
        effort -= upkeep
        now.generation += 1
        if now.winner != NOBODY:
            error = brood.tally[now.winner, 0].error
            if error < now.error - goal.tolerance:
                improvements[now.improvements].generation = now.generation
                improvements[now.improvements].error = error
                now.improvements += 1
            now.error = error
        if now.generation >= goal.generations or now.error <= goal.error:
            return
        if now.winner != NOBODY:
            _adopt(parent, member(brood, now.winner), mutation.stream)


@kernel
def fill_cache(parent: Parent, brood: Offspring, stream: np.ndarray) -> int:
    """Evaluate a parent whose cache is empty, as an offspring that changes every output.

    Return its error, or NO_ROOM.
    """
    genome, cache, verdicts, rows, bench = parent
    child = member(brood, 0)
    child.tally[0].changes = child.tally[0].gaps = 0
    for output in range(genome.first_output, len(genome.genes)):
        cache.marked[output] = True
    plan_steps(genome, cache, child, 0, stream)
    if out_of_room(cache):
        return NO_ROOM
    compare_outputs(verdicts, cache, child)
    error = count_errors(cache.values, verdicts, rows, child, bench, WHOLE)
    _adopt(parent, child, stream)
    return error
