import io
import json
import pickle
import re
import subprocess

import numpy as np
import pandas as pd
import pytest
import sympy
from helpers import BIN, ENV, ROOT, cli, tool, write_study
from sklearn.datasets import load_iris
from sklearn.metrics import balanced_accuracy_score
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler
from sklearn.utils.estimator_checks import check_estimator

import cgp_hpc
from cgp_hpc import CGPClassifier, Model
from cgp_hpc.data.redundancy import KINDS
from cgp_hpc.errors import InputError
from cgp_hpc.registry import FUNCTIONS, METRICS
from cgp_hpc.store.evolved import stored_model, stored_test_rows
from cgp_hpc.store.record import Record

NAMES = ["a \"b' {0}", "two\nlines \\", "größe 数 $_%&", "colour"]


def awkward_table(rows=240):
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.normal(50, 9, (rows, 3)).round(3), columns=NAMES[:3])
    table["colour"] = rng.choice(["red", 'gr"een', "blue"], rows)
    signal = table[NAMES[:3]].sum(axis=1) + 20 * (table["colour"] == "red")
    table["y"] = pd.qcut(signal, 3, labels=["007", "=low", "sehr groß"]).astype(str)
    table.loc[::17, NAMES[0]] = table.loc[::19, "colour"] = None
    return table


@pytest.fixture(scope="module")
def evolved(tmp_path_factory):
    folder = tmp_path_factory.mktemp("evolved")
    awkward_table().to_csv(folder / "t.csv", index=False)
    study = {
        "datasets": ["credit", {"name": "mine", "path": "t.csv", "target": "y"}],
        "redundancy": {"kinds": list(KINDS), "percent": 50},
        "algorithm": {"nodes": 200, "iterations": 1500},
        "variants": {"plain": {}, "extras": {"constants": [-1, 2], "filter": "correlation"}},
        "final": {"repeats": 2},
    }
    cli(write_study(folder, study), "--out", folder)
    return folder


@pytest.mark.filterwarnings("ignore::UserWarning")
def test_models_reproduce_their_test_scores(evolved):
    with Record(evolved) as record:
        for index, run in enumerate(record.runs):
            model = Model.model_validate_json(stored_model(record, index).export("json"))
            rows = stored_test_rows(record, index)
            predicted, labels = (
                np.array([model.classes.index(one) for one in values])
                for values in (model.predict(rows), rows[model.target])
            )
            assert METRICS["balanced_accuracy"].score(predicted, labels) == run["test_score"]
            exec(model.export("python"), python := {})
            assert (python["predict"](rows) == model.predict(rows)).all()
        assert len(record.runs) == 240


def test_export_and_predict_commands(evolved, tmp_path):
    runs = cgp_hpc.load_runs(evolved).query(
        "dataset == 'mine' and redundancy == 'noise' and added_used > 0"
    )
    run = runs.iloc[0]
    exported = cli("export", evolved, run["run_id"])
    assert "synthetic" in exported.stderr
    (tmp_path / "model.json").write_text(exported.stdout)
    rows = cgp_hpc.load_test_rows(evolved, run["run_id"])
    rows.iloc[:, ::-1].rename(columns=str.upper).to_csv(
        tmp_path / "new.csv", sep=";", decimal=",", index=False
    )
    printed = cli("predict", tmp_path / "model.json", tmp_path / "new.csv").stdout
    predicted = pd.read_csv(io.StringIO(printed), dtype=str)["y"]
    assert balanced_accuracy_score(rows["y"], predicted) == pytest.approx(
        run["test_score"], abs=1e-12
    )

    assert (
        "lacks the synthetic" in cli("predict", tmp_path / "model.json", evolved / "t.csv").stderr
    )
    rows[["y"]].assign(other=1).to_csv(tmp_path / "new.csv", index=False)
    assert (
        "no column"
        in cli("predict", tmp_path / "model.json", tmp_path / "new.csv", status=2).stderr
    )
    assert "picked from 2 by that score" in cli("export", evolved, "best:mine").stderr
    assert "best:" in cli("export", evolved, "best", status=2).stderr


