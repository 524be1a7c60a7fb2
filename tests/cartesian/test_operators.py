"""Operators decide as a plain search does, and draw offspring as their plain twins do."""

import random
from functools import partial

import numpy as np
import plain
import pytest
from decisions import (
    GATES,
    STRATEGY,
    assert_alike,
    assert_decides_like_the_plain_search,
    finish,
    new_search,
    random_circuit,
    random_problem,
)

from cgp_hpc.cartesian.genome import changed_copy

TOURNAMENT = {"selection": "tournament", "parents": 8, "offspring": 6, "tournament_size": 3}
VARIANTS = [
    {"mutation": "single_gene"},
    {"mutation": "skip", "mutation_rate": 0.01},
    {"mutation": "skip", "mutation_rate": 0.01, "evaluations": 60, "reorder": True},
    {"mutation": "accumulate", "mutation_rate": 0.01},
    {"mutation": "accumulate", "mutation_rate": 1e-9, "parents": 3},
    {"mutation": "accumulate", "mutation_rate": 0.02, "neutral_drift": False, "reorder": True},
    {"dag": True},
    {"dag": True, "nodes": 1},
    {"dag": True, "mutation": "point", "parents": 3, "nodes": 150},
    {"dag": True, "mutation": "skip"},
    {"dag": True, "mutation": "accumulate", "mutation_rate": 0.005},
    TOURNAMENT,
    TOURNAMENT | {"crossover": "one_point", "reorder": True, "evaluations": 99},
    TOURNAMENT | {"crossover": "n_point", "crossover_points": 3, "levels_back": 2, "nodes": 200},
    TOURNAMENT | {"crossover": "uniform", "mutation": "point", "neutral_drift": False},
    TOURNAMENT | {"crossover": "subgraph", "crossover_rate": 0.5, "offspring": 7},
    {"crossover": "subgraph", "parents": 3, "nodes": 2},
    {"crossover": "uniform", "parents": 4, "offspring": 9, "mutation": "probabilistic"},
]


@pytest.mark.parametrize("task", ["classes", "circuit"])
@pytest.mark.parametrize("variant", VARIANTS, ids=str)
def test_decisions(variant, task):
    rng, strategy = np.random.default_rng(len(str(variant))), STRATEGY._replace(**variant)
    strategy = strategy._replace(iterations=25 if strategy.mates else 80)
    if task == "circuit":
        case, strategy = random_circuit(rng, 5, 3, 100), strategy._replace(functions=GATES)
    else:
        case = random_problem(rng, 4, 4, 200)
    search = assert_decides_like_the_plain_search(case, strategy, 1)
    assert search.evaluations <= (strategy.evaluations or np.inf)


@pytest.mark.parametrize(
    "variant",
    [
        {"dag": True, "mutation": "accumulate", "mutation_rate": 0.002},
        TOURNAMENT | {"crossover": "subgraph", "reorder": True},
    ],
    ids=str,
)
def test_slicing_and_the_caches_growth_change_nothing(variant):
    problem = random_problem(np.random.default_rng(3), 6, 12, 500)
    strategy = STRATEGY._replace(nodes=1500, iterations=150, **variant)
    whole, sliced = (new_search(problem, strategy, 5) for _ in range(2))
    whole._room = 10_000
    if strategy.mates:
        # No offspring outgrows the room that its founders needed, so begin with nearly none.
        sliced._room = 1
        for search in (whole, sliced):
            search._grow_cache(search.genomes()[:1])
    else:
        whole.start_from(whole.genomes())
    first_room = sliced._room
    finish(whole, effort=10**9), finish(sliced, effort=300)
    assert sliced._room > first_room
    assert np.array_equal(whole.trace(), sliced.trace())
    assert np.array_equal(whole.last_generation()[0].genes, sliced.last_generation()[0].genes)


SAMPLES = 3000
SMALL = STRATEGY._replace(nodes=7, functions=[0, 2, 4], solved_error=-1, iterations=10**6)


def small_search(seed=3, **variant):
    problem = random_problem(np.random.default_rng(0), 2, 3, 40)._replace(n_outputs=2)
    return new_search(problem, SMALL._replace(**variant), seed)


