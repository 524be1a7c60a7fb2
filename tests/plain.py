"""Slow, obvious twins of the engine. They share only the node kernels with it."""

import math
from fractions import Fraction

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


def all_outputs(genome, inputs):
    """Compute every node, active or not, on every row."""
    genes = genome.genes[genome.n_inputs : genome.first_output]
    nodes = np.zeros(len(genes), NODE)
    nodes["function"], nodes["arguments"][:, :2] = genes[:, 0], genes[:, 1:]
    return evaluate(Program(genome.n_inputs, nodes, genome.genes[genome.first_output :, 1]), inputs)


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


def legal_sources(genome, position):
    if position >= genome.first_output:
        return range(genome.first_output)
    nearest = range(max(genome.n_inputs, position - genome.levels_back), position)
    return [*range(genome.n_inputs), *nearest]


def single_mutation(genome, rng):
    """The operator as the method states it, every hit drawn in turn."""
    genes, active = genome.genes.copy(), active_positions(genome)
    while True:
        position = rng.randrange(genome.n_inputs, len(genes))
        gene = rng.randrange(3) if position < genome.first_output else 1
        legal = genome.functions if gene == 0 else legal_sources(genome, position)
        if others := [value for value in legal if value != genes[position, gene]]:
            genes[position, gene] = rng.choice(others)
        if position in active:
            return genome._replace(genes=genes)
