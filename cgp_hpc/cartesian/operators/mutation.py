"""The mutation operators. Each changes the genome in place and lists what it changed.

Single mutation hits random positions until it hits an active one. Nearly all the earlier hits
land on nodes that nobody reads unless the offspring wins, so they are drawn late, with the same
distribution. Call a position *known* if it is active or has been revealed. Before each hit on a
known position lies a *gap*: a run of hits on unknown nodes, which ends at the first known draw.
`single` draws the active hit, which makes one gap. `reveal` draws one node's share of the gaps
when the offspring wakes it, and each of its hits splits a gap. `drift` plays out the winner's gaps.
"""

from typing import NamedTuple

import numpy as np

from ...compiler.jit import copy, inline, signed, unsigned
from ...compiler.rng import below, borrow, uniform
from ...registry import MUTATIONS
from ..cache import ColumnCache, alters, is_active
from ..genome import FUNCTION, LEFT, N_GENES, POSITION, Genome, redraw, remember
from ..offspring import Offspring, note_change
from .dag import rewire

SLOTS = 4096


class Mutation(NamedTuple):
    rate: float
    stream: np.ndarray
    eager: bool  # every hit must be drawn at once: nodes may be out of order, or have no cache
    settings: np.ndarray  # a plug-in's own
    strides: np.ndarray  # see `strides`


@inline
def count_genes(genome: Genome) -> int:
    return (
        (genome.first_output - genome.n_inputs) * N_GENES + len(genome.genes) - genome.first_output
    )


