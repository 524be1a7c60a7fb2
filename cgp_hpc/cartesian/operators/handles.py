"""The genome and the random stream, as a plug-in's operator sees them. See docs/plugins.md.

Every access is checked, so no plug-in can mislead the engine, which checks nothing.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from ...compiler.jit import inline, method
from ...compiler.linking import reference
from ...compiler.outside import Interface, opened
from ...compiler.rng import MOST_CHOICES, below, uniform
from ..cache import ColumnCache, is_active
from ..genome import FUNCTION, Genome, mark_active, redraw
from ..offspring import Offspring
from .mutation import Mutation, change_gene, count_genes, list_change, locate_gene
from .selection import Mating

GENOME, RNG = Interface("genome"), Interface("rng")
_as_genome, _as_rng = GENOME.wrap, RNG.wrap
NO_GENE = "genes are numbered from 0 to n_genes - 1"


@method
def was_active(subject: Any, position: int) -> bool:
    return subject.active[position]


@method
def before_change(subject: Any, position: int) -> None:
    pass


@method
def draw_again(subject: Any, index: int) -> None:
    position, gene = locate_gene(subject.genome, index)
    redraw(subject.genome, position, gene, subject.stream)


class Mate(NamedTuple):
    genome: Genome
    active: np.ndarray
    stream: np.ndarray
    is_child: bool


class Mutant(NamedTuple):
    genome: Genome
    cache: ColumnCache
    child: Offspring
    stream: np.ndarray
    is_child: bool

    def was_active(self, position: int) -> bool:
        return is_active(self.cache, position)

    def before_change(self, position: int) -> None:
        list_change(self.genome, self.cache, self.child, position)

    def draw_again(self, index: int) -> None:
        change_gene(self.genome, self.cache, self.child, index, self.stream)


@GENOME.attribute
def n_inputs(handle: Any) -> int:
    return opened(handle).genome.n_inputs


@GENOME.attribute
def n_nodes(handle: Any) -> int:
    return opened(handle).genome.first_output - opened(handle).genome.n_inputs


@GENOME.attribute
def n_outputs(handle: Any) -> int:
    return len(opened(handle).genome.genes) - opened(handle).genome.first_output


@GENOME.attribute
def n_genes(handle: Any) -> int:
    return count_genes(opened(handle).genome)


@GENOME.attribute
def n_functions(handle: Any) -> int:
    return len(opened(handle).genome.functions)


@inline
def _exists(genome: Genome, index: int) -> bool:
    return 0 <= index < count_genes(genome) and index == int(index)


@inline
def _allows(genome: Genome, index: int, value: int) -> bool:
    position, gene = locate_gene(genome, int(index))
    if value < 0 or value != int(value):
        return False
    if gene == FUNCTION:
        return value < len(genome.functions)
    if position >= genome.first_output:
        return value < genome.first_output
    within_reach = value < genome.n_inputs or position - value <= genome.levels_back
    return value < position and within_reach and not genome.dag


@GENOME.method(NO_GENE)
def gene(handle: Any, index: int) -> tuple[bool, int]:
    genome = opened(handle).genome
    if not _exists(genome, index):
        return False, 0
    position, which = locate_gene(genome, int(index))
    value = int(genome.genes[position, which])
    if which == FUNCTION:
        for place in range(len(genome.functions)):
            if genome.functions[place] == value:
                return True, place
    return True, np.int64(value)  # type: ignore[return-value]


@GENOME.method(NO_GENE)
def is_active_gene(handle: Any, index: int) -> tuple[bool, bool]:
    subject = opened(handle)
    if not _exists(subject.genome, index):
        return False, False
    return True, was_active(subject, locate_gene(subject.genome, int(index))[0])


@GENOME.method(NO_GENE)
def is_legal(handle: Any, index: int, value: int) -> tuple[bool, bool]:
    genome = opened(handle).genome
    return _exists(genome, index), _exists(genome, index) and _allows(genome, index, value)


@GENOME.method(f"{NO_GENE}, and a father is never changed")
def redraw_gene(handle: Any, index: int) -> tuple[bool, None]:
    subject = opened(handle)
    if legal := subject.is_child and _exists(subject.genome, index):
        draw_again(subject, int(index))
    return legal, None


@GENOME.method(
    f"that is an illegal gene. The {NO_GENE}. A function is below n_functions, and a connection "
    "names an input, or an earlier node within levels_back. A father is never changed, and under "
    "dag only redraw_gene may reconnect a node"
)
def set_gene(handle: Any, index: int, value: int) -> tuple[bool, None]:
    subject = opened(handle)
    genome = subject.genome
    if not (subject.is_child and _exists(genome, index) and _allows(genome, index, value)):
        return False, None
    position, which = locate_gene(genome, int(index))
    before_change(subject, position)
    genome.genes[position, which] = genome.functions[int(value)] if which == FUNCTION else value
    return True, None


@RNG.method(f"it needs from 1 to {MOST_CHOICES:,} whole numbers to choose from")
def integers(handle: Any, first: int, last: int | None = None) -> tuple[bool, int]:
    low, count = (0, int(first)) if last is None else (int(first), int(last) - int(first))
    return 0 < count <= MOST_CHOICES, low + below(opened(handle), count)


@RNG.method("")
def fraction(handle: Any) -> tuple[bool, float]:
    return True, uniform(opened(handle))


def as_mutation(operator: Any, unpack: Any) -> Callable[..., None]:
    def mutate(genome: Genome, cache: ColumnCache, child: Offspring, mutation: Mutation) -> None:
        mutant = _as_genome(reference(Mutant(genome, cache, child, mutation.stream, True)))
        operator(mutant, _as_rng(reference(mutation.stream)), *unpack(mutation.settings))

    return mutate


@inline
def _as_mate(genome: Genome, mating: Mating, is_child: bool) -> Mate:
    mark_active(genome, mating.active[int(is_child)])
    return Mate(genome, mating.active[int(is_child)], mating.stream, is_child)


def as_crossover(operator: Any, unpack: Any) -> Callable[..., None]:
    def cross(child: Genome, father: Genome, mating: Mating) -> None:
        first = _as_genome(reference(_as_mate(child, mating, np.bool_(True))))  # type: ignore[arg-type]
        second = _as_genome(reference(_as_mate(father, mating, np.bool_(False))))  # type: ignore[arg-type]
        operator(first, second, _as_rng(reference(mating.stream)), *unpack(mating.settings))

    return cross
