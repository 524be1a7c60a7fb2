import io
import math
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from helpers import cli, write_study
from sklearn import metrics
from sklearn.utils.estimator_checks import check_estimator

import cgp_hpc
from cgp_hpc.learners import Watch, fitting
from cgp_hpc.learners.settings import CgpSettings, TreeSettings
from cgp_hpc.registry import METRICS, PROBLEMS
from cgp_hpc.runs.execute import execute, prepare
from cgp_hpc.study.identity import Condition, Config, Design, Run
from cgp_hpc.tasks.task import Problem

SCORES = {
    "mean_absolute_error": lambda *both: -metrics.mean_absolute_error(*both),
    "mean_squared_error": lambda *both: -metrics.mean_squared_error(*both),
    "r2": metrics.r2_score,
}


@pytest.mark.parametrize(
    ("name", "rows", "span", "formula"),
    [
        ("koza-1", 20, (-1, 1), lambda x: x * (1 + x) * (1 + x * x)),
        ("koza-2", 20, (-1, 1), lambda x: x * (x * x - 1) ** 2),
        ("koza-3", 20, (-1, 1), lambda x: (x * (x * x - 1)) ** 2),
        ("nguyen-4", 20, (-1, 1), lambda x: sum(x**n for n in range(1, 7))),
        ("nguyen-5", 20, (-1, 1), lambda x: math.sin(x * x) * math.cos(x) - 1),
        ("nguyen-6", 20, (-1, 1), lambda x: math.sin(x) + math.sin(x * (1 + x))),
        ("nguyen-7", 20, (0, 2), lambda x: math.log((x + 1) * (x * x + 1))),
        ("pagie-1", 676, (-5, 5), lambda *both: sum(x**4 / (x**4 + 1) for x in both)),
        ("keijzer-6", 170, (1, 120), lambda x: sum(1 / n for n in range(1, int(x) + 1))),
        ("vladislavleva-4", 6024, (-0.25, 6.35), lambda *x: 10 / (5 + math.dist(x, [3] * 5) ** 2)),
    ],
)
def test_benchmarks_follow_their_definitions(name, rows, span, formula):
    points = PROBLEMS[name].load()
    assert points.labels == pytest.approx([formula(*row) for row in points.values.T], abs=1e-6)
    assert len(points.labels) == rows
    assert span[0] <= points.values.min() < points.values.max() <= span[1]
    assert np.ptp(points.values) > 0.85 * np.ptp(span)


def a_run(name, stage="final", repeat=0, fold=0, **settings):
    config = Config(
        Condition(name, "none", 0), CgpSettings(**{"score": "r2", "scale": False} | settings)
    )
    return Run(Design(1), config, stage, repeat, fold)


def test_points_are_drawn_for_each_repeat_and_shared_within_it():
    first, beside, later = (
        prepare(a_run("koza-3", **which), PROBLEMS["koza-3"].load())
        for which in ({}, {"fold": 3, "nodes": 7}, {"repeat": 1})
    )
    assert np.array_equal(first.train.inputs, first.test.inputs)
    assert np.array_equal(first.train.inputs, beside.train.inputs)
    assert not np.array_equal(first.train.inputs, later.train.inputs)


def test_a_benchmarks_own_test_points_reach_neither_training_nor_tuning():
    final, tuning = (
        prepare(a_run("keijzer-6", one), PROBLEMS["keijzer-6"].load())
        for one in ("final", "tuning")
    )
    assert final.train.inputs[0].tolist() == tuning.test.inputs[0].tolist() == [*range(1, 51)]
    assert final.test.inputs[0].tolist() == [*range(1, 121)]


@pytest.mark.parametrize("name", SCORES)
def test_scores_match_scikit_learns_and_no_number_is_the_worst(name):
    targets, predicted = np.random.default_rng(0).normal(size=(2, 30))
    assert METRICS[name].score(predicted, targets) == pytest.approx(
        SCORES[name](targets, predicted)
    )
    for odd in (np.nan, np.inf, -np.inf):
        predicted[3] = odd
        assert METRICS[name].score(predicted, targets) == -np.inf


@pytest.mark.parametrize("score", SCORES)
@pytest.mark.parametrize("kind", [CgpSettings, TreeSettings])
def test_with_scaling_a_targets_units_change_no_decision(kind, score):
    inputs = np.random.default_rng(1).normal(size=(3, 64)).astype(np.float32)
    targets = (inputs[0] * inputs[1] + np.tanh(inputs[2])).astype(float)
    budget = {"iterations": 300, "solved_error": 0} if kind is CgpSettings else {"generations": 5}
    settings = kind(score=score, scale=True, functions=("add", "mul", "sin"), **budget)
    small, large = (
        fitting.fit(Problem(inputs, unit * targets, 1, score), settings, 1, Watch())
        for unit in (1, 2**20)
    )
    predicted = large.candidates[0].predict(inputs)
    assert np.array_equal(predicted, 2**20 * small.candidates[0].predict(inputs))
    assert large.train_score == pytest.approx(SCORES[score](2**20 * targets, predicted))
    if kind is CgpSettings:
        assert large.trace.scores[-1] == pytest.approx(large.train_score, rel=1e-5)


def test_solved_error_is_in_the_users_units():
    inputs = np.random.default_rng(1).normal(size=(2, 50)).astype(np.float32)
    problem = Problem(inputs, 1000 * np.tanh(inputs[0].astype(float)), 1, "mean_absolute_error")
    fit = fitting.fit(problem, CgpSettings(score=problem.score, solved_error=100), 1, Watch())
    assert fit.solved
    assert -fit.trace.scores[-2] > 100 >= -fit.train_score


