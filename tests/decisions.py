"""Check the engine against the plain search, decision for decision."""

from collections import Counter
from collections.abc import Callable
from fractions import Fraction
from functools import partial
from typing import NamedTuple

import numpy as np
import plain
import pytest
from scipy import stats

from cgp_hpc.cartesian.genome import changed_copy
from cgp_hpc.cartesian.history import PARENT
from cgp_hpc.cartesian.search import Strategy
from cgp_hpc.learners.cgp import search_class
from cgp_hpc.objectives.bits import Bits
from cgp_hpc.objectives.votes import Votes
from cgp_hpc.programs.functions import code_of
from cgp_hpc.tasks.task import Problem

GATES = [code_of(name) for name in ("and", "or", "nand", "nor")]
STRATEGY = Strategy(
    nodes=60,
    iterations=200,
    parents=1,
    offspring=4,
    functions=range(8),
    levels_back=0,
    mutation="single",
    mutation_rate=0.05,
    neutral_drift=True,
    reorder=False,
    solved_error=0.01,
)


def random_problem(rng, n_inputs, n_classes, n_rows):
    inputs = rng.normal(size=(n_inputs, n_rows)).astype(np.float32)
    signal = rng.normal(size=(n_classes, n_inputs)) @ inputs + rng.normal(size=(n_classes, n_rows))
    if rng.random() < 0.5:  # few distinct values, so that outputs tie, overflow and give NaN
        inputs = np.round(inputs) * np.float32(rng.choice([1, 100]))
    n_outputs = 1 if n_classes == 2 else n_classes - int(rng.random() < 0.25)
    score = "balanced_accuracy" if rng.random() < 0.8 else "accuracy"
    return Problem(inputs, signal.argmax(axis=0), n_outputs, score)


class Case(NamedTuple):
    """Rows, their objective, and its plain twin."""

    inputs: np.ndarray
    objective: Callable
    error_of_outputs: Callable
    score: Callable = lambda error: 1 - error

    def error(self, genome):
        return self.error_of_outputs(plain.all_outputs(genome, self.inputs))


def as_case(problem):
    if isinstance(problem, Case):
        return problem
    inputs, targets, balanced = problem.inputs, problem.targets, problem.balanced
    objective = partial(Votes, targets, problem.n_outputs, balanced)
    return Case(inputs, objective, partial(plain.wrong_share, targets=targets, balanced=balanced))


def random_circuit(rng, n_inputs, n_outputs, n_rows, cared_for=1.0):
    inputs = rng.integers(2, size=(n_inputs, n_rows), dtype=np.uint8)
    a, b, c = inputs[rng.integers(n_inputs, size=(3, n_outputs))]
    targets, care = a ^ (b & c), rng.random((n_outputs, n_rows)) < cared_for
    twin = partial(plain.wrong_bits, targets=targets, care=care)
    return Case(inputs, partial(Bits, targets, None if cared_for == 1 else care), twin)


def new_search(problem, strategy, seed):
    case = as_case(problem)
    return search_class(strategy)(
        case.inputs, case.objective(), strategy, np.random.default_rng(seed)
    )


def finish(search, **slicing):
    while not search.finished:
        search.advance(**slicing)
    return search


def assert_alike(ours, theirs):
    """Two samples of lists of features: each feature has the same distribution in both."""
    for samples in zip(zip(*ours, strict=True), zip(*theirs, strict=True), strict=True):
        counts = [Counter(sample) for sample in samples]
        common = [value for value, count in sum(counts, Counter()).items() if count >= 20]
        table = [[count[value] for value in common] for count in counts]
        assert stats.chi2_contingency(table).pvalue > 1e-4


def assert_legal(genome):
    reach = genome.genes[genome.n_inputs : genome.first_output, 1:].astype(int)
    distance = np.arange(genome.n_inputs, genome.first_output)[:, None] - reach
    assert (distance > 0).all()
    assert ((reach < genome.n_inputs) | (distance <= genome.levels_back)).all()
    assert (genome.genes[genome.first_output :, 1] < genome.first_output).all()


