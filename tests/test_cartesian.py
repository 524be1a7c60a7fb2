import random
from collections import Counter
from fractions import Fraction

import numpy as np
import plain
import pytest
from scipy import stats

from cgp_hpc.cartesian.generation import NOBODY, evolve
from cgp_hpc.cartesian.genome import active_program, changed_copy, random_genome
from cgp_hpc.cartesian.rows import Problem
from cgp_hpc.cartesian.search import Search, Strategy
from cgp_hpc.primitives.evaluate import evaluate

STRATEGY = Strategy(
    nodes=60,
    iterations=250,
    offspring=4,
    functions=range(8),
    mutation="single",
    mutation_rate=0.05,
    solved_error=0.01,
)


def random_problem(rng, n_inputs, n_classes, n_rows):
    inputs = rng.normal(size=(n_inputs, n_rows)).astype(np.float32)
    signal = rng.normal(size=(n_classes, n_inputs)) @ inputs + rng.normal(size=(n_classes, n_rows))
    if rng.random() < 0.5:  # few distinct values, so that outputs tie, overflow and give NaN
        inputs = np.round(inputs) * np.float32(rng.choice([1, 100]))
    n_outputs = 1 if n_classes == 2 else n_classes - int(rng.random() < 0.25)
    return Problem(inputs, signal.argmax(axis=0), n_outputs, balanced=bool(rng.random() < 0.8))


def snapshot(genome):
    return genome._replace(genes=genome.genes.copy())


def assert_decides_like_the_plain_search(problem, strategy, seed):
    search = Search(problem, strategy, np.random.default_rng(seed))
    errors = [plain.exact_error(genome, problem) for genome in search.founders]
    error = min(errors)
    assert search.parent.genome is search.founders[errors.index(error)]
    trace = [(0, error)]
    for generation in range(1, strategy.iterations + 1):
        if error <= Fraction(str(strategy.solved_error)):
            break
        assert not search.finished
        parent = snapshot(search.parent.genome)
        if generation % 40 == 0:
            search.reorder()
        search.advance(effort=1)
        assert search.generation == generation
        offspring = [changed_copy(parent, changes) for changes in search.mutations()]
        errors = [plain.exact_error(child, problem) for child in offspring]
        winner = errors.index(min(errors)) if min(errors) <= error else NOBODY
        assert search.winner == winner
        if min(errors) < error:
            error = min(errors)
            trace.append((generation, error))
        expected = parent if winner == NOBODY else offspring[winner]
        adopted = search.last_generation()[0] if search.finished else search.parent.genome
        # Beyond the listed changes, only nodes that neither genome reads may have drifted.
        drifted = set(np.flatnonzero((adopted.genes != expected.genes).any(axis=1)))
        assert not drifted & (plain.active_positions(parent) | plain.active_positions(expected))
        assert not drifted or (winner != NOBODY and strategy.mutation == "single")
    assert search.finished
    assert search.solved == (error <= Fraction(str(strategy.solved_error)))
    generations, scores = search.trace()
    assert generations.tolist() == [generation for generation, _ in trace]
    assert scores == pytest.approx([float(1 - error) for _, error in trace], abs=1e-12)


@pytest.mark.parametrize("seed", range(40))
def test_decisions_on_random_problems(seed):
    rng = np.random.default_rng(seed)
    n_classes = [2, 3, 30, int(rng.integers(2, 31))][seed % 4]
    problem = random_problem(rng, seed + 1, n_classes, int(rng.integers(3, 1500)))
    strategy = STRATEGY._replace(
        nodes=int(rng.choice([1, 2, 10, 60, 400])),
        offspring=int(rng.choice([1, 4, 4, 7])),
        functions=range(8) if seed % 3 else rng.choice(8, rng.integers(1, 5), replace=False),
        mutation="single" if seed % 5 else "point",
    )
    assert_decides_like_the_plain_search(problem, strategy, seed)


def test_exact_ties_survive_rounded_weights():
    rng = np.random.default_rng(0)
    targets = np.repeat(range(4), [3, 6, 9, 18])
    problem = Problem(rng.normal(size=(3, len(targets))).astype(np.float32), targets, 4)
    assert_decides_like_the_plain_search(problem, STRATEGY._replace(iterations=3000), 0)


