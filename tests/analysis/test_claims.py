"""Claims from runs whose true distributions are known."""

import baycomp
import numpy as np
import pandas as pd
import pytest
from scipy import stats

from cgp_hpc.analysis import across, convergence, cost, effects, intervals
from cgp_hpc.analysis.finals import share_out
from cgp_hpc.analysis.samples import COST, SCORE, SIZE, Sample
from cgp_hpc.analysis.scales import Sampling, Scale
from cgp_hpc.registry import METRICS
from cgp_hpc.report.ranks import cliques
from cgp_hpc.store.format import DETAILS
from cgp_hpc.study.identity import Condition
from cgp_hpc.study.merits import merits_by_cost

FOLDS = Scale("score", "score")
SEARCHES = FOLDS._replace(sampling=Sampling.RUNS, paired=False)
CLEAR = ["worse", "better"]


def compare(*groups, scale=FOLDS):
    """Each group is a data set's samples, led by the reference. It gives `effects` and `across`."""
    samples = {
        Condition(str(name), "none", 0, str(place)): sample
        for name, group in enumerate(groups)
        for place, sample in enumerate(group)
    }
    layout = pd.DataFrame(samples.keys())
    layout = layout.assign(kind="variants", group=layout["dataset"], label=layout["variant"])
    layout["place"] = layout["variant"].astype(int)
    scales = dict.fromkeys(layout["dataset"], scale)
    table = effects.effects(layout, samples, scales, 0.01)
    return table, lambda: across.across(layout, table, scales)


def scores(rng, mean, repeats=10):
    return Sample({SCORE: rng.normal(mean, 0.025, (repeats, 5))})


def times(rng, median, budget):
    needed = median * rng.lognormal(0, 0.5, (10, 5))
    return Sample({COST: np.where(needed <= budget, needed, np.inf)}, budget)


def verdicts(sd, truth, repeats, paired, trials=1000):
    drawn = np.random.default_rng(0).normal(0, sd, (trials, 2, repeats, 5))
    scale = FOLDS._replace(paired=paired)
    chances = (intervals.on_these_rows(a, b + truth, scale).chances(0.01) for a, b in drawn)
    return pd.Series([effects.verdict(*one) for one in chances]).value_counts(normalize=True)


@pytest.mark.parametrize("paired", [True, False])
@pytest.mark.parametrize("repeats", [3, 10])
def test_false_verdicts_are_rare(repeats, paired):
    assert verdicts(0.05, 0, repeats, paired).filter(CLEAR).sum() <= 0.05


def test_real_effects_and_true_zeros_are_found():
    assert verdicts(0.025, -0.03, 10, True)["worse"] > 0.9
    assert verdicts(0.025, 0, 50, True)["equal"] > 0.9
    assert verdicts(0.025, 0.5, 2, True)["undecided"] == 1


def test_the_correlated_t_test_matches_baycomp():
    first, second = np.random.default_rng(1).normal([[[0.8]], [[0.81]]], 0.03, (2, 10, 5))
    expected = baycomp.CorrelatedTTest.probs(first.ravel(), second.ravel(), rope=0.01, runs=10)
    found = intervals.on_new_data(first, second, FOLDS).chances(0.01)
    assert found == pytest.approx(expected, abs=1e-12)


def test_claims_allow_for_the_number_of_comparisons():
    rng = np.random.default_rng(0)
    at_the_margin = [[scores(rng, 0.8), scores(rng, 0.7901)] for _ in range(200)]
    table, _ = compare(*at_the_margin, [scores(rng, 0.8), scores(rng, 0.65)])
    assert table["verdict"][:-1].isin(CLEAR).sum() > 1
    assert table["claim"].tolist() == ["undecided"] * 200 + ["worse"]
    assert table["claim_here"].isin(CLEAR).tolist() == [False] * 200 + [True]


def test_a_sure_loss_near_the_margin_keeps_its_direction_among_many():
    """As Abalone's under noise is in `quick`: 0.019, with a standard error of 0.002."""
    rng, steps = np.random.default_rng(0), np.tile([[-0.006], [0.006]], (5, 5))
    abalone = Sample({SCORE: np.full((10, 5), 0.106)}), Sample({SCORE: 0.087 + steps})
    table, _ = compare(abalone, *([scores(rng, 0.8), scores(rng, 0.8)] for _ in range(89)))
    assert table["claim_here"].tolist() == ["lower"] + ["undecided"] * 89


def test_new_data_is_never_surer_than_these_rows():
    rng = np.random.default_rng(0)
    table, _ = compare(*([scores(rng, 0.8, 3), scores(rng, 0.8, 3)] for _ in range(30)))
    assert (table["new_data_high"] >= table["high"] - 1e-12).all()


def test_holms_correction():
    found = intervals.holm(np.array([0.04, np.nan, 0.01, 0.03, 0.9]))
    assert found == pytest.approx([0.09, np.nan, 0.04, 0.09, 0.9], nan_ok=True)


