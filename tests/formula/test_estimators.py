import pickle
import re
import time

import numpy as np
import pandas as pd
import pytest
from printed import outputs_of, terms_of
from sklearn.base import clone
from sklearn.datasets import load_iris
from sklearn.utils.estimator_checks import check_estimator

from cgp_hpc import CGPClassifier, FormulaClassifier, FormulaRegressor, Model
from cgp_hpc.errors import InputError
from cgp_hpc.formula import growth


def houses(n_rows, seed=2):
    rng = np.random.default_rng(seed)
    table = pd.DataFrame(
        {
            "area (m2)": rng.uniform(30, 200, n_rows).round(),
            "year": rng.integers(1950, 2020, n_rows),
            "max": rng.lognormal(size=n_rows) * 1e-6,
            "town": rng.choice(["Ely", "King's Lynn", "Diss"], n_rows),
            "shoe": rng.normal(size=n_rows),
        }
    )
    table.loc[::50, "area (m2)"] = 115
    price = table["area (m2)"] * np.where(table["town"] == "Ely", 4000, 2500)
    price += 9000 * np.maximum(table["year"] - 1990, 0) + 4e4 * np.log(table["max"])
    table.loc[::50, "area (m2)"] = np.nan
    return table, price + rng.normal(size=n_rows) * 2e4


@pytest.fixture(scope="module")
def pricer():
    return FormulaRegressor(random_state=0).fit(*houses(600))


def evolved(estimator):
    terms = [term for one in terms_of(estimator.formula_).values() for term in one[1:]]
    return [term for term in terms if not re.fullmatch(r"[-+] (\S+ \* )?x\d+", term)]


@pytest.mark.parametrize("kind", [FormulaClassifier, FormulaRegressor])
def test_scikit_learns_checks(kind):
    results = check_estimator(kind(rounds=1, term_evaluations=100), on_skip=None)
    passed = {result["check_name"] for result in results if result["status"] == "passed"}
    assert "check_sample_weight_equivalence_on_dense_data" in passed


@pytest.mark.filterwarnings("ignore:.*far outside")
def test_the_printed_formula_is_the_model_near_and_far(pricer):
    table, price = houses(300, seed=1)
    assert pricer.score(table, price) > 0.98
    assert "shoe" not in pricer.formula_
    assert len(terms_of(pricer.formula_)["y"]) <= 8
    far = table.assign(**{"area (m2)": 1e300 * (-1) ** np.arange(300), "max": -table["max"]})
    for rows in (table, far):
        assert outputs_of(pricer.formula_, rows)["y"] == pytest.approx(pricer.predict(rows), abs=9)


def test_probabilities_are_those_of_the_printed_scores_and_of_every_export(tmp_path):
    X, y = load_iris(return_X_y=True, as_frame=True)
    fitted = FormulaClassifier(random_state=0).fit(X, y)
    scores = outputs_of(fitted.formula_, X)
    odds = np.exp([scores[f"score of {label}"] + np.zeros(150) for label in range(3)]).T
    chances = fitted.predict_proba(X)
    assert chances == pytest.approx(odds / odds.sum(axis=1, keepdims=True), abs=1e-5)
    assert (fitted.predict(X) == y).mean() > 0.95
    (tmp_path / "model.json").write_text(fitted.export())
    model, python = Model.load(tmp_path / "model.json"), {}
    exec(model.export("python"), python)
    assert model.export("formula") == fitted.formula_
    assert model.predict_proba(X) == pytest.approx(chances[:, model.classes], abs=1e-12)
    assert np.array_equal(python["predict_proba"](X), model.predict_proba(X))


def test_other_models_have_no_formula_or_probabilities():
    X, y = load_iris(return_X_y=True)
    model = CGPClassifier(nodes=20, iterations=20, random_state=0).fit(X, y).model_
    with pytest.raises(InputError, match="learner: formula"):
        model.export("formula")
    with pytest.raises(InputError, match="probabilities"):
        model.predict_proba(X)


def test_a_point_of_the_front_is_what_that_cap_gives(pricer):
    table, price = houses(600)
    front, short = pricer.front_, pickle.loads(pickle.dumps(pricer)).with_terms(2)
    assert front.index.tolist() == list(range(len(terms_of(pricer.formula_)["y"])))
    assert front["train_score"].is_monotonic_increasing
    assert len(terms_of(short.formula_)["y"]) == 3
    assert short.score(table, price) == pytest.approx(front["train_score"][2], abs=1e-3)
    assert clone(short).fit(table, price).predict(table) == pytest.approx(
        short.predict(table), abs=2000
    )


def test_it_finds_the_sign_of_a_product():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(6000, 20))
    y = (X[:, 3] * X[:, 11] > 0) ^ (rng.random(6000) < 0.1)
    assert (
        FormulaClassifier(random_state=0).fit(X[:1000], y[:1000]).score(X[1000:], y[1000:]) > 0.87
    )


