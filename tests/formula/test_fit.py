"""The `fit` command, and formulas in studies."""

import io
import re

import numpy as np
import pandas as pd
import pytest
from printed import outputs_of

import cgp_hpc
from cgp_hpc.cli import _dispatch
from cgp_hpc.parallel import launcher


@pytest.fixture
def command(tmp_path, capsys, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(launcher, "use_one_thread", lambda: None)

    def run(line, table=None, status=0):
        if table is not None:
            table.to_csv("table.csv", index=False)
        assert _dispatch(line.split()) == status
        return capsys.readouterr()

    return run


def patients(n_rows=400):
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.normal(50, 10, (n_rows, 3)).round(1), columns=["age", "dose", "shoe"])
    table["risk"] = abs(table["dose"] - 50) + table["age"] / 4 + rng.normal(size=n_rows)
    return table.assign(state=np.where(table["risk"] > 24, "sick", "well"))


def figures(text, title):
    return list(map(float, re.search(rf"^  {title}.*?((  +\S+)+)$", text, re.M)[1].split()))


def test_fit_scores_prints_and_writes_a_model_for_predict(command, tmp_path):
    out, err = command("fit table.csv --target state --drop risk --folds 3", table := patients())
    assert "'dose': numbers from" in err
    formula, linear, chance = figures(err, "balanced accuracy")
    assert (formula > 0.9, linear < 0.75, chance) == (True, True, 0.5)
    recalls = [figures(err, f"recall of '{label}'") for label in ("sick", "well")]
    assert np.mean(recalls, axis=0) == pytest.approx([formula, linear], abs=1e-3)
    (tmp_path / "model.json").write_text(out)
    printed = cgp_hpc.Model.load("model.json").export("formula")
    assert printed.strip() in err
    [log_odds] = outputs_of(printed, table).values()
    found = pd.read_csv(io.StringIO(command("predict model.json table.csv --probabilities").out))
    assert (found["state"] == np.where(log_odds > 0, "well", "sick")).all()
    assert found["probability of well"].tolist() == pytest.approx(
        1 / (1 + np.exp(-log_odds)), abs=1e-5
    )


def test_a_shorter_formula_scores_as_was_promised(command):
    line, table = "fit table.csv --target risk --drop state --folds 2", patients()
    err = command(line, table).err
    assert "taken as a quantity" in err
    promised = figures(err.partition("Shorter")[2], "R²")[0]
    assert (
        figures(command(f"{line} --max-terms 1").err, "R²")[0] == promised < figures(err, "R²")[0]
    )


@pytest.mark.parametrize(
    ("values", "task"),
    [(range(3), "classes"), ([0.5, 1.5], "classes"), (range(40), "a quantity")],
)
def test_a_numeric_target_is_classes_only_if_it_has_few_values(command, values, task):
    table = patients().assign(y=np.resize(values, 400))
    assert f"taken as {task}" in command("fit table.csv --target y --rounds 0", table).err


def test_rows_of_one_group_never_score_each_other(command):
    rng = np.random.default_rng(0)
    people = pd.DataFrame(rng.normal(size=(24, 12))).add_prefix("x").assign(y=[*"ab"] * 12)
    visits = people.loc[people.index.repeat(10)].rename_axis("who").reset_index()
    line = "fit table.csv --target y --rounds 0"
    err = command(line, visits.drop(columns="who")).err
    assert "stay in a fold" in err
    assert max(figures(err, "balanced accuracy")) < 0.7
    visits["x0"] += rng.normal(size=240) / 100
    assert max(figures(command(f"{line} --groups who", visits).err, "balanced accuracy")) < 0.7
    assert figures(command(f"{line} --drop who").err, "balanced accuracy")[1] > 0.75


def test_a_fitted_model_is_exported_and_says_where_it_holds_a_value_back(command, tmp_path):
    line = pd.DataFrame({"dose": np.linspace(0, 12, 30), "share": [f"{n}%" for n in range(30)]})
    out, err = command("fit table.csv --target share --rounds 0", line)
    assert "the target is a fraction" in err
    (tmp_path / "model.json").write_text(out)
    assert command("export model.json --format formula").out.strip() in err
    assert "say which run" in command("export .", status=2).err
    assert not command("predict model.json table.csv", pd.DataFrame({"dose": [12.0]})).err
    said = command("predict model.json table.csv", pd.DataFrame({"dose": [5, 16]})).err
    assert re.search("1 of 2 rows are outside .* such as 16; the formula takes the nearer", said)


def test_a_column_that_gives_the_target_away_is_named(command):
    err = command("fit table.csv --target state --rounds 0", patients()).err
    assert "follows on every row from 'risk' alone; --drop a column" in err


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("table.csv --target state", "'id': it only counts the rows.* --drop, or .*--keep"),
        ("table.csv --target stat", "did you mean 'state'"),
        ("absent.csv --target state", "absent.csv does not exist"),
        ("table.csv --target state --drop id --score r2", "table.csv: its task is classification"),
        ("table.csv --target state --drop id --penalty 0", "--penalty: should be at least"),
        ("table.csv --target state --drop id --folds 1", "folds: should be from 2"),
        ("table.csv --target state --drop id --task regression", "is not a number"),
        ("table.csv --target huge --drop id", "float32, which cannot hold the target 'huge'"),
    ],
)
def test_bad_input_is_refused_with_nothing_on_standard_output(command, line, message):
    table = patients().assign(id=range(400), huge=lambda table: table["risk"] * 1e40)
    out, err = command(f"fit {line}", table, status=2)
    assert not out
    assert re.search(message, err)


@pytest.mark.parametrize(("target", "task"), [("state", "classification"), ("risk", "regression")])
def test_a_studys_formulas_reproduce_their_scores(command, tmp_path, target, task):
    table = patients().drop(columns=list({"state", "risk"} - {target}))
    study = {
        "datasets": [{"name": "mine", "target": target, "task": task}],
        "redundancy": {"kinds": ["mixture"], "percent": [100]},
        "algorithm": {"learner": "formula", "rounds": 4},
        "folds": 2,
        "final": {"repeats": 1},
    }
    with cgp_hpc.run(study, "out", {"mine": table}, workers=1) as results:
        assert results.write_report().exists()
    runs = cgp_hpc.load_runs("out")
    assert runs["test_score"].min() > 0.85
    for run in runs.itertuples():
        model, rows = (
            cgp_hpc.load_model("out", run.run_id),
            cgp_hpc.load_test_rows("out", run.run_id),
        )
        [values] = outputs_of(model.export("formula"), rows).values()
        if task == "regression":
            score = 1 - ((values - rows["risk"]) ** 2).mean() / rows["risk"].var(ddof=0)
        else:
            score = ((values > 0) == (rows["state"] == "well")).groupby(rows["state"]).mean().mean()
        assert score == pytest.approx(run.test_score, abs=1e-5)
    assert "identical" in command(f"replay out {run.run_id}").out
    assert r"\text{dose}" in command("export out best --format latex").out
