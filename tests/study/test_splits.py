"""A selection is made on rows that no final run is tested on."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from helpers import cli, write_study

import cgp_hpc
from cgp_hpc.data import builtin
from cgp_hpc.data.dataset import Holdout
from cgp_hpc.data.redundancy import KINDS
from cgp_hpc.learners.settings import CgpSettings
from cgp_hpc.runs.execute import execute
from cgp_hpc.store.encode import encode
from cgp_hpc.study.grid import Grid
from cgp_hpc.study.identity import Condition, Config, Design, Run
from cgp_hpc.study.schema import Study
from cgp_hpc.study.splits import share_tested, split_rows, typical_tuning_rows

CREDIT = builtin.load("credit")


def runs_of(stage, folds=5, repeats=4, kind="none", percent=0):
    config = Config(Condition("credit", kind, percent), CgpSettings(nodes=30, iterations=100), True)
    design = Design(1, folds=folds)
    return [Run(design, config, stage, *divmod(one, folds)) for one in range(repeats * folds)]


def masks(stage, dataset, folds=5):
    """[training or test, repeat, fold, row]"""
    found = np.array([split_rows(run, dataset) for run in runs_of(stage, folds)])
    return np.moveaxis(found.reshape(4, folds, 2, -1), 2, 0)


def test_each_stage_is_a_stratified_cross_validation_of_its_own_rows():
    (tuned_on, tuning_tests), (trained_on, tests) = masks("tuning", CREDIT), masks("final", CREDIT)
    own = (tuned_on | tuning_tests)[0, 0]
    assert np.bincount(CREDIT.labels[own]) == pytest.approx(np.bincount(CREDIT.labels) / 3, abs=1)
    assert ((tuned_on ^ tuning_tests) == own).all()
    assert (tuning_tests.sum(axis=1) == own).all()
    assert (tests.sum(axis=1) == ~own).all()
    assert trained_on.sum(axis=2) == pytest.approx(0.8 * len(own), abs=2)
    assert np.ptp((tests * CREDIT.labels).sum(axis=2)) <= 1
    assert not np.array_equal(tests[0], tests[1])


@pytest.mark.parametrize("seed", range(60))
def test_no_final_run_is_tested_on_a_row_that_tuning_saw(seed):
    rng = np.random.default_rng(seed)
    size = int(rng.choice([18, 19, 25, 90]))
    labels = rng.permutation(np.r_[0, 0, 1, 1, rng.random(size - 4) < rng.random()].astype(int))
    rows, positives = int(rng.integers(5, size)), int(rng.integers(1, labels.sum()))
    negatives = int(rng.integers(1, size - labels.sum() + 1))
    holdout = [
        None,
        Holdout(rows, None, in_order=True),
        Holdout(rows, None, in_order=False),
        Holdout(positives + negatives, positives, in_order=False),
    ][seed % 4]
    dataset = replace(CREDIT, labels=labels, holdout=holdout)
    tuning, final = masks("tuning", dataset, 3), masks("final", dataset, 3)
    seen = tuning.any(axis=(0, 1, 2))
    assert seen.sum() == typical_tuning_rows(dataset, 3).sum()
    assert not (final[1] & seen).any()
    for training, test in (tuning, final):
        assert training.any(axis=2).all()
        assert test.any(axis=2).all()
        assert not (training & test).any()
    if holdout:
        assert (final[0].sum(axis=2) == holdout.rows).all()


@pytest.mark.parametrize("rare", [1, 5, 6, 9])
def test_tuning_leaves_a_rare_class_in_as_many_test_folds_as_before(rare):
    labels = (np.arange(200) < rare).astype(int)
    tests = masks("final", replace(CREDIT, labels=labels))[1]
    assert ((tests & (labels == 1)).any(axis=2).sum(axis=1) == min(rare, 5)).all()


def test_under_a_holdout_tuning_copies_the_design_and_every_split_is_new():
    dataset = replace(CREDIT, holdout=Holdout(30, 6, in_order=False))
    for stage, splits in (("tuning", 20), ("final", 4)):
        training, tests = masks(stage, dataset).reshape(2, 20, -1)
        assert {(rows.sum(), CREDIT.labels[rows].sum()) for rows in training} == {(30, 6)}
        assert len(np.unique(tests, axis=0)) == splits


def test_one_fixed_split_is_judged_by_its_test_rows_and_is_not_tuned_on(tmp_path):
    study = {
        "datasets": [{"name": "credit", "holdout": {"rows": 400, "in_order": True}}],
        "algorithm": {"learner": "nearest_neighbours"},
        "variants": {"few": {"neighbours": [1, 2]}, "many": {"neighbours": 400}},
        "folds": 2,
        "final": {"repeats": 3},
    }
    words = write_study(tmp_path, study), "--out", tmp_path, "--workers", 1
    assert "its one test set" in cli(*words, "--set", "tuning.rows=shared", status=2).stderr
    cli(*words)
    with cgp_hpc.load_analysis(tmp_path) as analysis:
        [effect] = analysis.effects.itertuples()
    assert (effect.verdict, effect.claim) == ("worse", "worse")
    # The luck of 253 test rows, at a balanced accuracy near 0.8, is a standard error near 0.025.
    assert 0.08 < effect.new_data_high - effect.new_data_low < 0.2


def test_the_share_that_the_t_test_assumes_is_the_share_tested():
    for holdout in (None, Holdout(400, None, in_order=False), Holdout(400, None, in_order=True)):
        dataset = replace(CREDIT, holdout=holdout)
        tests = masks("final", dataset)[1].sum(axis=2).mean()
        pool = 253 if holdout and holdout.in_order else 653 - 218
        assert share_tested(dataset, 5) == pytest.approx(tests / pool, abs=0.003)


@pytest.mark.parametrize("kind", KINDS)
def test_final_test_rows_do_not_reach_tuning(kind):
    tested = masks("final", CREDIT)[1].any(axis=(0, 1))
    changed = replace(CREDIT, values=np.where(tested, 1e6, CREDIT.values))
    run = runs_of("tuning", kind=kind, percent=100)[3]
    one, other = (encode(run, 0, execute(run, table)) for table in (CREDIT, changed))
    assert one["runs"]["test_score"] == other["runs"]["test_score"]
    assert all(one[name].tobytes() == other[name].tobytes() for name in ("traces", "inputs"))


@pytest.mark.parametrize(
    ("changes", "apart"),
    [
        ({}, True),
        ({"tuning": {"rows": "shared"}}, False),
        ({"protocol": "published"}, False),
        ({"protocol": "published", "tuning": {"rows": "apart"}}, True),
    ],
)
def test_rows_are_kept_apart_for_all_of_a_tuned_data_set(changes, apart):
    untuned = {"name": "cancer", "algorithm": {"nodes": 9}}
    study = {
        "datasets": ["credit", untuned],
        "algorithm": {"nodes": [5, 9]},
        "variants": {"tuned": {}, "fixed": {"nodes": 7}},
    }
    configs = Grid.of(Study.model_validate(study | changes)).configs()
    found = {(config.condition.dataset, config.tuning_apart) for config in configs}
    assert found == {("credit", apart), ("cancer", False)}


def test_runs_on_shared_rows_are_never_reused_as_if_apart(tmp_path):
    study = {"datasets": ["credit"], "algorithm": {"nodes": [5, 9], "iterations": 50}}
    words = write_study(tmp_path, study, final={"repeats": 1}), "--out", tmp_path, "--workers", 1
    cli(*words, "--set", "tuning.rows=shared")
    cli(*words)
    runs = cgp_hpc.load_runs(tmp_path)
    assert runs["run_id"].nunique() == len(runs) == 90
    assert (runs["superseded"] != runs["tuning_apart"]).all()
    tested = {
        stage: {row for one in ids for row in cgp_hpc.load_test_rows(tmp_path, one).index}
        for stage, ids in runs[runs["tuning_apart"]].groupby("stage")["run_id"]
    }
    assert (len(tested["tuning"]), len(tested["final"] - tested["tuning"])) == (218, 435)
    for run_id in runs.drop_duplicates(["stage", "tuning_apart"])["run_id"]:
        cli("replay", tmp_path, run_id)


def test_a_table_too_small_to_tune_is_refused(tmp_path):
    pd.DataFrame({"x": np.arange(12) / 2, "y": ["a", "b"] * 6}).to_csv(
        tmp_path / "tiny.csv", index=False
    )
    study = {
        "datasets": [{"name": "tiny", "path": "tiny.csv", "target": "y"}],
        "algorithm": {"nodes": [5, 9], "iterations": 50},
    }
    said = cli(write_study(tmp_path, study), cwd=tmp_path, status=2).stderr
    assert "data set tiny: tuning would have 2 of its 12 rows, and needs 5" in said
    path = write_study(tmp_path, study, folds=4)
    assert "tiny is tuned on 4 of its 12 rows" in cli("plan", path).stdout
    cli(path, cwd=tmp_path)
