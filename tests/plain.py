"""Slow, obvious twins of the engine. They share only the node kernels with it."""

import itertools
import math
from fractions import Fraction
from graphlib import TopologicalSorter

import numpy as np

from cgp_hpc.programs.evaluate import evaluate
from cgp_hpc.programs.functions import function_at
from cgp_hpc.programs.program import NODE, Program


def active_positions(genome):
    active, todo = set(), list(range(genome.first_output, len(genome.genes)))
    while todo:
        position = todo.pop()
        if position >= genome.n_inputs and position not in active:
            active.add(position)
            function, *sources = genome.genes[position].tolist()
            todo += sources[: function_at(function).arity if position < genome.first_output else 1]
    return active


def in_order(genome):
    """The nodes, each after those that it names. A cycle is an error."""
    nodes = range(genome.n_inputs, genome.first_output)
    named = dict(zip(nodes, genome.genes[nodes, 1:].tolist(), strict=True))
    return [node for node in TopologicalSorter(named).static_order() if node in named]


def all_outputs(genome, inputs):
    """Compute every node, active or not, on every row."""
    order = in_order(genome) if genome.dag else np.arange(genome.n_inputs, genome.first_output)
    place = np.arange(genome.first_output)
    place[order] = np.arange(genome.n_inputs, genome.first_output)
    nodes = np.zeros(len(order), NODE)
    nodes["function"] = genome.genes[order, 0]
    nodes["arguments"][:, :2] = place[genome.genes[order, 1:]]
    outputs = place[genome.genes[genome.first_output :, 1]]
    return evaluate(Program(genome.n_inputs, nodes, outputs), inputs)


def graph(genome, whole):
    """What moving nodes leaves alone: each one's tree, as a hash, and the outputs' trees."""
    trees = list(range(genome.first_output))
    for node in in_order(genome):
        function, *sources = genome.genes[node].tolist()
        read = sources if whole else sources[: function_at(function).arity]
        trees[node] = hash((function, *(trees[source] for source in read)))
    nodes = range(len(trees)) if whole else active_positions(genome) & set(range(len(trees)))
    outputs = genome.genes[genome.first_output :, 1]
    return sorted(trees[node] for node in nodes), [trees[output] for output in outputs]


def is_silent(child, parent):
    for position in active_positions(parent):
        is_node = position < parent.first_output
        read = 1 + (function_at(parent.genes[position, 0]).arity if is_node else 1)
        if (child.genes[position, :read] != parent.genes[position, :read]).any():
            return False
    return True


def predictions(outputs):
    if len(outputs) == 1:
        return (outputs[0] > 0).astype(int)
    leader = np.full(outputs.shape[1], -np.inf)
    predicted = np.zeros(outputs.shape[1], int)
    for index, values in enumerate(np.where(np.isnan(outputs), -np.inf, outputs)):
        predicted[values >= leader] = index
        leader = np.maximum(leader, values)
    return predicted


def wrong_share(outputs, targets, balanced):
    wrong = predictions(outputs) != targets
    if not balanced:
        return Fraction(int(wrong.sum()), len(wrong))
    classes = [wrong[targets == target] for target in np.unique(targets)]
    return sum(Fraction(int(rows.sum()), len(rows)) for rows in classes) / len(classes)


def matthews(outputs, targets):
    """The correlation of the one-hot codes. Equal correlations give the same float."""
    labels = np.arange(max(targets.max() + 1, len(outputs), 2))
    x, y = (one[:, None] == labels for one in (predictions(outputs), targets))

    def covariance(a, b):
        return len(a) * int((a & b).sum()) - int(a.sum(axis=0) @ b.sum(axis=0))

    variances = covariance(x, x) * covariance(y, y)
    square = Fraction(covariance(x, y) ** 2, variances) if variances else 0
    return math.copysign(math.sqrt(square), covariance(x, y))


def wrong_bits(outputs, targets, care):
    return Fraction(int((outputs != targets)[care].sum()), int(care.sum()))


