"""Check the engine against the plain search, decision for decision."""

from collections.abc import Callable
from fractions import Fraction
from functools import partial
from typing import NamedTuple

import numpy as np
import plain
import pytest

from cgp_hpc.cartesian.generation import PARENT
from cgp_hpc.cartesian.search import Search, Strategy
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
    return Search(case.inputs, case.objective(), strategy, np.random.default_rng(seed))


def finish(search, **slicing):
    while not search.finished:
        search.advance(**slicing)
    return search


def assert_inherited(found, expected, parent, strategy, inputs):
    reach = found.genes[found.n_inputs : found.first_output, 1:].astype(int)
    distance = np.arange(found.n_inputs, found.first_output)[:, None] - reach
    assert (distance > 0).all()
    assert ((reach < found.n_inputs) | (distance <= found.levels_back)).all()
    if strategy.reorder:
        assert np.array_equal(*(plain.all_outputs(one, inputs) for one in (found, expected)), True)
        assert len(plain.active_positions(found)) == len(plain.active_positions(expected))
        return
    # Beyond the listed changes, only nodes that neither genome reads may have drifted.
    drifted = set(np.flatnonzero((found.genes != expected.genes).any(axis=1)))
    assert not drifted & (plain.active_positions(parent) | plain.active_positions(expected))
    assert not drifted or (expected is not parent and strategy.mutation == "single")


def assert_decides_like_the_plain_search(problem, strategy, seed):
    search, case = new_search(problem, strategy, seed), as_case(problem)
    founders = sorted(case.error(genome) for genome in search.founders)
    errors = [case.error(genome) for genome in search.genomes()]
    assert len(founders) == strategy.parents + strategy.offspring
    assert errors == founders[: strategy.parents]
    trace, goal = [(0, errors[0])], Fraction(str(strategy.solved_error))
    for generation in range(1, strategy.iterations + 1):
        if errors[0] <= goal:
            break
        assert not search.finished
        parents, slots = search.genomes(), search.history.standing["slot"].tolist()
        if generation % 40 == 0 and search.objective.adapts:
            search.repack()
        search.advance(effort=1)
        assert search.generation == generation
        mothers = search.brood.tally["parent"][:, 0]
        old = [
            (error, slot, PARENT, parents[slot]) for error, slot in zip(errors, slots, strict=True)
        ]
        new = [
            (case.error(child), mothers[index], index, child)
            for index, child in enumerate(search.offspring_of(parents))
        ]
        entrants = new + old if strategy.neutral_drift else old + new
        survivors = sorted(entrants, key=lambda entrant: entrant[0])[: strategy.parents]
        chosen = search.history.survivors[["slot", "offspring"]].tolist()
        assert chosen == [entrant[1:3] for entrant in survivors]
        errors = [entrant[0] for entrant in survivors]
        if errors[0] < trace[-1][1]:
            trace.append((generation, errors[0]))
        now = [search.genomes()[slot] for slot in search.history.standing["slot"]]
        now = search.last_generation()[:1] if search.finished else now
        for found, (_, slot, _, expected) in zip(now, survivors, strict=False):
            assert_inherited(found, expected, parents[slot], strategy, problem.inputs)
    assert search.finished
    assert search.solved == (errors[0] <= goal)
    generations, scores = search.trace()
    assert generations.tolist() == [generation for generation, _ in trace]
    assert scores == pytest.approx([float(case.score(error)) for _, error in trace], 1e-12, 1e-12)