def assert_inherited(found, expected, parent, strategy):
    assert_legal(found)
    if strategy.reorder or strategy.dag:
        lazy = strategy.mutation == "single" and not (strategy.dag or strategy.mates)
        assert plain.graph(found, whole=not lazy) == plain.graph(expected, whole=not lazy)
        return
    # Beyond the listed changes, only nodes that neither genome reads may have drifted.
    drifted = set(np.flatnonzero((found.genes != expected.genes).any(axis=1)))
    assert not drifted & (plain.active_positions(parent) | plain.active_positions(expected))
    assert not drifted or (expected is not parent and strategy.mutation == "single")


class Entrant(NamedTuple):
    error: object
    slot: int
    offspring: int
    genome: object
    counts: bool = True


def mutants(search, case, parents, errors):
    """Make a generation, and judge each offspring by itself."""
    search.advance(effort=1)
    mutation, born = search.strategy.mutation, []
    for index, child in enumerate(search.offspring_of(parents)):
        [tally] = search.brood.tally[index]
        slot, mother = int(tally["parent"]), parents[tally["parent"]]
        if mutation == "accumulate":
            child = accumulated(
                search.brood.changes[index], tally, case, mother, errors[slot], child
            )
        counts = mutation != "skip" or not plain.is_silent(child, mother)
        born.append(Entrant(case.error(child), slot, index, child, counts))
    return born


def accumulated(changes, tally, case, mother, error, child):
    """The last round alters the program. If that harms it and was not the first, it is undone."""
    undone = plain.is_silent(child, mother)
    n_changes = tally["changes"] - undone * tally["undoings"]
    mutant = changed_copy(mother, changes[:n_changes])
    assert not plain.is_silent(mutant, mother)
    assert undone == (tally["undoings"] > 0 and case.error(mutant) > error)
    return child


def crossed(search, case, parents, errors):
    born = []
    for index, slot in enumerate(search.population.vacant.tolist()):
        assert not search.finished
        search.advance(effort=1)
        child = search.genomes()[slot]
        assert_legal(child)
        born.append(Entrant(case.error(child), slot, index, child))
    return born


def assert_decides_like_the_plain_search(problem, strategy, seed):
    search, case = new_search(problem, strategy, seed), as_case(problem)
    founders = search.genomes()[: strategy.founders] if strategy.mates else search.founders
    evaluations = strategy.parents + strategy.offspring * (strategy.selection == "plus")
    errors = [case.error(genome) for genome in search.genomes()[: strategy.parents]]
    assert len(founders) == evaluations
    assert errors == sorted(map(case.error, founders))[: strategy.parents]
    trace, goal = [(0, evaluations, errors[0])], Fraction(str(strategy.solved_error))
    for generation in range(1, strategy.iterations + 1):
        if errors[0] <= goal or 0 < strategy.evaluations < evaluations + strategy.offspring:
            break
        assert not search.finished
        parents, slots = search.genomes(), search.history.standing["slot"].tolist()
        if generation % 40 == 0 and search.objective.adapts and not strategy.mates:
            search.repack()
        by_slot = dict(zip(slots, errors, strict=True))
        new = (crossed if strategy.mates else mutants)(search, case, parents, by_slot)
        evaluations += sum(entrant.counts for entrant in new)
        assert (search.generation, search.evaluations) == (generation, evaluations)
        old = [Entrant(error, slot, PARENT, parents[slot]) for slot, error in by_slot.items()]
        if strategy.selection != "plus":
            old = old[: strategy.parents - strategy.offspring]
        entrants = new + old if strategy.neutral_drift else old + new
        survivors = sorted(entrants, key=lambda entrant: entrant.error)[: strategy.parents]
        chosen = search.history.survivors[["slot", "offspring"]].tolist()
        assert chosen == [(entrant.slot, entrant.offspring) for entrant in survivors]
        errors = [entrant.error for entrant in survivors]
        if errors[0] < trace[-1][2]:
            trace.append((generation, evaluations, errors[0]))
        genomes = search.genomes()
        now = [genomes[slot] for slot in search.history.standing["slot"]]
        now = search.last_generation()[:1] if search.finished else now
        for found, entrant in zip(now, survivors, strict=False):
            assert_inherited(found, entrant.genome, parents[entrant.slot], strategy)
    assert search.finished
    assert search.solved == (errors[0] <= goal)
    generations, counts, errors = zip(*trace, strict=True)
    assert tuple(search.trace()[0]) == generations
    assert tuple(search.trace_evaluations()) == counts
    scores = [float(case.score(error)) for error in errors]
    assert search.trace()[1] == pytest.approx(scores, 1e-12, 1e-12)
    return search
