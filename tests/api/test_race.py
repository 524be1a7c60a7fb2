"""A race makes the choices that a plain replay of the whole grid would, however it is run."""

import json
import shutil
import signal

import numpy as np
import pytest
from helpers import (
    assert_same_results,
    cli,
    committed,
    finish,
    mpich,
    ranks_of,
    start,
    wait_until,
    write_study,
)
from inline import run_inline

import cgp_hpc
from cgp_hpc import plugins
from cgp_hpc.analysis.plackett_luce import sample_weights
from cgp_hpc.registry import LEARNERS

TUNING = {"strategy": "race", "repeats": 4}
RACE = {
    "datasets": ["credit"],
    "algorithm": {"nodes": {"from": 2, "to": 80, "step": 6}, "iterations": 60},
    "folds": 2,
    "tuning": TUNING,
    "final": {"repeats": 2},
}
ROUNDS = [(14, 2), (5, 4), (2, 8)]
RUNS = 28 + 10 + 8 + 4


@pytest.fixture(scope="module")
def raced(tmp_path_factory):
    return run_inline(RACE, tmp_path_factory.mktemp("raced"))


def tuning_table(folder, column):
    """[instance, candidate]"""
    runs = cgp_hpc.load_runs(folder).query("stage == 'tuning' and not superseded")
    return runs.pivot(index=["repeat", "fold"], columns="nodes", values=column)


def replayed(table, merit):
    """By candidate: how many runs it gets."""
    alive, counts, before = list(table), {}, 0
    for size, instances in ROUNDS:
        if before:
            merits = merit(table[alive][:before]).mean().round(12)
            alive = sorted(sorted(alive, key=merits.get, reverse=True)[:size])
        counts |= dict.fromkeys(alive, before := instances)
    return counts


def assert_ran(folder, counts):
    assert tuning_table(folder, "test_score").count().to_dict() == counts
    with cgp_hpc.load_analysis(folder) as results:
        assert results.candidates.set_index("nodes")["runs"].to_dict() == counts
        assert list(results.candidates.query("selected")["runs"]) == [8]
        assert not results.is_partial


def test_by_score_and_from_race_to_grid_and_back(tmp_path, raced, capsys):
    folder = shutil.copytree(raced, tmp_path / "both")
    run_inline(RACE | {"tuning": {"repeats": 4}}, folder)
    assert f"{RUNS - 4} of 116 runs done" in capsys.readouterr().err
    assert_ran(raced, counts := replayed(tuning_table(folder, "test_score"), lambda one: one))
    assert sorted(counts.values()) == [2] * 9 + [4] * 3 + [8] * 2
    assert_ran(run_inline(RACE, folder), counts)
    used = cgp_hpc.load_runs(folder).query("not superseded")
    assert list(used["run_id"]) == list(cgp_hpc.load_runs(raced)["run_id"])


def test_by_cost(tmp_path):
    study = RACE | {"datasets": ["parity-2"]}
    study |= {"algorithm": {"nodes": {"from": 9, "to": 74, "step": 5}, "iterations": 100_000}}
    grid = run_inline(study | {"tuning": {"repeats": 4}}, tmp_path / "grid")
    assert tuning_table(grid, "solved").all(axis=None)
    counts = replayed(
        tuning_table(grid, "evaluations"), lambda one: (-one).rank(axis=1, method="min")
    )
    assert_ran(run_inline(study, tmp_path / "race"), counts)


def test_any_order_and_any_stop_give_the_same(tmp_path, raced, capsys):
    for workers in range(2, 40):
        run_inline(RACE, tmp_path, workers, most_tasks=9)
        if f"{RUNS} of {RUNS} runs done" in capsys.readouterr().err:
            break
    assert 5 < workers < 39
    assert_same_results(run_inline(RACE, tmp_path), raced)


def test_three_ranks_and_a_kill(tmp_path, raced):
    words = write_study(tmp_path, RACE), "--out", tmp_path / "out"
    job = start(*words, launcher=mpich(3))
    wait_until(lambda: committed(tmp_path / "out"))
    for rank in ranks_of(job):
        rank.send_signal(signal.SIGKILL)
    finish(job, status=None)
    said = cli(*words, launcher=mpich(3)).stdout
    assert f"{RUNS} runs ({RUNS - 4} tuning, 4 final)" in said
    assert "14 candidates are compared on 2 runs each, then the best 5 on 4, 2 on 8" in said
    assert_same_results(tmp_path / "out", raced)


def test_an_unfinished_race_is_shown_merged_and_reported(tmp_path, raced):
    part = run_inline(RACE, tmp_path / "part", workers=50, most_tasks=31)
    assert f"tuning: 31 of {RUNS - 4} runs" in cli("status", part).stdout
    with cgp_hpc.merge(tmp_path / "out", part) as results:
        assert results.is_partial
        assert results.selection.empty
    with cgp_hpc.merge(tmp_path / "out", part, raced) as results:
        assert "Tuning is a race" in results.write_report().read_text()
    assert_same_results(tmp_path / "out", raced)


def test_more_draws_reuse_the_runs_and_merge(tmp_path):
    rates = {"from": 0.001, "to": 0.5, "scale": "log"}
    study = RACE | {"algorithm": {"mutation": "point", "mutation_rate": rates, "iterations": 30}}
    few, many = (
        run_inline(study | {"tuning": TUNING | {"candidates": one}}, tmp_path / str(one))
        for one in (5, 9)
    )
    with cgp_hpc.merge(tmp_path / "out", few, many) as results:
        assert not results.is_partial
        assert json.loads(results.record.catalogue.study)["tuning"]["candidates"] == 9
    used = cgp_hpc.load_runs(tmp_path / "out").query("not superseded")
    assert list(used["run_id"]) == list(cgp_hpc.load_runs(many)["run_id"])


def test_a_plug_ins_settings_are_raced_and_merged_without_it(tmp_path, no_plugins_left):
    @plugins.learner
    def stump(levels=None, pruning=0.0):
        from sklearn.tree import DecisionTreeClassifier

        return DecisionTreeClassifier(max_depth=levels, ccp_alpha=pruning)

    ranges = {"levels": {"from": 1, "to": 5000}, "pruning": {"from": 1e-3, "to": 1, "scale": "log"}}
    study = RACE | {
        "algorithm": {"learner": "stump"} | ranges,
        "tuning": TUNING | {"candidates": 9},
    }
    halves = [run_inline(study | {"datasets": one}, tmp_path / one) for one in ("credit", "cancer")]
    del LEARNERS._things["stump"]
    with cgp_hpc.merge(tmp_path / "out", *halves) as results:
        assert not results.is_partial
        assert {type(one["levels"]) for one in results.candidates["tuned"]} == {int}
        # Heavy pruning leaves no split, so a race that works drops it at once.
        hopeless = [one["pruning"] > 0.35 for one in results.candidates["tuned"]]
        assert set(results.candidates["runs"][hopeless]) == {2}


def test_the_posterior_with_absent_candidates_is_the_exact_one():
    scores = np.array([[3, 2, 1], [1, 2, 2], [1, 2, np.nan], [2, 1, np.nan], [2, np.nan, 1]])
    a, b, c = weights = np.random.default_rng(0).dirichlet(np.ones(3), 400_000).T
    tie = b * c / (a + c) + c * b / (a + b)
    likelihood = a * b / (b + c) * tie * (b * a / (a + b) ** 2) * a / (a + c)
    found = sample_weights(scores, 0).mean(axis=(0, 1))
    assert found == pytest.approx(weights @ likelihood / likelihood.sum(), abs=0.01)
