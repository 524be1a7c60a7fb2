"""Rows that share a group are less evidence than independent ones."""

import numpy as np
import pandas as pd
import pytest

import cgp_hpc
from cgp_hpc import FormulaRegressor
from cgp_hpc.errors import InputError


def visits(seed, people, each, within=0):
    """Three columns and most of the noise are the person's own."""
    rng, who = np.random.default_rng(seed), np.arange(people).repeat(each)
    X = np.column_stack([rng.normal(size=(people, 3))[who], rng.normal(size=len(who))])
    noise = rng.normal(size=people)[who] + rng.normal(0, 0.3, len(who))
    return X, X[:, 0] + within * abs(X[:, 3]) + noise, who


@pytest.mark.filterwarnings("ignore:.*outside the training range")
@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(("people", "each"), [(60, 5), (8, 50), (40, [400, 150, *[3] * 38])])
def test_what_is_peculiar_to_people_is_not_learnt(seed, people, each):
    X, y, who = visits(seed, people, each)
    linear = FormulaRegressor(rounds=0).fit(X, y)
    found = FormulaRegressor(random_state=0).fit(X, y, groups=who.astype(str))
    new = visits(9, 3000, 1)[:2]
    assert found.score(*new) > linear.score(*new) - 0.01


def test_a_bend_within_a_few_large_groups_is_found():
    new, leads = visits(9, 3000, 1, within=1)[:2], []
    for X, y, who in (visits(seed, 30, 20, within=1) for seed in range(4)):
        found = FormulaRegressor(random_state=0).fit(X, y, groups=who)
        leads.append(found.score(*new) - FormulaRegressor(rounds=0).fit(X, y).score(*new))
    assert min(leads) > 0
    assert np.mean(leads) > 0.1  # the bend is 0.15 of the variance


def test_a_curve_through_a_few_groups_is_found():
    dose = np.geomspace(0.1, 100, 8).repeat(6)
    y = np.log(dose) + np.random.default_rng(0).normal(0, 0.1, len(dose))
    found = FormulaRegressor(random_state=0).fit(dose[:, None], y, groups=dose)
    assert found.score(dose[:, None], np.log(dose)) > 0.99


def test_a_study_tells_the_formula_of_its_groups(tmp_path):
    X, y, who = visits(2, 60, 5)
    study = {
        "datasets": [{"name": "t", "target": "y", "task": "regression", "groups": "who"}],
        "compare": {"learner": ["ridge", "formula"]},
        "final": {"repeats": 1},
    }
    table = pd.DataFrame(X).add_prefix("x").assign(y=y, who=who)
    cgp_hpc.run(study, tmp_path, {"t": table}, workers=1)
    scores = cgp_hpc.load_runs(tmp_path).groupby("learner")["test_score"].mean()
    assert scores["formula"] > scores["ridge"] - 0.05


@pytest.mark.parametrize(("groups", "cause"), [([1], "expected 20"), ([None, 1] * 10, "row 0 has")])
def test_bad_groups_are_refused(groups, cause):
    with pytest.raises(InputError, match=f"groups: {cause}"):
        FormulaRegressor().fit(*visits(0, 10, 2)[:2], groups=groups)