def every_function():
    """A model in which each function reads awkwardly named columns and is an output."""
    parts = [
        {"column": name, "fill": 1, "mean": 50 * (name != "colour"), "scale": 9} for name in NAMES
    ]
    parts[3]["category"] = 1
    nodes = [
        {"function": one.name, "arguments": [0, 1, 2, 3][: one.arity]} for one in FUNCTIONS.values()
    ]
    return Model(
        format="cgp_hpc model",
        version=1,
        target="y",
        rule="largest",
        classes=[f"{NAMES[index % 3]}{index}" for index in range(len(nodes) + 1)],
        categories={"colour": ["blue", 'gr"een', "red"]},
        inputs=[{"name": part["column"], "parts": [part]} for part in parts],
        nodes=[*nodes, {"function": "constant", "value": -2.5}],
        outputs=list(range(4, 5 + len(nodes))),
    )


def test_python_and_sympy_compute_every_function():
    model, table, python, symbolic = every_function(), awkward_table(12).dropna(), {}, {}
    table.loc[3, NAMES[:2]] = 50
    coded = table.assign(colour=table["colour"].map(model.categories["colour"].index))
    expected = model.compute({name: coded[name].to_numpy(float) for name in NAMES}, len(table))
    exec(model.export("python"), python)
    assert python["outputs"](table) == pytest.approx(expected, abs=1e-6)
    exec(model.export("sympy"), symbolic)
    for row, wanted in zip(coded[NAMES].to_dict("records"), expected.T, strict=True):
        known = {sympy.Symbol(name, real=True): value for name, value in row.items()}
        for symbol, formula in symbolic["steps"]:
            known[symbol] = sympy.sympify(formula).subs(known, simultaneous=True)
        assert [float(known[one]) for one in symbolic["outputs"]] == pytest.approx(wanted, abs=1e-4)


def test_latex_and_dot_compile_and_keep_names(tmp_path):
    model = every_function()
    (tmp_path / "m.tex").write_text(
        r"\documentclass{article}\usepackage[T1]{fontenc}\usepackage{amsmath}\begin{document}"
        + f"\n{model.export('latex')}\\end{{document}}"
    )
    subprocess.run(
        [tool("pdflatex"), "-halt-on-error", "m.tex"], cwd=tmp_path, check=True, capture_output=True
    )
    text = subprocess.check_output([tool("pdftotext"), tmp_path / "m.pdf", "-"], text=True)
    assert "[U+6570]" in text
    assert "{0}" in text
    graph = json.loads(
        subprocess.check_output([tool("dot"), "-Tjson"], input=model.export("dot").encode())
    )
    drawn = {step["text"] for box in graph["objects"] for step in box["_ldraw_"] if "text" in step}
    assert {line for name in NAMES for line in name.split("\n")} <= drawn


def test_shared_parts_stay_shared():
    fields = every_function().model_dump()
    squarings = [{"function": "mul", "arguments": [n, n]} for n in range(3, 403)]
    model = Model(**fields | {"nodes": squarings, "outputs": [403], "classes": ["a", "b"]})
    assert all(len(model.export(form)) < 50_000 for form in ("python", "sympy", "latex", "dot"))


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"version": 3}, "upgrade"),
        ({"version": "one"}, "version Input should be a valid integer"),
        ({"outputs": [99]}, "not a position"),
        ({"nodes": [{"function": "add", "arguments": [0, 4]}]}, "2 earlier positions"),
        ({"classes": ["a"]}, "do not go together"),
    ],
)
def test_a_bad_model_file_is_refused(tmp_path, change, message):
    (tmp_path / "m.json").write_text(json.dumps(every_function().model_dump() | change))
    with pytest.raises(InputError, match=f"m.json.*{message}"):
        Model.load(tmp_path / "m.json")


