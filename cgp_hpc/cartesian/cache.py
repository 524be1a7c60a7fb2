"""A parent's value at every active position, on every training row."""

from typing import NamedTuple

import numpy as np

from ..compiler.jit import inline, unsigned
from ..compiler.lanes import WIDTH, aligned_blocks
from .genome import FUNCTION, LEFT, POSITION, RIGHT, Genome, mark_active, sources
from .offspring import Offspring

ABSENT = -1
WIRING = np.dtype([("position", np.uint32), ("left", np.uint32), ("right", np.uint32)])


class Columns(NamedTuple):
    """Storage that parents and offspring share. A column is named by its first block in `values`.

    Offspring compute into spare columns, and a winner keeps them, with no copy.
    """

    values: np.ndarray  # float32 [block, lane]
    stride: int  # blocks from one column to the next
    spare: np.ndarray  # a stack of free columns; the one used last is warmest
    n_spare: np.ndarray  # its height
    unallocated: int  # this many, at the bottom of the stack, lie beyond the end of `values`
    sharers: np.ndarray  # by column number: how many parents hold it, beyond the first


class Scratch(NamedTuple):
    """The first four are by position, and all False between uses."""

    listed: np.ndarray  # it is among the offspring's changes
    stale: np.ndarray  # the offspring must compute it anew
    needed: np.ndarray  # a later active position reads it
    downstream: np.ndarray  # it depends on the node that is being rewired
    pending: np.ndarray  # the stale positions, in order
    path: np.ndarray  # the stack of a walk towards the inputs
    order: np.ndarray  # with `dag`: the offspring's positions, each after those that it names
    rank: np.ndarray  # by position: its index in `order`


class ColumnCache(NamedTuple):
    """One parent's or, with a leading axis on the first four fields, every parent's."""

    column: np.ndarray  # by position; ABSENT if inactive. An output shares its source's
    active: np.ndarray  # WIRING of the active nodes and the outputs, ascending
    n_active: np.ndarray
    place: np.ndarray  # by position: its index in `active`
    columns: Columns
    scratch: Scratch


def empty_caches(
    genome: Genome, parents: int, n_blocks: int, room: int, used: np.ndarray | None = None
) -> ColumnCache:
    """Room for the inputs and `room` more columns. Only the outputs are listed as active.

    `used` values of the right size serve again, since fresh memory is slow on its first use.
    """
    size, n_inputs = len(genome.genes), genome.n_inputs
    # The parents, as many winners, and one offspring on trial each hold at most a column a node.
    most = (2 * parents + 1) * (genome.first_output - n_inputs)
    room = min(room, most)
    stride = n_blocks | 1  # an odd stride spreads a tile's columns over the CPU's cache sets
    length = (n_inputs + room) * stride
    columns = Columns(
        values=used if used is not None and len(used) == length else aligned_blocks(length),
        stride=stride,
        spare=np.arange(n_inputs + most - 1, n_inputs - 1, -1) * stride,
        n_spare=np.array([most], np.uint32),
        unallocated=most - room,
        sharers=np.zeros(n_inputs + room, np.int32),
    )
    column = np.full((parents, size), ABSENT)
    column[:, :n_inputs] = np.arange(n_inputs) * stride
    outputs = np.arange(genome.first_output, size)
    active = np.zeros((parents, size), WIRING)
    active["position"][:, : len(outputs)] = outputs
    n_active, place = np.full((parents, 1), len(outputs)), np.zeros((parents, size), np.uint32)
    lists = np.tile(np.arange(size, dtype=np.uint32), (4, 1))
    scratch = Scratch(*np.zeros((4, size), np.bool_), *lists)
    return ColumnCache(column, active, n_active, place, columns, scratch)


def by_column(columns: Columns, n_blocks: int) -> np.ndarray:
    """A writable view, [column number, row]."""
    return columns.values.reshape(-1, columns.stride * WIDTH)[:, : n_blocks * WIDTH]