@pytest.mark.parametrize(
    "twist", ["classes", "numbers", "rare class", "copies", "weights", "tails"]
)
def test_noise_gets_no_evolved_term(twist):
    found = 0
    for seed in range(10):
        rng = np.random.default_rng(seed)
        X, y = rng.normal(size=(400, 10)), rng.standard_t(2 if twist == "tails" else 99, size=400)
        weights = rng.integers(1, 5000, size=400) if twist == "weights" else None
        X, y = (one.repeat(5 if twist == "copies" else 1, axis=0) for one in (X, y))
        if twist in ("classes", "rare class"):
            estimator, y = FormulaClassifier(), y > 1.5 * (twist == "rare class")
        else:
            estimator = FormulaRegressor()
        found += bool(evolved(estimator.set_params(random_state=seed).fit(X, y, weights)))
    assert found <= 1


def test_counts_in_a_table_of_few_values_are_evidence():
    cells = np.array([[a, b, y] for a in (0, 1) for b in (0, 1) for y in (0, 1)])
    counts = np.where(cells[:, 0] ^ cells[:, 1] == cells[:, 2], 700, 300)
    fitted = FormulaClassifier(random_state=0).fit(cells[:, :2], cells[:, 2], counts)
    assert fitted.predict_proba(cells[::2, :2])[:, 1] == pytest.approx(
        [0.3, 0.7, 0.7, 0.3], abs=0.01
    )


@pytest.mark.parametrize(
    ("class_weight", "expected"), [("balanced", 0.5), (None, 0.1), ({"rare": 3}, 0.25)]
)
def test_class_weights_set_the_base_rate(class_weight, expected):
    X, y = np.tile(np.arange(50.0), 10)[:, None], np.repeat(["common"] * 9 + ["rare"], 50)
    fitted = FormulaClassifier(class_weight=class_weight).fit(X, y)
    assert fitted.predict_proba(X)[:, 1] == pytest.approx(expected, abs=2e-3)


def test_a_copy_of_a_column_adds_no_term():
    X, y = load_iris(return_X_y=True)
    once, twice = (
        FormulaClassifier(rounds=0).fit(one, y == 2).formula_
        for one in (X, np.hstack([X, 1 - 2 * X]))
    )
    assert once == twice


def test_a_wide_table_and_a_long_one(monkeypatch):
    monkeypatch.setattr(growth, "MOST_ROWS", 2048)
    rng = np.random.default_rng(0)
    for shape in [(150, 1500), (6000, 4)]:
        X = rng.normal(size=shape)
        y = 2 * X[:, 1] + X[:, -1] ** 2 + rng.normal(size=len(X)) / 10
        fitted = FormulaRegressor(random_state=0).fit(X, y)
        assert fitted.score(X, y) > 0.99
        assert len(set(fitted.model_.columns()) - {"x1", f"x{shape[1] - 1}"}) <= 1


def test_ctrl_c_keeps_the_best_formula_so_far(monkeypatch, capsys):
    table, price = houses(600)
    expected, advance = (
        FormulaRegressor(rounds=2, random_state=0).fit(table, price),
        growth.Growth.advance,
    )

    def interrupted(self):
        if self.rounds == 2:
            raise KeyboardInterrupt
        return advance(self)

    monkeypatch.setattr(growth.Growth, "advance", interrupted)
    with pytest.warns(UserWarning, match="interrupted"):
        fitted = FormulaRegressor(verbose=True, random_state=0).fit(table, price)
    assert (fitted.ended_by_, fitted.formula_) == ("interrupt", expected.formula_)
    assert re.findall(r"round (\d)", capsys.readouterr().err) == [*"012"]


def test_the_time_limit_ends_the_search(monkeypatch):
    monkeypatch.setattr(time, "monotonic", iter(range(999)).__next__)
    fitted = FormulaRegressor(time_limit=2.5, random_state=0).fit(*houses(600))
    assert (fitted.ended_by_, fitted.n_iter_) == ("time_limit", 2)


@pytest.mark.parametrize(
    ("parameters", "weights", "message"),
    [
        ({"max_terms": 0}, None, "max_terms: should be at least 1"),
        ({"time_limit": "soon"}, None, "time_limit: expected seconds"),
        ({"class_weight": {7: 2}}, None, "there is no class 7"),
        ({"class_weight": {0: -1}}, None, "not negative"),
        ({}, [1, -1, 1, 1], "row 1 has a negative weight"),
    ],
)
def test_bad_parameters_are_refused(parameters, weights, message):
    with pytest.raises(InputError, match=message):
        FormulaClassifier(**parameters).fit([[0], [1], [2], [3]], [0, 0, 1, 1], weights)


def test_a_class_of_three_rows_does_not_hide_what_tells_the_others_apart():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(300, 9))
    y = (X[:, 0] + 2 * X[:, 1] * X[:, 2] + rng.logistic(size=300) > -0.5) * 1
    X[:3], y[:3] = 0.3 * X[:3], 2  # nothing sets them apart
    classifier = FormulaClassifier(random_state=0).fit(X, y)
    predicted = classifier.predict(X)
    assert min((predicted == y)[y == one].mean() for one in (0, 1)) > 0.5
    recall = np.mean([(predicted == y)[y == one].mean() for one in range(3)])
    assert classifier.front_["train_score"].iloc[-1] == pytest.approx(recall, abs=0.02)
