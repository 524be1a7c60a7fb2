"""Laws come back as they were written, in their columns' own units."""

import numpy as np
import pandas as pd
import pytest
from printed import FUNCTIONS, outputs_of, terms_of

import cgp_hpc
from cgp_hpc import FormulaRegressor

LAWS = [
    ["7", "+ 2 * a", "- 0.5 * c"],
    ["2", "+ 3 * b * d"],
    ["3", "+ 2 * a", "+ b * c"],
    ["0", "+ a * b", "- c * d"],
    ["0", "+ 6.5 * a * b / c**2"],
    ["1", "+ 4 / d"],
    ["0", "+ 2 * sqrt(a) / sqrt(b)"],
    ["0", "+ b", "+ 2 * log(a)"],
]


def table_of(n_rows, seed=0):
    values = np.random.default_rng(seed).uniform(1, 9, (n_rows, 5)) * [1, 1, 1, 1, 1e4]
    return pd.DataFrame(values, columns=[*"abcde"])


def target(law, table):
    return eval(" ".join(law), FUNCTIONS | dict(table.items()))


@pytest.mark.parametrize("law", LAWS, ids=" ".join)
def test_an_exact_law_is_printed_as_it_was_written(law):
    table = table_of(200)
    fitted = FormulaRegressor(random_state=0).fit(table, target(law, table))
    assert terms_of(fitted.formula_) == {"y": law}


def test_a_study_finds_a_law_too(tmp_path):
    law, table = LAWS[4], table_of(200)
    study = {"datasets": [{"name": "mine", "target": "y", "task": "regression"}], "folds": 2}
    study |= {"algorithm": {"learner": "formula"}, "final": {"repeats": 1}}
    data = {"mine": table.assign(y=target(law, table))}
    with cgp_hpc.run(study, tmp_path, data, workers=1) as results:
        model = cgp_hpc.load_model(tmp_path, results.runs["run_id"].iloc[0])
    [_, term] = terms_of(model.export("formula"))["y"]
    assert term.endswith(" * a * b / c**2")
    assert float(term.split()[1]) == pytest.approx(6.5, rel=1e-4)


@pytest.mark.filterwarnings("ignore:.*far outside")
def test_a_ratio_is_finite_at_zero_and_every_export_agrees():
    table = table_of(200)
    fitted = FormulaRegressor(random_state=0).fit(table, np.sqrt(table["a"]) / table["b"])
    assert terms_of(fitted.formula_)["y"] == ["0", "+ sqrt(a) / b"]
    new, python = table_of(9, seed=1).assign(a=np.arange(-4.0, 5), b=np.arange(-4.0, 5)), {}
    predicted = fitted.predict(new)
    assert predicted == pytest.approx(outputs_of(fitted.formula_, new)["y"], rel=1e-5)
    exec(fitted.export("python"), python)
    assert python["predict"](new) == pytest.approx(predicted, rel=1e-6)
    assert r"\sqrt{\text{a}} / \text{b}" in fitted.export("latex")


@pytest.mark.parametrize(
    "draw",
    [
        lambda rng: rng.lognormal(0, 1.5, (300, 2)),
        lambda rng: rng.uniform(1, 9, (300, 2)) * [1, -1],
    ],
    ids=["long tails", "negative divisor"],
)
def test_a_ratio_is_found_although_few_rows_hold_its_variance(draw):
    for seed in range(5):
        X = draw(np.random.default_rng(seed))
        fitted = FormulaRegressor(random_state=0).fit(X, y := X[:, 0] / X[:, 1])
        [_, term] = terms_of(fitted.formula_)["y"]
        assert term.endswith(" x0 / x1")
        assert fitted.score(X, y) > 0.99999
