"""Ranges of settings, listed for a grid and drawn for a race."""

import numpy as np
import pytest

from cgp_hpc.errors import InputError
from cgp_hpc.study.grid import Grid
from cgp_hpc.study.loader import load_study
from cgp_hpc.study.race import rounds_of

RATES = {"from": 1e-4, "to": 0.1, "scale": "log"}
WIDE = {"nodes": {"from": 1, "to": 100_000}, "mutation": "point", "mutation_rate": RATES}


def study_of(algorithm, seed=1, **tuning):
    study = {"datasets": "cancer", "algorithm": algorithm, "tuning": tuning, "seed": seed}
    return load_study(study).study


def drawn(algorithm, **options):
    return study_of(algorithm, strategy="race", **options).candidates("cancer")[""]


@pytest.mark.parametrize(
    ("key", "given", "values"),
    [
        ("solved_error", {"from": 0.1, "to": 0.3, "step": 0.1}, [0.1, 0.2, 0.3]),
        ("solved_error", {"from": 0, "to": 1, "count": 4}, [0, 0.333, 0.667, 1]),
        ("solved_error", RATES | {"count": 4}, [1e-4, 1e-3, 1e-2, 0.1]),
        ("nodes", {"from": 10, "to": "1e3", "count": 5, "scale": "log"}, [10, 32, 100, 316, 1000]),
        ("nodes", {"from": 1, "to": 3, "count": 9}, [1, 2, 3]),
    ],
)
def test_a_listed_range(key, given, values):
    for candidates in (study_of({key: given}).candidates("cancer")[""], drawn({key: given})):
        assert [getattr(one, key) for one in candidates] == values


@pytest.mark.parametrize(
    ("algorithm", "tuning", "cause"),
    [
        ({"solved_error": RATES}, {}, "solved_error: this range needs 'count', unless"),
        ({"solved_error": {"from": 0.1, "to": 1}}, {}, "needs 'step' or 'count'"),
        ({"nodes": [1, 2]}, {"candidates": 2}, "tuning.candidates: .* needs strategy: race"),
        ({"nodes": [1, 2]}, {"strategy": "rase"}, "did you mean 'race'"),
        (WIDE, {"strategy": "race", "candidates": 1001}, "less than or equal to 1000"),
        ({"nodes": {"from": 1.5, "to": 9}}, {"strategy": "race"}, "nodes: expected a whole number"),
        (
            {"nodes": {"from": 0, "to": 9, "scale": "log"}},
            {},
            "nodes.scale: log needs 'from' above",
        ),
        ({"nodes": {"from": 1, "to": 9, "step": 2, "count": 3}}, {}, "nodes.count: .* with 'step'"),
        ({"nodes": {"from": 1, "to": "inf"}}, {"strategy": "race"}, "expected a number"),
        (
            {"crossover_rate": {"from": 0, "to": 1.0001}},
            {"strategy": "race"},
            "at most 1, not 1.0001",
        ),
        ({"mutation_rate": RATES}, {"strategy": "race"}, "mutation_rate: it has no effect"),
        (WIDE | {"dag": True, "reorder": True}, {"strategy": "race"}, "reorder: with dag"),
    ],
)
def test_a_wrong_one(algorithm, tuning, cause):
    with pytest.raises(InputError, match=cause):
        study_of(algorithm, **tuning)


def test_whole_ends_give_a_grid_whole_steps_and_a_race_fractions():
    algorithm = {"solved_error": {"from": 0, "to": 1}}
    assert [one.solved_error for one in study_of(algorithm).candidates("cancer")[""]] == [0, 1]
    assert len(drawn(algorithm)) == 100


def test_draws_cover_each_range_evenly_on_its_own_scale():
    candidates = drawn(WIDE)
    nodes = np.array([one.nodes for one in candidates]) / 1e5
    rates = (np.log10([one.mutation_rate for one in candidates]) + 4) / 3
    assert len(set(candidates)) == 100
    assert list(nodes) == sorted(nodes)
    # Independent draws would stray by 4 from the 16.7 of each cell.
    counts = np.histogram2d(nodes, rates, (2, 3), [(0, 1), (0, 1)])[0]
    assert (counts.sum(), counts.min(), counts.max()) == (100, 16, 17)


def test_draws_follow_the_seed_alone_and_more_of_them_keep_the_first():
    few = drawn(WIDE, candidates=3)
    assert [(one.nodes, one.mutation_rate) for one in few] == [
        (4764, 0.000264),
        (29764, 0.00264),
        (79764, 0.0264),
    ]
    assert set(few) < set(drawn(WIDE, candidates=1000))
    assert not set(few) & set(drawn(WIDE, candidates=3, seed=2))


def test_draws_that_contradict_themselves_or_repeat_are_passed_over():
    sizes = {"from": 2, "to": 100}
    candidates = drawn({"selection": "tournament", "population": sizes, "elites": sizes})
    assert len(candidates) == 100
    assert all(one.elites < one.population for one in candidates)
    mixed = drawn({"mutation": ["single", "point"], "mutation_rate": RATES}, candidates=10)
    assert [one.mutation for one in mixed] == ["point"] * 9 + ["single"]


def test_the_rounds():
    assert rounds_of("race", 40, 20) == ((40, 2), (14, 5), (5, 10), (2, 20))
    assert rounds_of("race", 2, 20) == rounds_of("grid", 2, 20) == ((2, 20),)
    for candidates in (2, 3, 7, 40, 1000):
        for instances in (1, 2, 3, 5, 20, 999):
            sizes, ends = np.array(rounds_of("race", candidates, instances)).T
            assert (sizes[0], ends[-1]) == (candidates, instances)
            assert sizes[-1] >= 2
            assert all(np.diff(sizes) < 0)
            assert all(np.diff(ends) > 0)
    study = study_of({"nodes": {"from": 50, "to": 2000, "step": 50}}, strategy="race")
    assert study.count_runs() == Grid.of(study).count_runs() == (80 + 42 + 25 + 20, 50)
