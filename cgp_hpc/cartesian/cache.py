"""The parent's value at every active position, on every training row."""

from typing import NamedTuple

import numpy as np

from ..primitives.jit import inline
from ..primitives.lanes import WIDTH, aligned_blocks
from .genome import Genome, sources
from .offspring import Offspring

ABSENT = -1
TALLY = np.dtype([("active", np.int64), ("spare", np.int64)])
WIRING = np.dtype([("position", np.uint32), ("left", np.uint32), ("right", np.uint32)])


class ColumnCache(NamedTuple):
    """A column is named by its first block in `values`.

    Offspring compute into spare columns, and the winner's become the parent's with no copy.
    """

    values: np.ndarray  # float32 [block, lane]
    column: np.ndarray  # by position; ABSENT if inactive. An output shares its source's
    active: np.ndarray  # WIRING of the active nodes and the outputs, ascending
    place: np.ndarray  # by position: its index in `active`
    spare: np.ndarray  # a stack of free columns; the one used last is warmest
    unallocated: int  # this many, at the bottom of the stack, lie beyond the end of `values`
    tally: np.ndarray  # TALLY: how much of `active` and `spare` is in use
    marked: np.ndarray  # by position: scratch, all False between uses
    pending: np.ndarray  # scratch: marked positions, in order
    path: np.ndarray  # scratch: the stack of a walk towards the inputs


def most_columns(genome: Genome) -> int:
    """The parent, the best offspring and the one on trial each hold at most one column a node."""
    return 3 * (genome.first_output - genome.n_inputs)


def empty_cache(genome: Genome, n_blocks: int, room: int) -> ColumnCache:
    """Room for the inputs and `room` more columns. Only the outputs are listed as active."""
    size, n_inputs = len(genome.genes), genome.n_inputs
    stride = n_blocks | 1  # an odd stride spreads a tile's columns over the CPU's cache sets
    spare = np.arange(n_inputs + most_columns(genome) - 1, n_inputs - 1, -1) * stride
    column = np.full(size, ABSENT)
    column[:n_inputs] = np.arange(n_inputs) * stride
    outputs = np.arange(genome.first_output, size)
    active = np.zeros(size, WIRING)
    active["position"][: len(outputs)] = outputs
    return ColumnCache(
        values=aligned_blocks((n_inputs + room) * stride),
        column=column,
        active=active,
        place=np.zeros(size, np.uint32),
        spare=spare,
        unallocated=len(spare) - room,
        tally=np.array([(len(outputs), len(spare))], TALLY),
        marked=np.zeros(size, np.bool_),
        pending=np.empty(size, np.uint32),
        path=np.empty(size, np.uint32),
    )


def input_columns(cache: ColumnCache, n_inputs: int, n_blocks: int) -> np.ndarray:
    """A writable view, [input, row]."""
    stride = n_blocks | 1
    return cache.values[: n_inputs * stride].reshape(n_inputs, -1)[:, : n_blocks * WIDTH]


def output_columns(cache: ColumnCache, n_outputs: int, n_blocks: int) -> np.ndarray:
    """A copy, [output, row]."""
    blocks = cache.column[-n_outputs:, None] + np.arange(n_blocks)
    return cache.values[blocks].reshape(n_outputs, -1)


@inline
def take_column(cache: ColumnCache) -> int:
    cache.tally[0].spare -= 1
    return cache.spare[cache.tally[0].spare]


@inline
def out_of_room(cache: ColumnCache) -> bool:
    return cache.tally[0].spare < cache.unallocated


@inline
def _free_column(cache: ColumnCache, column: int) -> None:
    cache.spare[cache.tally[0].spare] = column
    cache.tally[0].spare += 1


@inline
def discard(cache: ColumnCache, child: Offspring) -> None:
    for index in range(child.tally[0].steps - 1, -1, -1):
        _free_column(cache, child.steps[index].result)


@inline
def _activate(cache: ColumnCache, position: int) -> None:
    place = cache.tally[0].active
    while place and cache.active[place - 1].position > position:
        cache.active[place].position = cache.active[place - 1].position
        place -= 1
    cache.active[place].position = position
    cache.tally[0].active += 1


@inline
def keep_columns(genome: Genome, cache: ColumnCache, child: Offspring) -> None:
    """Make the child's columns the parent's. `prune` must follow."""
    for index in range(child.tally[0].steps):
        replaced = child.replaced[index]
        cache.column[replaced.position] = child.steps[index].result
        if replaced.column == ABSENT:
            _activate(cache, replaced.position)
        else:
            _free_column(cache, replaced.column)
    for output in range(len(child.outputs)):
        cache.column[genome.first_output + output] = child.outputs[output]


@inline
def prune(genome: Genome, cache: ColumnCache) -> None:
    """Free the nodes that no longer lead to an output, and refresh the wiring of the rest."""
    listed = cache.tally[0].active
    for place in range(listed - 1, -1, -1):
        position = cache.active[place].position
        if cache.marked[position] | (position >= genome.first_output):
            left, right = sources(genome, position)
            cache.active[place].left, cache.active[place].right = left, right
            cache.marked[left] = left >= genome.n_inputs
            cache.marked[right] = right >= genome.n_inputs
            cache.marked[position] = False
        else:
            _free_column(cache, cache.column[position])
            cache.column[position] = ABSENT
    kept = 0
    for place in range(listed):
        position = cache.active[place].position
        cache.active[kept] = cache.active[place]
        cache.place[position] = kept
        kept += cache.column[position] != ABSENT
    cache.tally[0].active = kept
