"""Turn a mutation into the steps that it makes necessary.

The cone is every active node that the mutation altered, their dependants, and the inactive nodes
that they wake. Everything else keeps the parent's column.
"""

import numpy as np

from ..compiler.jit import inline
from .cache import ABSENT, ColumnCache, alters, take_column
from .genome import FUNCTION, POSITION, Genome, sources
from .offspring import Offspring
from .operators.mutation import reveal


@inline
def mark_altered(genome: Genome, cache: ColumnCache, child: Offspring) -> int:
    """Mark the active positions that now compute something else; return the first one's place.

    The genome is the child's here, and its list of changes holds the parent's genes.
    """
    first = cache.n_active[0]
    for index in range(child.tally[0].changes):
        position, altered = (
            child.changes[index, POSITION],
            alters(genome, cache, child.changes[index]),
        )
        cache.scratch.listed[position], cache.scratch.stale[position] = False, altered
        if altered:
            first = min(first, cache.place[position])
    return first


@inline
def _list_dependants(genome: Genome, cache: ColumnCache, first: int) -> int:
    count, stale = 0, cache.scratch.stale
    for place in range(first, cache.n_active[0]):
        wiring = cache.active[place]
        depends = stale[wiring.position] | stale[wiring.left] | stale[wiring.right]
        stale[wiring.position] = depends
        cache.scratch.pending[count] = wiring.position
        count += depends
    if genome.dag:  # the parent's order may not suit the child
        count = 0
        for position in cache.scratch.order:
            cache.scratch.pending[count] = position
            count += stale[position]
    return count


@inline
def _add_step(genome: Genome, cache: ColumnCache, child: Offspring, node: int) -> None:
    left, right = sources(genome, node)
    step, replaced = child.steps[child.tally[0].steps], child.replaced[child.tally[0].steps]
    child.tally[0].steps += 1
    step.function = genome.genes[node, FUNCTION]
    step.a, step.b = cache.column[left], cache.column[right]
    replaced.position, replaced.column = node, cache.column[node]
    step.result = cache.column[node] = take_column(cache.columns)


@inline
def plan_steps(
    genome: Genome, cache: ColumnCache, child: Offspring, first: int, stream: np.ndarray
) -> None:
    """Fill the child's steps and outputs, from the marks at place `first` and after."""
    child.tally[0].steps = 0
    for output in range(len(child.outputs)):
        child.outputs[output] = cache.column[genome.first_output + output]
    known, path = cache.n_active[0], cache.scratch.path
    for index in range(_list_dependants(genome, cache, first)):
        path[0] = cache.scratch.pending[index]
        cache.scratch.stale[path[0]] = False
        depth = 0
        while depth >= 0:
            position = path[depth]
            left, right = sources(genome, position)
            source = left if cache.column[left] == ABSENT else right
            if cache.column[source] == ABSENT:
                reveal(genome, source, known, child, stream)
                known += 1
                depth += 1
                path[depth] = source
                continue
            depth -= 1
            if position < genome.first_output:
                _add_step(genome, cache, child, position)
            else:
                child.outputs[position - genome.first_output] = cache.column[source]
    # The walk borrowed `column` for the child; it goes back to describing the parent.
    for index in range(child.tally[0].steps):
        cache.column[child.replaced[index].position] = child.replaced[index].column