def test_the_readmes_example_runs_as_written(tmp_path):
    readme = (ROOT / "README.md").read_text().split("## Your own data")[1]
    commands = re.findall(r"```\w+\n(.*?)```", readme, re.DOTALL)[0]
    flowers = load_iris(as_frame=True).frame.rename(columns={"target": "diagnosis"})
    flowers.to_csv(tmp_path / "patients.csv", index=False)
    flowers.drop(columns="diagnosis").to_csv(tmp_path / "new_patients.csv", index=False)
    assert len(commands.splitlines()) == 2
    env = ENV | {"PATH": f"{BIN}:{ENV['PATH']}"}
    subprocess.run(["bash", "-ec", commands], cwd=tmp_path, env=env, check=True)
    predicted = pd.read_csv(tmp_path / "predictions.csv")
    assert (predicted["diagnosis"] == flowers["diagnosis"]).mean() > 0.9


def test_scikit_learns_checks():
    results = check_estimator(CGPClassifier(nodes=100, iterations=1500), on_skip=None)
    assert sum(result["status"] == "passed" for result in results) > 45


def test_the_estimator_in_scikit_learns_tools():
    X, y = load_iris(return_X_y=True)
    pipeline = make_pipeline(MinMaxScaler(), CGPClassifier(iterations=3000, random_state=0))
    assert cross_val_score(pipeline, X, y).mean() > 0.85
    search = GridSearchCV(pipeline, {"cgpclassifier__iterations": [1, 3000]}, cv=3).fit(X, y)
    assert search.best_params_ == {"cgpclassifier__iterations": 3000}
    with pytest.raises(ValueError, match="nodes: should be at least 1"):
        CGPClassifier(nodes=0).fit(X, y)


def test_the_estimator_on_a_dataframe_with_text():
    table = awkward_table()
    X, y = table[NAMES], table["y"]
    one, many = (
        CGPClassifier(iterations=3000, restarts=4, n_jobs=jobs, random_state=1).fit(X, y)
        for jobs in (1, 2)
    )
    assert one.export() == many.export()
    predicted = pickle.loads(pickle.dumps(one)).predict(X)
    assert balanced_accuracy_score(y, predicted) == pytest.approx(one.trace_[1][-1])
    assert (Model.model_validate_json(one.export("json")).predict(X) == predicted).all()


def test_codes_and_truth_values_match_however_they_are_saved(tmp_path):
    X = pd.DataFrame({"stage": pd.Categorical([1.0, 2.0, 3.0] * 8), "flag": [True, False] * 12})
    y = np.where((X["stage"] == 2) & X["flag"], "b", "a")
    fitted, python = CGPClassifier(nodes=50, random_state=1).fit(X, y), {}
    exec(fitted.export("python"), python)
    for table in (X, X.astype({"stage": int}), X.astype(str)):
        table.to_csv(tmp_path / "new.csv", index=False)
        assert list(fitted.model_.predict(tmp_path / "new.csv")) == list(y)
        assert list(python["predict"](table)) == list(fitted.predict(table)) == list(y)
    with pytest.warns(UserWarning, match=r"'4' is new to the model \(24 of 24 rows"):
        fitted.predict(X.assign(stage=4))
    as_text = X.assign(bmi=["?", *map(str, range(23))])
    assert not fitted.fit(as_text, as_text["bmi"].str.len()).model_.categories.get("bmi")


def test_predict_says_when_it_skips_a_row(tmp_path):
    (tmp_path / "m.json").write_text(every_function().export("json"))
    table = awkward_table(5)
    table.loc[2] = None
    table.to_csv(tmp_path / "new.tsv", sep="\t", index=False)
    said = cli("predict", tmp_path / "m.json", tmp_path / "new.tsv", "--delimiter", r"\t").stderr
    assert "skipped 1 rows of empty cells, from line 5" in said
