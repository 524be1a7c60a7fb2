"""Evaluations to solution. An unsolved run is only known to need more than its budget."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
from scipy.special import ndtr

from ..study.identity import Condition
from .intervals import FEWEST, holm
from .samples import COST, Sample
from .scales import Sampling, Scale
from .summary import CONDITION

RESAMPLES = 2000
COLUMNS = [
    *(*CONDITION, "runs", "solved", "budget", "median_evaluations", "median_low", "median_high"),
    *("mean_evaluations", "median", "restricted_mean"),
]


def _quantile(values: np.ndarray, share: float | list[float]) -> np.ndarray:
    """Always one of the values, so that an infinite one does no harm."""
    return np.quantile(values, share, method="inverted_cdf")


def median_with_interval(times: np.ndarray) -> np.ndarray:
    """The median of [unit, run], and a 95 % bootstrap interval that draws whole units.

    All censoring is at the budget, so the median is the plain one, if it is known.
    """
    if len(times) < FEWEST:
        return np.array([np.median(times), np.nan, np.nan])
    rng = np.random.default_rng(0)
    draws = (
        times[rng.integers(len(times), size=(100, len(times)))] for _ in range(RESAMPLES // 100)
    )
    medians = np.concatenate([np.median(one, axis=(1, 2)) for one in draws])
    return np.array([np.median(times), *_quantile(medians, [0.025, 0.975])])


def solving(
    runs: pd.DataFrame, samples: Mapping[Condition, Sample], scales: Mapping[str, Scale]
) -> pd.DataFrame:
    """What lies beyond the budget is NaN. A mean counts the budget, and so is a lower bound."""
    rows = []
    for (dataset, variant, kind, percent), own in runs.groupby(CONDITION):
        sample = samples[Condition(dataset, kind, percent, variant)]
        if (times := sample.values.get(COST)) is not None:
            units = times.reshape(-1, 1) if scales[dataset].sampling == Sampling.RUNS else times
            iterations = own["iterations"].astype(float).where(own["solved"], np.inf)
            row = [dataset, variant, kind, percent, len(own), own["solved"].mean(), sample.budget]
            row += [*median_with_interval(units), own["evaluations"].mean()]
            rows.append([*row, float(_quantile(iterations, 0.5)), own["iterations"].mean()])
    return pd.DataFrame(rows, columns=COLUMNS).replace(np.inf, np.nan)


def rank_test(first: np.ndarray, second: np.ndarray) -> float:
    """Mann and Whitney's p, in the normal approximation. scipy.stats takes a second to import."""
    ranks, pairs = pd.Series(np.append(first, second)).rank().to_numpy(), len(first) * len(second)
    excess = abs(ranks[: len(first)].sum() - len(first) * ranks.mean()) - 0.5
    spread = np.sqrt(pairs * ranks.var(ddof=1) / len(ranks))
    return min(2 * float(ndtr(-excess / spread)), 1) if spread else 1


def rank_tests(
    effects: pd.DataFrame, layout: pd.DataFrame, samples: Mapping[Condition, Sample]
) -> np.ndarray:
    """By row of `effects`: Mann and Whitney's p for cost, with Holm's correction, or NaN."""
    p_values = np.full(len(effects), np.nan)
    references = layout[layout["place"] == 0].set_index(["kind", "group"])
    for index in np.flatnonzero(effects["measure"] == COST):
        row = effects.iloc[index]
        both = [
            samples[Condition(*one[list(Condition._fields)])]
            for one in (references.loc[row["kind"], row["group"]], row)
        ]
        horizon = min(one.budget for one in both)
        times = np.array([np.minimum(one.values[COST], horizon + 1).ravel() for one in both])
        p_values[index] = rank_test(*times)
    return holm(p_values)