def test_one_row_counts_among_a_million():
    targets = np.zeros(1_000_000, int)
    targets[:2] = 1
    inputs = np.where(targets, 1, -1).astype(np.float32)[None]
    inputs[0, -1] = 1
    strategy = STRATEGY._replace(nodes=3, iterations=60, solved_error=0)
    search = finish(Search(Problem(inputs, targets, 1), strategy, np.random.default_rng(1)))
    assert not search.solved
    assert search.trace()[1][-1] == pytest.approx(1 - 0.5 / 999_998, abs=1e-11)


def finish(search, **slicing):
    while not search.finished:
        search.advance(**slicing)
    return search


def test_slicing_changes_nothing():
    problem = random_problem(np.random.default_rng(3), 6, 12, 2000)
    strategy = STRATEGY._replace(nodes=500, iterations=8000)
    whole, sliced = (
        finish(Search(problem, strategy, np.random.default_rng(5)), effort=effort)
        for effort in (10**9, 3000)
    )
    assert np.array_equal(whole.trace(), sliced.trace())
    assert np.array_equal(whole.last_generation()[0].genes, sliced.last_generation()[0].genes)


def test_buffers_grow_for_large_programs_and_long_traces():
    problem = random_problem(np.random.default_rng(2), 2, 300, 3000)
    strategy = STRATEGY._replace(nodes=30_000, iterations=5000, functions=range(4))
    search = finish(Search(problem._replace(balanced=False), strategy, np.random.default_rng(0)))
    final = search.last_generation()[0]
    assert len(active_program(final).nodes) > 2000
    assert search.trace()[1][-1] == pytest.approx(1 - plain.exact_error(final, search.problem))


@pytest.mark.parametrize("seed", range(5))
def test_active_program_computes_what_the_genome_does(seed):
    rng = np.random.default_rng(seed)
    genome = random_genome(3, 200, 5, range(8), rng)
    inputs = rng.normal(size=(3, 50_001)).astype(np.float32)
    program = active_program(genome)
    assert len(program.nodes) == len(plain.active_positions(genome)) - 5
    assert np.array_equal(evaluate(program, inputs), plain.all_outputs(genome, inputs), True)


@pytest.mark.parametrize("seed", [0, 1])
def test_single_mutation_has_the_plain_operators_distribution(seed):
    """With one class and one row, no offspring matters, so force each to win and look at it."""
    problem = Problem(np.ones((2, 1), np.float32), np.array([0]), 1)
    strategy = STRATEGY._replace(nodes=9, offspring=1, iterations=10**6, functions=[0, 2, 4])
    search = Search(problem, strategy, np.random.default_rng(seed))
    parent, rng = snapshot(search.parent.genome), random.Random(seed)
    inactive = sorted(set(range(2, 11)) - plain.active_positions(parent))
    assert len(inactive) >= 4
    accept_all = search.goal._replace(error=-1, tolerance=2**61)

    def engine_mutation():
        search.start_from(snapshot(parent))
        state = search.brood, search.mutation, accept_all, search.progress, search.improvements
        evolve(search.parent, *state, 1)
        return search.parent.genome

    def features(child):
        changed = (child.genes != parent.genes).sum(axis=1)
        awake = sorted(plain.active_positions(child).intersection(inactive))
        asleep = changed[inactive].sum() - changed[awake].sum()
        # Woken and sleeping nodes are drawn separately, so their joint law matters most.
        return [*child.genes[2:].ravel(), (len(awake), changed[awake].sum(), min(asleep, 6))]

    ours = [features(engine_mutation()) for _ in range(20_000)]
    theirs = [features(plain.single_mutation(parent, rng)) for _ in range(20_000)]
    for samples in zip(zip(*ours, strict=True), zip(*theirs, strict=True), strict=True):
        counts = [Counter(sample) for sample in samples]
        common = [value for value, count in sum(counts, Counter()).items() if count >= 20]
        table = [[count[value] for value in common] for count in counts]
        assert stats.chi2_contingency(table).pvalue > 1e-4