def test_censored_costs_are_never_called_equal():
    def claim(median, other, budget):
        rng = np.random.default_rng(0)
        pair = times(rng, median, budget), times(rng, other, budget)
        return compare(pair, scale=SEARCHES)[0].loc[0, ["verdict", "claim"]].tolist()

    assert claim(2200, 8000, budget=1000) == ["undecided"] * 2  # 6 % solve, against none
    assert claim(2200, 8000, budget=3300) == ["worse"] * 2  # 80 %, against 4 %
    assert claim(2000, 1000, budget=1e6) == ["better"] * 2
    alike = Sample({COST: np.random.default_rng(0).normal(1000, 50, (10, 5))})
    assert compare([alike, alike], scale=SEARCHES)[0]["claim"].item() == "equal"


def test_the_median_cost_and_its_interval():
    assert cost.median_with_interval(np.array([[10.0], [np.inf], [np.inf]]))[0] == np.inf
    assert cost.median_with_interval(np.array([[10], [20], [40], [np.inf]]))[0] == 30
    median, low, high = cost.median_with_interval(np.arange(1.0, 102)[:, None])
    assert (median, low, high) == pytest.approx((51, 41, 61), abs=1)  # 1.96 * sqrt(101) / 2


def test_the_rank_test_matches_scipy():
    first, second = np.random.default_rng(0).integers([[0], [2]], 12, (2, 30))
    assert cost.rank_test(first, second) == pytest.approx(stats.mannwhitneyu(first, second).pvalue)


def test_the_first_to_solve_ranks_first():
    spent, solved = np.array([[50], [20], [99], [99]]), np.array([[1], [1], [0], [0]], bool)
    merits = merits_by_cost(np.array([[1.0], [0.99], [0.7], [np.nan]]), spent, solved)
    assert merits.ravel().tolist() == [2, 3, 1, 0]


@pytest.mark.parametrize(("chance", "claim"), [(0.4, "undecided"), (0.0001, "worse")])
def test_a_size_that_another_selection_would_undo_is_not_claimed(chance, claim):
    rng = np.random.default_rng(0)

    def tuned(chosen):
        tuning = {SIZE: rng.normal([[10], [40]], 3, (2, 20))}
        chances = np.roll([1 - chance, chance], chosen)
        final = {SIZE: rng.normal(10 + 30 * chosen, 3, (10, 5))}
        return Sample(final, selected=str(chosen), tuning=tuning, chances=chances)

    assert compare([tuned(0), tuned(1)])[0]["claim"].item() == claim


def test_a_lower_error_is_better_and_infinite_ones_go_by_rank():
    rng, error = np.random.default_rng(0), FOLDS._replace(is_error=True, is_bounded=False)
    group = [scores(rng, mean) for mean in (2, 1, 3, 2, 1, 2)]
    for sample, count in zip(group[3:], (1, 1, 48), strict=True):
        sample.values[SCORE].T.flat[:count] = np.inf
    table, summary = compare(group, group, scale=error)
    assert table["claim"].tolist()[:5] == ["better", "worse", "undecided", "better", "worse"]
    assert table["margin"].tolist() == pytest.approx([0.02] * 10, abs=0.001)
    assert summary()["wins"].tolist()[4:] == [2, 0]


def test_a_small_gain_is_found_across_data_sets():
    rng = np.random.default_rng(0)
    table, summary = compare(*([scores(rng, 0.8), scores(rng, 0.81)] for _ in range(20)))
    assert not table["claim"].isin(CLEAR).any()
    reference, other = summary().itertuples()
    assert other.claim == "better"
    assert other.p_holm == pytest.approx(stats.ttest_1samp(table["difference"], 0).pvalue)
    assert (other.wins, other.wins + other.losses) == ((table["difference"] > 0).sum(), 20)
    assert reference.mean_rank == pytest.approx(1 + other.wins / 20)


def test_critical_differences():
    for candidates in (2, 4, 30):
        reach = stats.studentized_range.ppf(0.95, candidates, np.inf)
        expected = reach * np.sqrt(candidates * (candidates + 1) / (12 * 14))
        assert across.critical_difference(candidates, 14) == pytest.approx(expected, rel=1e-3)
    assert cliques(np.array([1.0, 1.5, 2.2, 2.4, 4.0]), 1) == [(0, 1), (1, 3)]


def test_runs_keep_their_own_scores_where_their_folds_are_alike():
    hits, rows = np.array([[3, 1], [4, 2], [1, 0]]), np.array([[4, 2]] * 3)
    found = share_out(METRICS["balanced_accuracy"].pool, np.array([[hits], [rows], [rows]]))
    assert found.ravel() == pytest.approx((hits / rows).mean(axis=1))


def test_areas_follow_a_logarithmic_axis():
    steps = [(0, 0.1, 1), (1, 0.6, 100), (2, 1.0, 1000), (3, 9.0, 10**6)], [(0, 0.75, 5)]
    traces = [np.array(one, DETAILS["traces"]) for one in steps]
    assert convergence.areas(traces, 10, 10**4, floor=0.5) == pytest.approx([0.7, 0.75])


@pytest.mark.parametrize(
    ("gains", "name"),
    [
        ([8, 1, 1], "fast to slow"),
        ([1, 2, 7], "slow to fast"),
        ([3, 3, 4], "steady"),
        ([1, 8, 1], "slow, fast, slow"),
        ([5, 0, 5], "fast, slow, fast"),
        ([0, 0, 0], "flat"),
    ],
)
def test_shapes(gains, name):
    assert convergence.shape(np.array(gains) / 100) == name
