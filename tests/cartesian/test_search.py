import random

import numpy as np
import plain
import pytest
from decisions import (
    STRATEGY,
    as_case,
    assert_alike,
    assert_decides_like_the_plain_search,
    finish,
    new_search,
    random_problem,
)

from cgp_hpc.cartesian.generation import evolve
from cgp_hpc.cartesian.genome import Shape, active_program, random_genome
from cgp_hpc.learners import Watch, cgp
from cgp_hpc.learners.settings import CgpSettings
from cgp_hpc.programs.evaluate import evaluate
from cgp_hpc.tasks.task import Problem

VARIANTS = [
    {"mutation": "point"},
    {"mutation": "probabilistic"},
    {"parents": 3},
    {"parents": 5, "offspring": 2},
    {"parents": 4, "offspring": 9, "mutation": "point", "neutral_drift": False},
    {"neutral_drift": False},
    {"levels_back": 1},
    {"levels_back": 7, "mutation": "probabilistic"},
    {"reorder": True},
    {"reorder": True, "parents": 2, "mutation": "point"},
    {"functions": [0, 8, 11, 16, 18]},
]


@pytest.mark.parametrize("n_classes", [2, 6])
@pytest.mark.parametrize("variant", VARIANTS, ids=str)
def test_decisions_of_variants(variant, n_classes):
    problem = random_problem(np.random.default_rng(len(str(variant))), 5, n_classes, 400)
    assert_decides_like_the_plain_search(problem, STRATEGY._replace(**variant), 1)


def test_constants_are_inputs_to_the_search_and_nodes_of_the_program():
    problem = random_problem(np.random.default_rng(4), 2, 4, 300)._replace(score="accuracy")
    settings = CgpSettings(nodes=30, iterations=2000, constants=(0.5, 2.0), score="accuracy")
    extended = problem._replace(inputs=cgp.new_search(problem, settings, 1).inputs)
    assert_decides_like_the_plain_search(extended, STRATEGY, 1)
    fit = cgp.fit(problem, settings, 1, Watch())
    assert set(fit.candidates[0].program.nodes["value"]) & {0.5, 2.0}
    achieved = (fit.candidates[0].predict(problem.inputs) == problem.targets).mean()
    assert achieved == pytest.approx(fit.train_score)


@pytest.mark.parametrize(("mutation", "variance"), [("point", 0), ("probabilistic", 57.2)])
def test_rates_of_mutation(mutation, variance):
    problem = random_problem(np.random.default_rng(0), 30, 2, 50)
    strategy = STRATEGY._replace(nodes=400, mutation=mutation, solved_error=-1, iterations=999)
    search, counts = new_search(problem, strategy, 0), []
    for _ in range(500):
        parents = search.genomes()
        search.advance(effort=1)
        counts += [(one.genes != parents[0].genes).sum() for one in search.offspring_of(parents)]
    assert np.mean(counts) == pytest.approx(0.05 * 1201, rel=0.03)
    assert np.var(counts) == pytest.approx(variance, abs=6)


def test_reorder_moves_nodes():
    problem = random_problem(np.random.default_rng(0), 5, 2, 50)
    strategy = STRATEGY._replace(reorder=True, solved_error=-1)
    search = new_search(problem, strategy, 0)
    [before] = search.genomes()
    search.advance(effort=1)
    assert (search.genomes()[0].genes != before.genes).any(axis=1).sum() > 40


