"""The summary of tree GP's fronts."""

import numpy as np
import pandas as pd
import pytest
from scipy.stats import spearmanr

from cgp_hpc.analysis.fronts import poster_table

SIZES = np.arange(1, 13) ** 2
CONDITION = {"dataset": "mine", "variant": "", "redundancy": "none", "percent": 0}


def correlation(test_scores):
    """Training scores rise with size, as on any front. The seed is no part of the last front."""
    seed = {"generation": 0, "position": -1, "size": 999, "train_score": 1, "test_score": 0}
    runs = pd.DataFrame({"run_id": list(map(str, range(len(test_scores))))})
    members = [
        {"run_id": run, **member}
        for run, scores in zip(runs["run_id"], test_scores, strict=True)
        for member in [
            seed,
            *(
                {"generation": 9, "position": at, "size": size, "train_score": size / 144}
                | {"test_score": score}
                for at, (size, score) in enumerate(zip(SIZES, scores, strict=True))
            ),
        ]
    ]
    runs = runs.assign(**CONDITION, perfect=100, test_score=0.5, active_nodes=1)
    return poster_table(runs, pd.DataFrame(members), None)["size_score_correlation"].item()


def test_size_is_set_against_the_held_out_score():
    rng = np.random.default_rng(0)
    falling = rng.normal(0.8 - SIZES / 1000, 0.03, (3, len(SIZES))).round(2)
    expected = np.mean([spearmanr(SIZES, scores).statistic for scores in falling])
    assert correlation(falling) == pytest.approx(expected)
    assert expected < -0.5


def test_size_that_does_not_matter_shows_no_correlation():
    scores = np.random.default_rng(0).normal(0.5, 0.03, (100, len(SIZES)))
    assert correlation(scores) == pytest.approx(0, abs=0.1)
