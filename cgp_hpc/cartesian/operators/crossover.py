"""The crossover operators. The child starts as a copy of its mother, and is changed in place.

A node or output is inherited whole, and at its own position, so its connections stay legal.
"""

import numpy as np

from ...compiler.jit import inline
from ...compiler.rng import below
from ...registry import CROSSOVERS
from ..genome import LEFT, N_GENES, RIGHT, Genome, mark_active
from .selection import Mating

CROSSOVERS.add("none", None)


@inline
def inherit(child: Genome, father: Genome, start: int, stop: int) -> None:
    """Take these positions from the father."""
    for position in range(start, stop):
        for gene in range(N_GENES):
            child.genes[position, gene] = father.genes[position, gene]


@CROSSOVERS.register("one_point")
def one_point(child: Genome, father: Genome, mating: Mating) -> None:
    first, end = child.n_inputs + 1, len(child.genes)
    inherit(child, father, first + below(mating.stream, end - first), end)


@CROSSOVERS.register("n_point")
def n_point(child: Genome, father: Genome, mating: Mating) -> None:
    """The parents take turns, changing at distinct random cuts."""
    cuts_left, fathers_turn, end = mating.crossover_points, False, len(child.genes)
    for position in range(child.n_inputs + 1, end):
        if below(mating.stream, end - position) < cuts_left:
            cuts_left, fathers_turn = cuts_left - 1, not fathers_turn
        inherit(child, father, position, position + fathers_turn)


@CROSSOVERS.register("uniform")
def uniform(child: Genome, father: Genome, mating: Mating) -> None:
    for position in range(child.n_inputs, len(child.genes)):
        from_father = below(mating.stream, 2)
        for gene in range(N_GENES):
            own, other = child.genes[position, gene], father.genes[position, gene]
            child.genes[position, gene] = other if from_father else own


@inline
def _list_active(active: np.ndarray, start: int, stop: int, nodes: np.ndarray, count: int) -> int:
    for position in range(start, stop):
        nodes[count] = position
        count += active[position]
    return count


@inline
def _any_active_node(genome: Genome, active: np.ndarray, mating: Mating) -> int:
    """0 if there is none."""
    mark_active(genome, active)
    count = _list_active(active, genome.n_inputs, genome.first_output, mating.positions, 0)
    return mating.positions[below(mating.stream, count)] if count else 0


@CROSSOVERS.register("subgraph")
def subgraph(child: Genome, father: Genome, mating: Mating) -> None:
    """Kalkreuth's: cut behind an active node, and wire the rear's active nodes to active ones."""
    stream, nodes = mating.stream, mating.positions
    own = _any_active_node(child, mating.active[0], mating)
    other = _any_active_node(father, mating.active[1], mating)
    cut = min(own, other)
    if cut == 0:
        return
    front, rear = mating.active[int(own > other)], mating.active[int(own <= other)]
    if own <= other:
        inherit(child, father, cut + 1, len(child.genes))
    else:
        inherit(child, father, child.n_inputs, cut + 1)
    count = in_front = _list_active(front, child.n_inputs, cut + 1, nodes, 0)
    for position in range(cut + 1, len(child.genes)):
        if not rear[position]:
            continue
        is_node = position < child.first_output
        for gene in range(LEFT, RIGHT + is_node):
            source = child.genes[position, gene]
            if is_node and count == in_front and gene == LEFT:
                source = cut
            elif source >= child.n_inputs and not (front if source <= cut else rear)[source]:
                to_input = is_node and below(stream, 2) == 0
                source = below(stream, child.n_inputs) if to_input else nodes[below(stream, count)]
            child.genes[position, gene] = source
        nodes[count] = position
        count += is_node