@pytest.mark.parametrize("seed", range(40))
def test_decisions_on_random_problems(seed):
    rng = np.random.default_rng(seed)
    n_classes = [2, 3, 30, int(rng.integers(2, 31))][seed % 4]
    problem = random_problem(rng, seed + 1, n_classes, int(rng.integers(3, 1500)))
    strategy = STRATEGY._replace(
        nodes=int(rng.choice([1, 2, 10, 60, 400])),
        offspring=int(rng.choice([1, 4, 4, 7])),
        functions=range(8) if seed % 3 else rng.choice(8, rng.integers(1, 5), replace=False),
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
    search = finish(new_search(Problem(inputs, targets, 1), strategy, 1))
    assert not search.solved
    assert search.trace()[1][-1] == pytest.approx(1 - 0.5 / 999_998, abs=1e-11)


def test_slicing_changes_nothing():
    problem = random_problem(np.random.default_rng(3), 6, 12, 2000)
    strategy = STRATEGY._replace(nodes=500, iterations=8000)
    whole, sliced = (
        finish(new_search(problem, strategy, 5), effort=effort) for effort in (10**9, 3000)
    )
    assert np.array_equal(whole.trace(), sliced.trace())
    assert np.array_equal(whole.last_generation()[0].genes, sliced.last_generation()[0].genes)


def test_buffers_grow_for_large_programs():
    problem = random_problem(np.random.default_rng(2), 2, 300, 600)._replace(score="accuracy")
    strategy = STRATEGY._replace(nodes=30_000, iterations=1500, functions=range(4))
    search = finish(new_search(problem, strategy, 0))
    final = search.last_generation()[0]
    assert len(active_program(final).nodes) > 2000
    assert search.trace()[1][-1] == pytest.approx(1 - as_case(problem).error(final))


def test_a_long_trace_outgrows_its_buffer():
    problem = random_problem(np.random.default_rng(3), 20, 12, 3000)
    strategy = STRATEGY._replace(nodes=500, iterations=30_000)
    grown, roomy = (new_search(problem, strategy, 0) for _ in range(2))
    room = len(grown.history.improvements)
    roomy.history = roomy.history._replace(improvements=np.tile(roomy.history.improvements, 50))
    assert np.array_equal(finish(grown).trace(), finish(roomy).trace())
    assert len(grown.trace()[0]) > room


@pytest.mark.parametrize("seed", range(5))
def test_active_program_computes_what_the_genome_does(seed):
    rng = np.random.default_rng(seed)
    genome = random_genome(Shape(3, 200, 5, range(8), 200), rng)
    inputs = rng.normal(size=(3, 50_001)).astype(np.float32)
    program = active_program(genome)
    assert len(program.nodes) == len(plain.active_positions(genome)) - 5
    assert np.array_equal(evaluate(program, inputs), plain.all_outputs(genome, inputs), True)


@pytest.mark.parametrize(("seed", "levels_back"), [(0, 0), (1, 3)])
def test_single_mutation_has_the_plain_operators_distribution(seed, levels_back):
    """With one class and one row, no offspring matters, so force each to win and look at it."""
    problem = Problem(np.ones((2, 1), np.float32), np.array([0]), 1)
    strategy = STRATEGY._replace(nodes=9, offspring=1, iterations=10**6, functions=[0, 2, 4])
    strategy = strategy._replace(levels_back=levels_back)
    search = new_search(problem, strategy, seed)
    parent, rng = search.genomes()[0], random.Random(seed)
    inactive = sorted(set(range(2, 11)) - plain.active_positions(parent))
    assert len(inactive) >= 4
    accept_all = search.rules._replace(solved_error=-1, tolerance=2**61)

    def engine_mutation():
        search.start_from([parent])
        evolve(search.parents, search.brood, accept_all, search.history, 1)
        return search.genomes()[0]

    def features(child):
        changed = (child.genes != parent.genes).sum(axis=1)
        awake = sorted(plain.active_positions(child).intersection(inactive))
        asleep = changed[inactive].sum() - changed[awake].sum()
        # Woken and sleeping nodes are drawn separately, so their joint law matters most.
        return [*child.genes[2:].ravel(), (len(awake), changed[awake].sum(), min(asleep, 6))]

    ours = [features(engine_mutation()) for _ in range(15_000)]
    theirs = [features(plain.single_mutation(parent, rng)) for _ in range(15_000)]
    assert_alike(ours, theirs)
