import numpy as np
import pytest
from decisions import STRATEGY, assert_decides_like_the_plain_search, finish, new_search

from cgp_hpc.cartesian.operators.mutation import SLOTS, strides
from cgp_hpc.objectives.routes import RoutePlanner
from cgp_hpc.objectives.votes import Votes
from cgp_hpc.tasks.task import Problem


def problem_of(counts):
    rng = np.random.default_rng(0)
    targets = rng.permutation(np.repeat(range(len(counts)), counts))
    inputs = rng.normal(size=(4, len(counts)))[:, targets] + rng.normal(size=(4, len(targets)))
    return Problem(inputs.astype(np.float32), targets, len(counts))


def test_small_classes_share_blocks_and_change_no_decision(monkeypatch):
    problem = problem_of([1, 70, 2, 0, 29, 1, 32, 9, 33])
    assert Votes(problem.targets, problem.n_outputs, True).n_blocks == 8
    monkeypatch.setattr("cgp_hpc.cartesian.plus.REVIEW_COST", 0)
    assert_decides_like_the_plain_search(problem, STRATEGY, 0)


def test_a_route_holds_every_block_once_and_the_richest_first():
    planner = RoutePlanner(np.r_[0:300, 0:5], np.ones(305), 2)
    planner.yields["visits"], planner.yields["worth"][1, 301] = 10, 9
    planner.review()
    assert (np.sort(planner.routes) == np.arange(305)).all()
    assert list(planner.routes[:, 0] == 301) == [False, True, False, False]


def test_reviews_save_work(monkeypatch):
    problem, strategy = problem_of([900] * 5), STRATEGY._replace(iterations=15_000)
    reviewed = finish(new_search(problem, strategy, 0))
    unreviewed = new_search(problem, strategy, 0)
    monkeypatch.setattr(RoutePlanner, "review", lambda _: None)
    finish(unreviewed)
    assert np.array_equal(reviewed.trace(), unreviewed.trace())
    assert reviewed.node_rows_executed < 0.9 * unreviewed.node_rows_executed


@pytest.mark.parametrize("rate", [1e-9, 1e-4, 0.03, 0.5, 0.75])
def test_tabled_strides_are_the_computed_ones(rate):
    edges = np.arange(1, SLOTS + 1) / SLOTS
    draws = np.r_[edges, np.nextafter(edges, 0), 2.0**-53]
    tabled = strides(rate)[(draws * SLOTS).astype(int)]
    computed = 1 + np.floor(np.log(draws) / np.log1p(-rate))
    assert np.array_equal(tabled[tabled > 0], computed[tabled > 0])
    assert rate < 0.01 or np.mean(tabled > 0) > 0.9