@inline
def locate_gene(genome: Genome, index: int) -> tuple[int, int]:
    """The position of the index'th of all the genes, and which of that position's it is."""
    node = signed(unsigned(index) // unsigned(N_GENES))
    position = genome.n_inputs + node
    if position >= genome.first_output:
        return len(genome.genes) - count_genes(genome) + index, LEFT
    return position, index - node * N_GENES


@inline
def list_change(genome: Genome, cache: ColumnCache, child: Offspring, position: int) -> None:
    """Call before any change to a position."""
    if not cache.scratch.listed[unsigned(position)]:
        cache.scratch.listed[unsigned(position)] = True
        note_change(genome, position, child)


@inline
def _change(
    genome: Genome,
    cache: ColumnCache,
    child: Offspring,
    position: int,
    gene: int,
    stream: np.ndarray,
) -> None:
    list_change(genome, cache, child, position)
    if genome.dag and gene != FUNCTION and position < genome.first_output:
        lent = borrow(stream)  # handing over the caller's would keep that out of a register
        rewire(genome.genes[: genome.first_output], cache.scratch, position, gene, lent)
        stream[0] = lent[0]
    else:
        redraw(genome, position, gene, stream)


@inline
def change_gene(
    genome: Genome, cache: ColumnCache, child: Offspring, index: int, stream: np.ndarray
) -> None:
    """Redraw the index'th of all the genes, and list the change."""
    position, gene = locate_gene(genome, index)
    _change(genome, cache, child, position, gene, stream)


@inline
def _any_gene(genome: Genome, position: int, stream: np.ndarray) -> int:
    return below(stream, N_GENES) if position < genome.first_output else LEFT


@inline
def _any_position(genome: Genome, stream: np.ndarray) -> int:
    return genome.n_inputs + below(stream, len(genome.genes) - genome.n_inputs)


@inline
def _hit(genome: Genome, position: int, stream: np.ndarray) -> None:
    redraw(genome, position, _any_gene(genome, position, stream), stream)


@MUTATIONS.register("single")
def single(genome: Genome, cache: ColumnCache, child: Offspring, mutation: Mutation) -> None:
    stream = mutation.stream
    while mutation.eager:
        position = _any_position(genome, stream)
        _change(genome, cache, child, position, _any_gene(genome, position, stream), stream)
        if is_active(cache, position):
            return
    position = cache.active[below(stream, cache.n_active[0])].position
    note_change(genome, position, child)
    _hit(genome, position, stream)
    child.tally[0].gaps = 1


@inline
def reveal(genome: Genome, node: int, known: int, child: Offspring, stream: np.ndarray) -> None:
    hits = 0
    for _ in range(child.tally[0].gaps):
        while below(stream, known + 1) == 0:
            if hits == 0:
                note_change(genome, node, child)
            _hit(genome, node, stream)
            hits += 1
    child.tally[0].gaps += hits


@inline
def drift(genome: Genome, cache: ColumnCache, gaps: int, stream: np.ndarray) -> None:
    """The known positions must be exactly those that have a column."""
    own = borrow(stream)
    while gaps:
        position = _any_position(genome, own)
        if is_active(cache, position):
            gaps -= 1
        else:
            _hit(genome, position, own)
    stream[0] = own[0]


@MUTATIONS.register("single_gene")
def single_gene(genome: Genome, cache: ColumnCache, child: Offspring, mutation: Mutation) -> None:
    """Goldman and Punch's Single, which draws among genes, and needs the active one to change."""
    while True:
        position, gene = locate_gene(genome, below(mutation.stream, count_genes(genome)))
        old = genome.genes[position, gene]
        _change(genome, cache, child, position, gene, mutation.stream)
        if is_active(cache, position) and genome.genes[position, gene] != old:
            return


@MUTATIONS.register("point")
def point(genome: Genome, cache: ColumnCache, child: Offspring, mutation: Mutation) -> None:
    """A fixed share of the genes, drawn with replacement."""
    for _ in range(max(1, round(mutation.rate * count_genes(genome)))):
        index = below(mutation.stream, count_genes(genome))
        change_gene(genome, cache, child, index, mutation.stream)


def strides(rate: float) -> np.ndarray:
    """For each of SLOTS equal ranges of a uniform draw: `_next_hit`'s stride, or 0 if it varies."""
    with np.errstate(divide="ignore", invalid="ignore"):
        spared = np.log(np.arange(SLOTS + 2) / SLOTS) / np.log1p(-rate)
    most, least = np.floor(spared[:-1] * (1 + 1e-9)), np.floor(spared[1:] * (1 - 1e-9))
    return np.where((most == least) & (most < 2**16 - 1), 1 + most, 0).astype(np.uint16)


@inline
def _next_hit(index: float, log_spared: float, mutation: Mutation) -> float:
    """Genes are hit independently, so the distance from one to the next is geometric."""
    draw = uniform(mutation.stream)
    stride = mutation.strides[np.uint32(draw * SLOTS)]  # it spares nearly every logarithm
    return index + (float(stride) if stride else 1 + np.floor(np.log(draw) / log_spared))


@MUTATIONS.register("probabilistic")
@inline
def probabilistic(genome: Genome, cache: ColumnCache, child: Offspring, mutation: Mutation) -> None:
    log_spared = np.log1p(-mutation.rate)
    index = _next_hit(-1.0, log_spared, mutation)
    while index < count_genes(genome):
        change_gene(genome, cache, child, int(index), mutation.stream)
        index = _next_hit(index, log_spared, mutation)


@inline
def _any_alters(genome: Genome, cache: ColumnCache, changes: np.ndarray) -> bool:
    altered = False
    for index in range(len(changes)):
        altered |= alters(genome, cache, changes[index])
    return altered


@MUTATIONS.register("skip")
def skip(genome: Genome, cache: ColumnCache, child: Offspring, mutation: Mutation) -> None:
    """No silent offspring is ever computed. Here it is not counted either."""
    probabilistic(genome, cache, child, mutation)
    child.tally[0].evaluations = _any_alters(genome, cache, child.changes[: child.tally[0].changes])


@MUTATIONS.register("accumulate")
def accumulate(genome: Genome, cache: ColumnCache, child: Offspring, mutation: Mutation) -> None:
    """Rounds of probabilistic mutation, until one is not silent. That one may be undone."""
    n_genes, log_spared = count_genes(genome), np.log1p(-mutation.rate)
    draft, tally = child.changes[2 * len(genome.genes) :], child.tally[0]
    # The rounds lie end to end, so those that hit nothing take no time.
    index, count, after_silence = _next_hit(-1.0, log_spared, mutation), 0, False
    while not _any_alters(genome, cache, draft[:count]):
        after_silence, index, count = index >= n_genes, index % n_genes, 0
        while index < n_genes:
            position, gene = locate_gene(genome, int(index))
            if count == 0 or draft[count - 1, POSITION] != position:
                remember(genome, position, draft[count])
                count += 1
            _change(genome, cache, child, position, gene, mutation.stream)
            index = _next_hit(index, log_spared, mutation)
    if after_silence:
        tally.undoings = count
        copy(draft[:count], child.changes[tally.changes :])
