import itertools
import json
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from cgp_hpc import rank
from cgp_hpc.analysis.plackett_luce import sample_weights
from cgp_hpc.errors import InputError

CASES = json.loads(Path(__file__).with_name("cmpbayes_posteriors.json").read_text())["cases"]


@pytest.mark.parametrize("case", CASES, ids=[case["name"] for case in CASES])
def test_sampler_matches_cmpbayes(case):
    found, sd = rank(pd.DataFrame(case["ranks"])), np.array(case["sd"])
    error = np.hypot(sd / np.sqrt(found["ess"]), case["mcse_mean"])
    assert (abs(found["weight"] - case["mean"]) < 4 * error).all()
    assert found["p_top"].tolist() == pytest.approx(case["share_largest"], abs=0.025)
    assert sample_weights(np.array(case["ranks"]), 1).std(axis=(0, 1)) == pytest.approx(
        sd, rel=0.06
    )


def test_all_tied_gives_back_the_prior():
    weights = sample_weights(np.ones((50, 6)), 1)
    assert weights.mean(axis=(0, 1)) == pytest.approx(1 / 6, abs=0.006)
    assert weights.std(axis=(0, 1)) == pytest.approx((5 / (36 * 7)) ** 0.5, abs=0.006)


@pytest.mark.parametrize("prior", [1, 0.5])
def test_partly_tied_matches_enumeration(prior):
    scores = np.array(
        [[2, 2, 1, 1, 0], [3, 1, 1, 1, 0], [1, 1, 0, 1, 0], [4, 3, 3, 2, 2], [1, 1, 1, 1, 0]]
    )
    weights = np.random.default_rng(0).dirichlet([prior] * 5, 200_000)
    likelihood = np.ones(len(weights))
    for row in scores:
        orders = [o for o in itertools.permutations(range(5)) if (np.diff(row[list(o)]) <= 0).all()]
        likelihood *= sum(
            (weights[:, order] / weights[:, order[::-1]].cumsum(axis=1)[:, ::-1]).prod(axis=1)
            for order in orders
        )
    mean = np.average(weights, axis=0, weights=likelihood)
    sd = np.average((weights - mean) ** 2, axis=0, weights=likelihood) ** 0.5
    found = sample_weights(scores, 1, prior, draws=4000)
    assert found.mean(axis=(0, 1)) == pytest.approx(mean, abs=0.005)
    assert found.std(axis=(0, 1)) == pytest.approx(sd, abs=0.005)


def test_rank_keeps_names_and_refuses_gaps():
    scores = pd.DataFrame({"low": [0.1, 0.2, 0.1], "high": [0.9, 0.8, 0.7]})
    assert rank(scores).loc["high", "weight"] == pytest.approx(4 / 5, abs=0.01)  # Beta(4, 1)
    scores.loc[1, "low"] = None
    with pytest.raises(InputError, match="low has no score in row 1"):
        rank(scores)


def test_cmpbayes_is_used_fairly_or_explained():
    tied = pd.DataFrame(np.ones((50, 6)))
    if find_spec("cmpbayes"):
        assert rank(tied, backend="cmpbayes")["weight"].max() < 0.3
    else:
        with pytest.raises(InputError, match=r"pip install .*dpaetzel/cmpbayes"):
            rank(tied, backend="cmpbayes")
