"""Each operator is compiled by itself when a search first uses it, and called by its address."""

from collections.abc import Callable
from typing import Any, NamedTuple

from ...compiler.jit import inline
from ...compiler.linking import Linked, Reference, dereference, link
from ...registry import MUTATIONS
from ..cache import ColumnCache, cache_in
from ..genome import Genome, genome_in
from ..offspring import Offspring, member
from .mutation import Mutation
from .reorder import Shuffle, reorder

NONE = 0  # the address of an operator that is not in use
Operator = Callable[..., Any]
_linked: dict[tuple[Operator, Operator], Linked] = {}


class Stock(NamedTuple):
    """What operators work on. They get a reference, since copying it would outlast a mutation."""

    genomes: Genome
    caches: ColumnCache
    brood: Offspring
    mutation: Mutation
    shuffle: Shuffle


class Operators(NamedTuple):
    """Addresses."""

    mutate: int  # (stock, slot, index): make the index'th offspring of the parent in a slot
    reorder: int  # (stock, slot)


def _mutating(operator: Operator) -> Operator:
    def mutate(stock: Any, slot: int, index: int) -> int:
        genomes, caches, brood, mutation, _ = dereference(stock)
        child = member(brood, index)
        child.tally[0].changes = child.tally[0].gaps = 0
        operator(genome_in(genomes, slot), cache_in(caches, slot), child, mutation)
        return 0

    return mutate


def _reordering(operator: Operator) -> Operator:
    def shuffle_nodes(stock: Any, slot: int) -> int:
        genomes, caches, _, mutation, shuffle = dereference(stock)
        operator(genome_in(genomes, slot), cache_in(caches, slot), shuffle, mutation.stream)
        return 0

    return shuffle_nodes


def _address(role: Operator, operator: Operator, example: tuple[Any, ...], built_in: bool) -> int:
    if (role, operator) not in _linked:
        entry = role(inline(getattr(operator, "py_func", operator)))
        name = f"{entry.__name__}_{operator.__name__}"
        _linked[role, operator] = link(entry, name, example, built_in=built_in)
    return _linked[role, operator].address


def link_operators(stock: Stock, mutation: str, reorders: bool) -> Operators:
    shared, built_in = Reference(stock), mutation not in MUTATIONS.sources
    return Operators(
        _address(_mutating, MUTATIONS[mutation], (shared, 0, 0), built_in),
        _address(_reordering, reorder, (shared, 0), True) if reorders else NONE,
    )