@inline
def cache_in(caches: ColumnCache, slot: int) -> ColumnCache:
    column, active, n_active, place, columns, scratch = caches
    at = unsigned(slot)
    return ColumnCache(column[at], active[at], n_active[at], place[at], columns, scratch)


@inline
def is_active(cache: ColumnCache, position: int) -> bool:
    return cache.column[unsigned(position)] != ABSENT


@inline
def alters(genome: Genome, cache: ColumnCache, old: np.ndarray) -> bool:
    """Whether a position that had these genes is active, and now computes something else."""
    if not is_active(cache, old[POSITION]):
        return False
    new = genome.genes[old[POSITION]]
    return (
        (new[FUNCTION] != old[FUNCTION])
        | (new[LEFT] != old[LEFT])
        | ((new[RIGHT] != old[RIGHT]) & (genome.arity[new[FUNCTION]] == 2))
    )


@inline
def take_column(columns: Columns) -> int:
    columns.n_spare[0] -= 1
    return columns.spare[columns.n_spare[0]]


@inline
def out_of_room(columns: Columns) -> bool:
    return columns.n_spare[0] < columns.unallocated


@inline
def _free(columns: Columns, column: int) -> None:
    columns.spare[columns.n_spare[0]] = column
    columns.n_spare[0] += 1


@inline
def release(columns: Columns, column: int) -> None:
    """One parent lets go of a column."""
    if columns.sharers[column // columns.stride]:
        columns.sharers[column // columns.stride] -= 1
    else:
        _free(columns, column)


@inline
def discard(columns: Columns, child: Offspring) -> None:
    height, count = columns.n_spare[0], child.tally[0].steps
    for index in range(count):
        columns.spare[unsigned(height + index)] = child.steps[unsigned(count - 1 - index)].result
    columns.n_spare[0] += count


@inline
def _activate(cache: ColumnCache, position: int) -> None:
    place = cache.n_active[0]
    while place and cache.active[place - 1].position > position:
        cache.active[place].position = cache.active[place - 1].position
        place -= 1
    cache.active[place].position = position
    cache.n_active[0] += 1


@inline
def keep_columns(genome: Genome, cache: ColumnCache, child: Offspring) -> None:
    """Make the child's columns the parent's. `prune` must follow."""
    for index in range(child.tally[0].steps):
        replaced = child.replaced[index]
        cache.column[replaced.position] = child.steps[index].result
        if replaced.column == ABSENT:
            _activate(cache, replaced.position)
        else:
            release(cache.columns, replaced.column)
    for output in range(len(child.outputs)):
        cache.column[genome.first_output + output] = child.outputs[output]


@inline
def prune(genome: Genome, cache: ColumnCache) -> None:
    """Free the nodes that no longer lead to an output, and refresh the wiring of the rest."""
    listed, needed = cache.n_active[0], cache.scratch.needed
    for place in range(listed - 1, -1, -1):
        position = cache.active[place].position
        if needed[position] | (position >= genome.first_output):
            left, right = sources(genome, position)
            cache.active[place].left, cache.active[place].right = left, right
            needed[left] = left >= genome.n_inputs
            needed[right] = right >= genome.n_inputs
            needed[position] = False
        else:
            release(cache.columns, cache.column[position])
            cache.column[position] = ABSENT
    kept = 0
    for place in range(listed):
        position = cache.active[place].position
        cache.active[kept] = cache.active[place]
        cache.place[position] = kept
        kept += cache.column[position] != ABSENT
    cache.n_active[0] = kept


@inline
def outline(genome: Genome, cache: ColumnCache) -> None:
    """Make a cache that has no values say which of this genome's positions are active."""
    needed, count = cache.scratch.needed, 0
    mark_active(genome, needed)
    for position in range(genome.n_inputs, len(genome.genes)):
        cache.column[position] = 0 if needed[position] else ABSENT
        cache.active[count].position = position
        count += needed[position]
    cache.n_active[0] = count
    prune(genome, cache)