def test_a_table_in_small_units_is_not_solved_at_once():
    X = np.random.default_rng(1).normal(size=(50, 2))
    y = 1e-4 * X[:, 0] * X[:, 1]
    regressor = cgp_hpc.CGPRegressor(metric="mean_absolute_error", iterations=2000, random_state=0)
    assert regressor.fit(X, y).score(X, y) > 0.9
    assert regressor.set_params(solved_error=3000).fit(X, 1e8 * y).n_iter_ < 2000


@pytest.mark.parametrize(
    ("offset", "unit", "goal", "message"),
    [
        (1.7e9, 10, 0, "varies by only"),
        (0, 1e-50, 0, "reaches only"),
        (0, 1e40, 0, "in larger units"),
        (0, 1e-4, 0.01, "a constant already meets 0.01"),
    ],
)
def test_a_target_that_would_give_a_false_result_is_refused(offset, unit, goal, message):
    X = np.random.default_rng(1).normal(size=(50, 2))
    regressor = cgp_hpc.CGPRegressor(metric="mean_absolute_error", solved_error=goal)
    with pytest.raises(ValueError, match=message):
        regressor.fit(X, offset + unit * X[:, 0])


def houses():
    rng = np.random.default_rng(0)
    table = pd.DataFrame({"area": rng.uniform(40, 200, 150), "kind": rng.choice(["a", "b"], 150)})
    return table.assign(
        price=3000 * table["area"] + 9e4 * (table["kind"] == "b") + rng.normal(0, 9e3, 150)
    )


@pytest.fixture(scope="module")
def priced(tmp_path_factory):
    folder = tmp_path_factory.mktemp("priced")
    houses().to_csv(folder / "t.csv", index=False)
    study = {
        "datasets": [
            {"name": "t", "path": "t.csv", "target": "price", "task": "regression"},
            "nguyen-7",
        ],
        "redundancy": {"kinds": "noise", "percent": 50},
        "algorithm": {"iterations": 3000, "generations": 8, "trees": 30},
        "variants": {
            name: {"learner": name}
            for name in (
                "cgp",
                "tree",
                "ridge",
                "nearest_neighbours",
                "random_forest",
                "gradient_boosting",
            )
        }
        | {"filtered": {"filter": "mutual_information"}},
        "folds": 2,
        "final": {"repeats": 1},
    }
    cli(write_study(folder, study), "--out", folder, "--workers", 1, report=True)
    return folder


def test_every_learner_predicts_numbers(priced):
    runs = cgp_hpc.load_runs(priced).set_index(["dataset", "variant", "percent"]).sort_index()
    assert (runs.loc["t", "test_score"].groupby("variant").median() > 0.75).all()
    assert (runs.loc["nguyen-7", "test_score"] < 0).all()
    assert runs.loc[("nguyen-7", "cgp", 0), "test_score"].min() > -0.1


def test_models_reproduce_their_scores_in_every_form(priced, tmp_path):
    runs = cgp_hpc.load_runs(priced).query("variant in ['cgp', 'tree', 'filtered']")
    for run in runs.itertuples():
        model, rows = (
            cgp_hpc.load_model(priced, run.run_id),
            cgp_hpc.load_test_rows(priced, run.run_id),
        )
        exec(model.export("python"), python := {})
        assert np.array_equal(predicted := model.predict(rows), python["predict"](rows), True)
        assert METRICS[run.score].score(predicted, rows[model.target].to_numpy()) == run.test_score
    (tmp_path / "m.json").write_text(cli("export", priced, run.run_id).stdout)
    rows.to_csv(tmp_path / "new.csv", index=False)
    printed = cli("predict", tmp_path / "m.json", tmp_path / "new.csv").stdout
    assert pd.read_csv(io.StringIO(printed))["price"].to_numpy() == pytest.approx(predicted)


def test_test_targets_do_not_reach_the_scaling():
    table = replace(PROBLEMS["pagie-1"].load(), task="regression", is_drawn=False)
    run = a_run("t", scale=True, iterations=200)
    # Folds share the tenths of the target evenly, so a changed target must stay in its tenth.
    is_changed = prepare(run, table).is_test & (table.labels > np.quantile(table.labels, 0.95))
    changed = replace(table, labels=np.where(is_changed, 1e6, table.labels))
    one, other = (execute(run, data) for data in (table, changed))
    assert one.details["nodes"].tobytes() == other.details["nodes"].tobytes()
    assert one.figures["test_score"] != other.figures["test_score"]


def test_the_regressor():
    results = check_estimator(cgp_hpc.CGPRegressor(nodes=100, iterations=1500), on_skip=None)
    assert sum(result["status"] == "passed" for result in results) > 40
    X, y = houses().drop(columns="price"), houses()["price"]
    fitted, python = cgp_hpc.CGPRegressor(iterations=5000, random_state=0).fit(X, y), {}
    assert fitted.score(X, y) == pytest.approx(fitted.trace_[1][-1], abs=1e-4)
    assert fitted.score(X, y) > 0.95
    exec(fitted.export("python"), python)
    assert np.array_equal(python["predict"](X), fitted.predict(X))
    with pytest.raises(ValueError, match="needs the score mean_absolute_error"):
        fitted.set_params(metric="accuracy").fit(X, y)
