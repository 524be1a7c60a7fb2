"""A genome, and a mutation as the list of changes that turns a parent into an offspring."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ..primitives.functions import ARITY
from ..primitives.jit import inline
from ..primitives.program import NODE, Program
from ..primitives.rng import below

FUNCTION, LEFT, RIGHT = range(3)
N_GENES = 3
POSITION = 3  # a change is a row of genes, and then their position


class Genome(NamedTuple):
    """Positions run over inputs, nodes and outputs. An output has only its LEFT gene."""

    genes: np.ndarray  # uint32 [position, gene]; a function gene is the primitive's code
    n_inputs: int
    first_output: int
    functions: np.ndarray  # the codes that a node may take, ascending


def random_genome(
    n_inputs: int, n_nodes: int, n_outputs: int, functions: Sequence[int], rng: np.random.Generator
) -> Genome:
    first_output = n_inputs + n_nodes
    codes = np.array(sorted(functions), np.uint32)
    genes = np.zeros((first_output + n_outputs, N_GENES), np.uint32)
    nodes = np.arange(n_inputs, first_output)
    genes[nodes, FUNCTION] = rng.choice(codes, n_nodes)
    genes[nodes, LEFT], genes[nodes, RIGHT] = rng.integers(nodes, size=(2, n_nodes))
    genes[first_output:, LEFT] = rng.integers(first_output, size=n_outputs)
    return Genome(genes, n_inputs, first_output, codes)


def changed_copy(genome: Genome, changes: np.ndarray) -> Genome:
    genes = genome.genes.copy()
    genes[changes[:, POSITION]] = changes[:, :N_GENES]
    return genome._replace(genes=genes)


def active_program(genome: Genome) -> Program:
    genes, n_inputs = genome.genes, genome.n_inputs
    left = genes[:, LEFT]
    right = np.where(ARITY[genes[:, FUNCTION]] == 2, genes[:, RIGHT], left)
    outputs = left[genome.first_output :]
    active = np.arange(len(genes)) < n_inputs
    reached = outputs
    while len(reached := np.unique(reached[~active[reached]])):
        active[reached] = True
        reached = np.concatenate([left[reached], right[reached]])
    kept = np.flatnonzero(active)[n_inputs:]
    renumbered = np.cumsum(active, dtype=np.int32) - 1
    nodes = np.empty(len(kept), NODE)
    nodes["function"] = genes[kept, FUNCTION]
    nodes["left"], nodes["right"] = renumbered[left[kept]], renumbered[right[kept]]
    return Program(n_inputs, nodes, renumbered[outputs])


@inline
def sources(genome: Genome, position: int) -> tuple[int, int]:
    """The two positions that a node reads; the same one twice if it reads only one."""
    genes = genome.genes
    reads_two = (ARITY[genes[position, FUNCTION]] == 2) & (position < genome.first_output)
    return genes[position, LEFT], genes[position, LEFT + reads_two]


@inline
def redraw(genome: Genome, position: int, gene: int, stream: np.ndarray) -> None:
    """Give a gene another legal value, if it has one."""
    old = genome.genes[position, gene]
    choices = len(genome.functions) if gene == FUNCTION else min(position, genome.first_output)
    if choices > 1:
        other = below(stream, choices - 1)
        if gene == FUNCTION:
            genome.genes[position, gene] = genome.functions[
                other + (genome.functions[other] >= old)
            ]
        else:
            genome.genes[position, gene] = other + (other >= old)


@inline
def remember(genome: Genome, position: int, change: np.ndarray) -> None:
    for gene in range(N_GENES):
        change[gene] = genome.genes[position, gene]
    change[POSITION] = position


@inline
def apply_changes(genome: Genome, changes: np.ndarray) -> None:
    for index in range(len(changes)):
        for gene in range(N_GENES):
            genome.genes[changes[index, POSITION], gene] = changes[index, gene]


@inline
def exchange(genome: Genome, changes: np.ndarray) -> None:
    """Turn a mutated genome back into the parent, and its remembered genes into the mutation."""
    for index in range(len(changes)):
        position = changes[index, POSITION]
        for gene in range(N_GENES):
            kept = genome.genes[position, gene]
            genome.genes[position, gene] = changes[index, gene]
            changes[index, gene] = kept
