"""Turn a mutation into the steps that it makes necessary.

The cone is every active node that the mutation altered, their dependants, and the inactive nodes
that they wake. Everything else keeps the parent's column.
"""

import numpy as np

from ..compiler.jit import either, inline, unsigned
from ..compiler.lanes import count_bits
from .cache import ABSENT, ColumnCache, alters, take_column
from .genome import FUNCTION, POSITION, Genome, sources
from .offspring import Offspring
from .operators.mutation import reveal

WORD = 64  # bits


@inline
def mark_altered(genome: Genome, cache: ColumnCache, child: Offspring) -> int:
    """Mark the active positions that now compute something else; return the first one's place.

    The genome is the child's here, and its list of changes holds the parent's genes.
    """
    first, count = cache.n_active[0], 0
    for index in range(child.tally[0].changes):
        position, altered = (
            child.changes[index, POSITION],
            alters(genome, cache, child.changes[index]),
        )
        cache.scratch.listed[position], cache.scratch.stale[position] = False, altered
        if altered:
            first, count = min(first, cache.place[position]), count + 1
    child.tally[0].altered = count
    return first


@inline
def _list_dependants(genome: Genome, cache: ColumnCache, first: int) -> int:
    count, stale, pending = 0, cache.scratch.stale, cache.scratch.pending
    # The marks gather in a word, since loads may have to wait for a store whose place is unknown.
    for start in range(first, cache.n_active[0], WORD):
        marks, bit = unsigned(0), unsigned(1)
        for place in range(start, min(start + WORD, cache.n_active[0])):
            wiring = cache.active[unsigned(place)]
            position = wiring.position
            depends = stale[position] = stale[position] | stale[wiring.left] | stale[wiring.right]
            marks, bit = marks | (bit * unsigned(depends)), bit + bit
        while marks:
            lower = marks - unsigned(1)
            place = start + count_bits(lower & ~marks)
            pending[unsigned(count)] = cache.active[unsigned(place)].position
            marks, count = marks & lower, count + 1
    if genome.dag:  # the parent's order may not suit the child
        count = 0
        for position in cache.scratch.order:
            pending[count] = position
            count += stale[position]
    return count


@inline
def plan_steps(
    genome: Genome, cache: ColumnCache, child: Offspring, first: int, stream: np.ndarray
) -> None:
    """Fill the child's steps and outputs, from the marks at place `first` and after."""
    column, path, columns = cache.column, cache.scratch.path, cache.columns
    for output in range(len(child.outputs)):
        child.outputs[output] = column[unsigned(genome.first_output + output)]
    known, count = cache.n_active[0], 0
    for index in range(_list_dependants(genome, cache, first)):
        position, depth = cache.scratch.pending[index], 0
        cache.scratch.stale[position] = False
        while True:
            left, right = sources(genome, position)
            a, b = column[left], column[right]
            if (a == ABSENT) | (b == ABSENT):  # wake that source first
                path[unsigned(depth)], position = position, either(a == ABSENT, left, right)
                reveal(genome, position, known, child, stream)
                known, depth = known + 1, depth + 1
                continue
            if position >= genome.first_output:
                child.outputs[position - genome.first_output] = a
                break
            step, replaced = child.steps[unsigned(count)], child.replaced[unsigned(count)]
            step.function, step.a, step.b = genome.genes[position, FUNCTION], a, b
            replaced.position, replaced.column = position, column[position]
            step.result = column[position] = take_column(columns)
            count += 1
            if depth == 0:
                break
            depth -= 1
            position = path[unsigned(depth)]
    child.tally[0].steps, child.tally[0].woken = count, known - cache.n_active[0]
    # The walk borrowed `column` for the child; it goes back to describing the parent.
    for index in range(count):
        column[unsigned(child.replaced[index].position)] = child.replaced[index].column
