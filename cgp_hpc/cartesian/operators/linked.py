"""Each operator is compiled by itself when a search first uses it, and called by its address."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from ...compiler.jit import inline
from ...compiler.linking import Linked, Reference, dereference, link
from ...compiler.rng import borrow
from ...registry import CROSSOVERS, MUTATIONS, SELECTIONS, Registry
from ..cache import ColumnCache, cache_in
from ..genome import Genome, genome_in
from ..offspring import Offspring, begin, member
from .dag import restore_order, start_order
from .mutation import Mutation
from .reorder import Shuffle, reorder
from .selection import Mating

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
    move_nodes: int  # (stock, slot)


def _mutating(operator: Operator) -> Operator:
    def mutate(stock: Any, slot: int, index: int) -> int:
        genomes, caches, brood, mutation, _ = dereference(stock)
        child = member(brood, index)
        begin(child)
        if genomes.dag:
            start_order(caches.scratch)
        rate, stream, eager, settings, strides = mutation
        own = Mutation(rate, borrow(stream), eager, settings, strides)
        operator(genome_in(genomes, slot), cache_in(caches, slot), child, own)
        stream[0] = own.stream[0]
        return 0

    return mutate


def _moving(operator: Operator) -> Operator:
    def move_nodes(stock: Any, slot: int) -> int:
        genomes, caches, _, mutation, shuffle = dereference(stock)
        operator(genome_in(genomes, slot), cache_in(caches, slot), shuffle, mutation.stream)
        return 0

    return move_nodes


def _crossing(operator: Operator) -> Operator:
    def cross(child: Genome, father: Genome, mating: Mating) -> int:
        operator(child, father, mating)
        return 0

    return cross


def _selecting(operator: Operator) -> Operator:
    def select(standing: np.ndarray, mating: Mating) -> int:
        return np.int64(operator(standing, mating))  # type: ignore[return-value]

    return select


def _address(role: Operator, operator: Operator, example: tuple[Any, ...], *builds: str) -> int:
    if (role, operator) not in _linked:
        entry = role(inline(getattr(operator, "py_func", operator)))
        name = f"{entry.__name__}_{operator.__name__}"
        _linked[role, operator] = link(entry, name, example, builds=builds)
    return _linked[role, operator].address


def _registered(role: Operator, registry: Registry[Operator], name: str, *example: Any) -> int:
    builds = [registry.builds[name]] if name in registry.builds else []
    return _address(role, registry[name], example, *builds)


def link_operators(stock: Stock, mutation: str, reorders: bool) -> Operators:
    shared, mover = Reference(stock), restore_order if stock.genomes.dag else reorder
    return Operators(
        _registered(_mutating, MUTATIONS, mutation, shared, 0, 0),
        _address(_moving, mover, (shared, 0)) if reorders or stock.genomes.dag else NONE,
    )


def link_crossover(name: str, genome: Genome, mating: Mating) -> int:
    if CROSSOVERS[name] is None:
        return NONE
    return _registered(_crossing, CROSSOVERS, name, genome, genome, mating)


def link_selection(name: str, standing: np.ndarray, mating: Mating) -> int:
    return _registered(_selecting, SELECTIONS, name, standing, mating)