def features(child, *parents):
    differences = ((child.genes != parent.genes).any(axis=1) for parent in parents)
    return [*child.genes[child.n_inputs :].ravel(), *(tuple(one) for one in differences)]


@pytest.mark.parametrize(
    ("variant", "twin"),
    [
        ({"mutation": "single_gene"}, plain.single_gene_mutation),
        ({"dag": True}, plain.single_mutation),
        (
            {"dag": True, "mutation": "skip", "mutation_rate": 0.3},
            partial(plain.probabilistic_mutation, rate=0.3),
        ),
    ],
    ids=["single_gene", "single under dag", "skip under dag"],
)
def test_mutations_have_their_twins_distribution(variant, twin):
    search, rng = small_search(offspring=SAMPLES, **variant), random.Random(0)
    [parent] = search.genomes()
    search.advance(effort=1)
    ours = [features(child, parent) for child in search.offspring_of([parent])]
    assert_alike(ours, [features(twin(parent, rng), parent) for _ in range(SAMPLES)])


def test_accumulate_has_its_twins_distribution():
    search = small_search(offspring=SAMPLES, mutation="accumulate", mutation_rate=0.06)
    [parent], rng = search.genomes(), random.Random(0)
    search.rules = search.rules._replace(tolerance=2**61)  # so that nothing is undone
    search.advance(effort=1)
    ours = [
        [changed_copy(parent, changes[: tally["changes"] + n]) for n in (0, tally["undoings"])]
        for [tally], changes in zip(search.brood.tally, search.brood.changes, strict=True)
    ]
    theirs = [plain.accumulating_mutation(parent, rng, 0.06) for _ in range(SAMPLES)]
    assert_alike(
        *(
            [features(mutant, parent, fallback) + features(fallback) for mutant, fallback in pairs]
            for pairs in (ours, theirs)
        )
    )


def first_brood(**variant):
    """The parents, best first, and their offspring."""
    search = small_search(offspring=SAMPLES, iterations=1, **variant)
    genomes = finish(search).genomes()
    return genomes[:-SAMPLES], genomes[-SAMPLES:]


UNMUTATED = {"mutation": "probabilistic", "mutation_rate": 1e-9}


@pytest.mark.parametrize(
    ("name", "twin"),
    [
        ("one_point", partial(plain.n_point_crossover, points=1)),
        ("n_point", partial(plain.n_point_crossover, points=3)),
        ("uniform", plain.uniform_crossover),
        ("subgraph", plain.subgraph_crossover),
    ],
)
def test_crossovers_have_their_twins_distribution(name, twin):
    settings = {"crossover": name, "crossover_points": 3, "crossover_rate": 0.8, "nodes": 12}
    (parents, ours), rng = first_brood(parents=3, **settings, **UNMUTATED), random.Random(0)
    assert all(len(plain.active_positions(parent)) > 3 for parent in parents)
    pairs = (rng.choices(parents, k=2) for _ in range(SAMPLES))
    theirs = [twin(*pair, rng) if rng.random() < 0.8 else pair[0] for pair in pairs]
    assert_alike(*([features(child, *parents) for child in brood] for brood in (ours, theirs)))


def test_single_mutation_after_crossover_hits_the_childs_active_nodes():
    (parents, ours), rng = first_brood(parents=2, crossover="uniform"), random.Random(0)
    crossed = (plain.uniform_crossover(*rng.choices(parents, k=2), rng) for _ in range(SAMPLES))
    theirs = [plain.single_mutation(child, rng) for child in crossed]
    assert_alike(*([features(child, *parents) for child in brood] for brood in (ours, theirs)))


def test_a_tournament_picks_the_best_of_its_size():
    variant = {"selection": "tournament", "tournament_size": 3, "nodes": 20, "iterations": 1}
    search = small_search(parents=1000, offspring=999, **variant, **UNMUTATED)
    places = {genome.genes.tobytes(): place for place, genome in enumerate(search.genomes())}
    ours = [[places[child.genes.tobytes()] // 100] for child in finish(search).genomes()[1000:]]
    assert_alike(ours, np.random.default_rng(0).integers(10, size=(5000, 1, 3)).min(axis=2))
