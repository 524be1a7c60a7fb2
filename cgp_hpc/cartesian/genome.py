"""A genome, and a mutation as the list of changes that turns a parent into an offspring."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ..compiler.jit import either, inline, signed, unsigned
from ..compiler.rng import below
from ..programs.functions import arities
from ..programs.program import NODE, UNUSED, Program
from ..programs.trim import trimmed

FUNCTION, LEFT, RIGHT = range(3)
N_GENES = 3
POSITION = 3  # a change is a row of genes, and then their position


class Genome(NamedTuple):
    """Positions run over inputs, nodes and outputs. An output has only its LEFT gene."""

    genes: np.ndarray  # uint32 [position, gene]; a function gene is the function's code
    n_inputs: int
    first_output: int
    functions: np.ndarray  # the codes that a node may take, ascending
    levels_back: int  # a node reads any input, but only this many of the nodes just before it
    arity: np.ndarray  # by code
    dag: bool  # whether a mutation may connect a node to a later one


class Shape(NamedTuple):
    inputs: int
    nodes: int
    outputs: int
    functions: Sequence[int]
    levels_back: int
    dag: bool = False


def random_genome(shape: Shape, rng: np.random.Generator) -> Genome:
    first_output = shape.inputs + shape.nodes
    codes = np.array(sorted(shape.functions), np.uint32)
    genes = np.zeros((first_output + shape.outputs, N_GENES), np.uint32)
    nodes = np.arange(shape.inputs, first_output)
    out_of_reach = np.maximum(nodes - shape.inputs - shape.levels_back, 0)
    genes[nodes, FUNCTION] = rng.choice(codes, shape.nodes)
    drawn = rng.integers(nodes - out_of_reach, size=(2, shape.nodes))
    genes[nodes, LEFT], genes[nodes, RIGHT] = drawn + out_of_reach * (drawn >= shape.inputs)
    genes[first_output:, LEFT] = rng.integers(first_output, size=shape.outputs)
    return Genome(
        genes,
        int(shape.inputs),
        int(first_output),
        codes,
        int(shape.levels_back),
        arities(),
        bool(shape.dag),
    )


def changed_copy(genome: Genome, changes: np.ndarray) -> Genome:
    genes = genome.genes.copy()
    positions, last = np.unique(changes[::-1, POSITION], return_index=True)
    genes[positions] = changes[::-1][last, :N_GENES]
    return genome._replace(genes=genes)


def active_program(genome: Genome) -> Program:
    genes = genome.genes[genome.n_inputs : genome.first_output].astype(np.int32)
    nodes = np.zeros(len(genes), NODE)
    nodes["function"], nodes["arguments"] = genes[:, FUNCTION], UNUSED
    nodes["arguments"][:, 0] = genes[:, LEFT]
    nodes["arguments"][:, 1] = np.where(
        genome.arity[genes[:, FUNCTION]] == 2, genes[:, RIGHT], UNUSED
    )
    return trimmed(Program(genome.n_inputs, nodes, genome.genes[genome.first_output :, LEFT]))


@inline
def genome_in(genomes: Genome, slot: int) -> Genome:
    """One of several, whose genes have a leading axis."""
    genes, n_inputs, first_output, functions, levels_back, arity, dag = genomes
    return Genome(genes[unsigned(slot)], n_inputs, first_output, functions, levels_back, arity, dag)


@inline
def sources(genome: Genome, position: int) -> tuple[int, int]:
    """The two positions that a node reads; the same one twice if it reads only one."""
    genes = genome.genes
    reads_two = (genome.arity[genes[position, FUNCTION]] == 2) & (position < genome.first_output)
    return genes[position, LEFT], genes[position, LEFT + reads_two]


@inline
def mark_active(genome: Genome, active: np.ndarray) -> None:
    """By position: whether it is an output or leads to one."""
    for position in range(len(genome.genes)):
        active[position] = position >= genome.first_output
    for position in range(len(genome.genes) - 1, genome.n_inputs - 1, -1):
        if active[position]:
            left, right = sources(genome, position)
            active[left] = active[right] = True


@inline
def redraw(genome: Genome, position: int, gene: int, stream: np.ndarray) -> None:
    """Give a gene another legal value, if it has one."""
    # Which gene is hit cannot be predicted, so both cases share one path with no branch.
    genes = genome.genes[unsigned(position)]
    old, is_function = signed(genes[unsigned(gene)]), gene == FUNCTION
    out_of_reach, n_sources = 0, genome.first_output
    if position < genome.first_output:
        out_of_reach = max(position - genome.n_inputs - genome.levels_back, 0)
        n_sources = position - out_of_reach
    choices = either(is_function, len(genome.functions), n_sources)
    if choices > 1:
        other = below(stream, choices - 1)
        place = either(is_function, other, 0)
        place += (genome.functions[unsigned(place)] >= old) & is_function
        if out_of_reach:
            other += other >= old - either(old >= genome.n_inputs, out_of_reach, 0)
            other += either(other >= genome.n_inputs, out_of_reach, 0)
        else:
            other += other >= old
        genes[unsigned(gene)] = either(is_function, genome.functions[unsigned(place)], other)


@inline
def _genes_of(row: np.ndarray) -> tuple[int, int, int]:
    return row[FUNCTION], row[LEFT], row[RIGHT]


@inline
def remember(genome: Genome, position: int, change: np.ndarray) -> None:
    change[FUNCTION], change[LEFT], change[RIGHT] = _genes_of(genome.genes[unsigned(position)])
    change[POSITION] = position


@inline
def apply_changes(genome: Genome, changes: np.ndarray) -> None:
    for index in range(len(changes)):
        genes = genome.genes[changes[index, POSITION]]
        genes[FUNCTION], genes[LEFT], genes[RIGHT] = _genes_of(changes[index])


@inline
def exchange(genome: Genome, changes: np.ndarray) -> None:
    """Turn a mutated genome back into the parent, and its remembered genes into the mutation."""
    for index in range(len(changes)):
        change, genes = changes[index], genome.genes[changes[index, POSITION]]
        mutated = _genes_of(genes)
        genes[FUNCTION], genes[LEFT], genes[RIGHT] = _genes_of(change)
        change[FUNCTION], change[LEFT], change[RIGHT] = mutated