@np.errstate(all="ignore")
def fixed_point_error(outputs, targets, power, scale):
    """In units of 1 / scale ** power; infinite from 2 ** 57 of them."""
    units = (abs(outputs - np.float32(targets)) * np.float32(scale)) ** power
    units = np.maximum(units.round(), units > 0)
    total = sum(map(int, units.ravel().tolist())) if np.isfinite(units).all() else math.inf
    return total if total < 2**57 else math.inf


def dependants(genome, node):
    found = {node}
    for other in in_order(genome):
        if found.intersection(genome.genes[other, 1:].tolist()):
            found.add(other)
    return found


def legal_sources(genome, position):
    if position >= genome.first_output:
        return range(genome.first_output)
    if genome.dag:
        return sorted(set(range(genome.first_output)) - dependants(genome, position))
    nearest = range(max(genome.n_inputs, position - genome.levels_back), position)
    return [*range(genome.n_inputs), *nearest]


def all_genes(genome):
    nodes = itertools.product(range(genome.n_inputs, genome.first_output), range(3))
    return [*nodes, *((output, 1) for output in range(genome.first_output, len(genome.genes)))]


def redrawn(genome, position, gene, rng):
    genes = genome.genes.copy()
    legal = genome.functions if gene == 0 else legal_sources(genome, position)
    if others := [value for value in legal if value != genes[position, gene]]:
        genes[position, gene] = rng.choice(others)
    return genome._replace(genes=genes)


def single_mutation(genome, rng):
    """The operator as the method states it, every hit drawn in turn."""
    active = active_positions(genome)
    while True:
        position = rng.randrange(genome.n_inputs, len(genome.genes))
        gene = rng.randrange(3) if position < genome.first_output else 1
        genome = redrawn(genome, position, gene, rng)
        if position in active:
            return genome


def single_gene_mutation(genome, rng):
    active = active_positions(genome)
    while True:
        gene, before = rng.choice(all_genes(genome)), genome
        genome = redrawn(genome, *gene, rng)
        if gene[0] in active and genome.genes[gene] != before.genes[gene]:
            return genome


def probabilistic_mutation(genome, rng, rate):
    for gene in all_genes(genome):
        if rng.random() < rate:
            genome = redrawn(genome, *gene, rng)
    return genome


def accumulating_mutation(parent, rng, rate):
    """The mutant, and the offspring that stands for it if it is worse than its parent."""
    fallback = mutant = probabilistic_mutation(parent, rng, rate)
    while is_silent(mutant, parent):
        fallback, mutant = mutant, probabilistic_mutation(mutant, rng, rate)
    return mutant, fallback


def spliced(mother, father, from_father):
    """`from_father` is by node and output."""
    from_father = np.array([False] * mother.n_inputs + list(from_father), bool)
    return mother._replace(genes=np.where(from_father[:, None], father.genes, mother.genes))


def n_point_crossover(mother, father, rng, points):
    length = len(mother.genes) - mother.n_inputs
    cuts = rng.sample(range(1, length), points)
    return spliced(mother, father, [sum(cut <= at for cut in cuts) % 2 for at in range(length)])


def uniform_crossover(mother, father, rng):
    length = len(mother.genes) - mother.n_inputs
    return spliced(mother, father, [rng.random() < 0.5 for _ in range(length)])


def subgraph_crossover(mother, father, rng):
    n_inputs, first_output, end = mother.n_inputs, mother.first_output, len(mother.genes)
    active = [sorted(active_positions(one))[: first_output - end] for one in (mother, father)]
    if not all(active):
        return mother
    cuts = [rng.choice(nodes) for nodes in active]
    cut, first = min(cuts), int(cuts[1] < cuts[0])
    child = spliced(mother, father, [(at > cut) != first for at in range(n_inputs, end)])
    rear = [node for node in active[1 - first] if node > cut]
    kept = [node for node in active[first] if node <= cut] + rear
    for position, gene in all_genes(child):
        source, earlier = child.genes[position, gene], [node for node in kept if node < position]
        if rear and (position, gene) == (rear[0], 1):
            child.genes[position, gene] = cut
        elif gene and source >= n_inputs and source not in kept:
            if position in rear:
                child.genes[position, gene] = rng.choice(rng.choice([range(n_inputs), earlier]))
            elif position >= first_output:
                child.genes[position, gene] = rng.choice(kept)
    return child
