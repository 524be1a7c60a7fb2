"""How a condition differs from its reference, and how sure that is."""

from collections.abc import Callable, Iterator, Mapping
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from ..study.identity import Condition
from .intervals import (
    FEWEST,
    TINY,
    Posterior,
    holm,
    of_searches,
    of_test_rows,
    on_new_data,
    on_these_rows,
)
from .samples import AREA, COST, SCORE, SIZE, Sample, with_shared_areas
from .scales import Sampling, Scale

LEVEL = 0.05  # the chance of any false claim in a measure
RELATIVE_MARGIN = 0.1  # sizes and costs this close are practically equal
MOSTLY_SOLVED = 0.9  # with fewer, a longer budget could show any difference in cost
UNSEEN_ROWS = 1.5  # if no row tells two conditions apart, three in as many new ones still may
LEAST_REAL = 0.25  # of the variance among candidates, since a few cannot show that none is
VERDICTS = ("worse", "equal", "better")
JUDGEMENT = ("low", "high", "p_worse", "p_equal", "p_better", "verdict")
COLUMNS = [
    *("measure", "metric", "mean", "reference_mean", "difference", "margin", *JUDGEMENT),
    *(f"new_data_{name}" for name in JUDGEMENT),
    *("nodes_differ", "selections_differ", "p_no_difference"),
    *("median", "reference_median"),
]
Chances = tuple[float, float, float]  # of VERDICTS
Estimator = Callable[[np.ndarray, np.ndarray, Scale], Posterior]
Transform = Callable[[np.ndarray], np.ndarray]


def verdict(p_worse: float, p_equal: float, p_better: float) -> str:
    """For one comparison alone. An effect needs the whole 95 % interval beyond the margin."""
    if max(p_worse, p_better) >= 0.975:
        return "worse" if p_worse > p_better else "better"
    return "equal" if p_equal >= 0.95 else "undecided"


def _as_is(values: np.ndarray) -> np.ndarray:
    return values


class Pair(NamedTuple):
    reference: Sample
    other: Sample
    scale: Scale

    @property
    def selections_differ(self) -> bool:
        return self.reference.selected != self.other.selected

    def posterior(self, measure: str, estimator: Estimator, *transforms: Transform) -> Posterior:
        """Where tuning chose other settings for the two, it might have chosen otherwise."""
        sides = list(zip(self[:2], transforms or (_as_is, _as_is), strict=True))
        first, second = (transform(sample.values[measure]) for sample, transform in sides)
        found = estimator(first, second, self.scale)
        for sample, transform in sides:
            if self.selections_differ and sample.selected:
                found = found.at_least(np.hypot(found.scale, _luck(sample, measure, transform)))
        return found


def _luck(sample: Sample, measure: str, transform: Transform) -> float:
    """The standard deviation of a measure over what tuning might have selected, if it is known.

    Candidates' means also differ by the noise of their runs, so they are shrunk by its share.
    """
    if measure not in sample.tuning:
        return np.nan
    chances, values = sample.chances, transform(sample.tuning[measure])
    if len(chances) == 1:
        return 0
    means, (candidates, runs) = values.mean(axis=1), values.shape
    residuals = values - means[:, None] - values.mean(axis=0) + means.mean()
    noise = (residuals**2).sum() / ((candidates - 1) * max(runs - 1, 1) * runs)
    real = max(1 - noise / (means.var(ddof=1) + TINY), LEAST_REAL)
    spread = chances @ (means - chances @ means) ** 2
    return float(np.sqrt(real**2 * spread + real * noise * (1 - chances @ chances)))


def _on_new_rows(pair: Pair) -> Posterior:
    """It is never surer than for these very rows."""
    here = pair.posterior(SCORE, on_these_rows)
    if pair.scale.sampling == Sampling.FIXED:
        found = here.plus(of_test_rows(pair.other.without_block - pair.reference.without_block))
    else:
        found = pair.posterior(SCORE, on_new_data)
    return found.no_narrower_than(here).at_least(UNSEEN_ROWS * pair.scale.grain)


def _chance_above(pair: Pair, measure: str, estimator: Estimator, *transforms: Transform) -> float:
    """That the other's values rank above the reference's, once each side is transformed."""
    sides = zip(transforms, pair[:2], strict=True)
    ordered = np.sort([transform(sample.values[measure]) for transform, sample in sides], axis=None)

    def rank(transform: Transform, values: np.ndarray) -> np.ndarray:
        values = transform(values)
        return (ordered.searchsorted(values) + ordered.searchsorted(values, "right")) / 2

    ranks = (partial(rank, transform) for transform in transforms)
    return pair.posterior(measure, estimator, *ranks).chances(0)[2]


def _chance_slower(pair: Pair, factor: float, estimator: Estimator) -> float:
    """That the other's runs rank after the reference's, even with their costs divided by `factor`.

    All that outlast the shorter budget are tied, since nothing more is known of them.
    """
    horizon = min(pair.reference.budget, pair.other.budget / factor)

    def censored(times: np.ndarray) -> np.ndarray:
        return np.where(times <= horizon, times, np.inf)

    return _chance_above(pair, COST, estimator, censored, lambda times: censored(times / factor))


def _rank_chances(pair: Pair, estimator: Estimator, margin: float) -> Chances:
    """For scores that are not all finite, and so have no mean. They are never called equal."""

    def merit(values: np.ndarray, gain: float = 0) -> np.ndarray:
        return np.fmax(pair.scale.sign * values + gain, -np.inf)

    def cautious(*both: Any) -> Posterior:
        return estimator(*both).no_narrower_than(on_these_rows(*both))

    helped, hindered = (
        _chance_above(pair, SCORE, cautious, merit, partial(merit, gain=gain))
        for gain in (margin, -margin)
    )
    return 1 - helped, np.nan, hindered


def _cost_chances(pair: Pair, estimator: Estimator) -> Chances:
    worse = _chance_slower(pair, 1 + RELATIVE_MARGIN, estimator)
    better = 1 - _chance_slower(pair, 1 / (1 + RELATIVE_MARGIN), estimator)
    horizon = min(pair.reference.budget, pair.other.budget, np.finfo(float).max)
    solved = min((one.values[COST] <= horizon).mean() for one in (pair.reference, pair.other))
    return worse, max(1 - worse - better, 0) if solved >= MOSTLY_SOLVED else np.nan, better


def is_higher_better(measure: str, scale: Scale) -> bool:
    return measure in (SCORE, AREA) and not scale.is_error


def is_relative(measure: str, scale: Scale) -> bool:
    """Whether the measure has units, so that only a ratio means the same on any data set."""
    return not is_higher_better(measure, scale)


def _compare(pair: Pair, measure: str, margin: float) -> dict[str, object]:
    reference, other, scale = pair
    horizon = min(reference.budget, other.budget) if measure == COST else np.inf

    def within(values: np.ndarray) -> np.ndarray:
        return np.minimum(values, horizon)

    means = [float(within(one.values[measure]).mean()) for one in (other, reference)]
    margin = RELATIVE_MARGIN if measure in (SIZE, COST) else margin
    medians = [float(np.median(one.values[measure])) for one in (other, reference)]
    by_rank = measure == SCORE and not np.isfinite(means).all()
    typical = np.nan_to_num(medians[1], posinf=0) if by_rank else means[1]
    margin *= abs(typical) if is_relative(measure, scale) else 1

    def judge(estimator: Estimator) -> tuple[object, ...]:
        if measure == SCORE and estimator is on_new_data:
            posterior = _on_new_rows(pair)
        else:
            posterior = pair.posterior(measure, estimator, within, within)
        if measure == COST:
            chances = _cost_chances(pair, estimator)
        elif by_rank:
            chances = _rank_chances(pair, estimator, margin)
        else:
            below, between, above = posterior.chances(margin)
            worse, better = (below, above) if is_higher_better(measure, scale) else (above, below)
            chances = worse, between, better
        return *posterior.interval(), *chances, verdict(*chances)

    values = [measure, scale.metric, *means, means[0] - means[1], margin]
    here = on_these_rows if measure == SCORE else of_searches
    values += [*judge(here), *judge(on_new_data)]
    values += [0 < reference.nodes != other.nodes > 0, pair.selections_differ]
    values.append(2 * min(pair.posterior(measure, here, within, within).chances(0)[::2]))
    return dict(zip(COLUMNS, values + medians, strict=True))


def _compare_group(
    members: list[dict[str, Any]], samples: Mapping[Condition, Sample], scale: Scale, margin: float
) -> Iterator[dict[str, object]]:
    reference, *others = found = [
        samples.get(Condition(*(member[key] for key in Condition._fields))) for member in members
    ]
    any_solved = any(np.isfinite(one.values.get(COST, np.inf)).any() for one in found if one)
    for member, other in zip(members[1:], others, strict=True):
        if reference and other:
            for measure in (SCORE, COST, SIZE, AREA):
                both = (
                    with_shared_areas(reference, other) if measure == AREA else (reference, other)
                )
                is_shared = all(measure in one.values for one in both)
                if is_shared and (measure != COST or any_solved):
                    yield member | _compare(Pair(*both, scale), measure, margin)


def level_for(datasets: int) -> float:
    """Where data sets are also compared together, those tests get half of the level."""
    return LEVEL / 2 if datasets >= FEWEST else LEVEL


def _claims(chances: np.ndarray, measures: np.ndarray, level: float) -> tuple[np.ndarray, ...]:
    """Each comparison's likeliest verdict, if Holm's correction over its measure leaves it."""
    p_values = np.minimum(2 * (1 - np.fmax.reduce(chances, axis=1)), 1)
    for measure in set(measures):
        p_values[measures == measure] = holm(p_values[measures == measure])
    likeliest = np.array(VERDICTS)[np.nan_to_num(chances).argmax(axis=1)]
    return p_values, np.where(p_values <= level, likeliest, "undecided")


def with_claims(table: pd.DataFrame) -> pd.DataFrame:
    """A score is claimed for new data. The other measures are of searches on these rows."""
    here, new = (
        table[[f"{scope}p_{name}" for name in VERDICTS]].to_numpy(float)
        for scope in ("", "new_data_")
    )
    measures, level = table["measure"].to_numpy(), level_for(table["dataset"].nunique())
    p_holm, claim = _claims(np.where((measures == SCORE)[:, None], new, here), measures, level)
    # What holds for new data holds for these rows, though a few repeats may not show it.
    claim_here = np.where(claim == "undecided", _claims(here, measures, level)[1], claim)
    # Among many comparisons, a score can surely differ without surely passing the margin.
    is_real = holm(table["p_no_difference"].where(measures == SCORE).to_numpy(float)) <= level
    is_real &= (claim_here == "undecided") & table["verdict"].isin(["worse", "better"]).to_numpy()
    claim_here = np.where(is_real, np.where(table["difference"] > 0, "higher", "lower"), claim_here)
    return table.assign(p_holm=p_holm, claim=claim, claim_here=claim_here)


@np.errstate(all="ignore")  # a score may not be finite
def effects(
    layout: pd.DataFrame,
    samples: Mapping[Condition, Sample],
    scales: Mapping[str, Scale],
    margin: float,
) -> pd.DataFrame:
    groups: dict[tuple[str, ...], list[dict[str, Any]]] = {}
    for member in layout.to_dict("records"):
        groups.setdefault((member["dataset"], member["kind"], member["group"]), []).append(member)
    rows = [
        row
        for (dataset, *_), members in groups.items()
        if dataset in scales
        for row in _compare_group(members, samples, scales[dataset], margin)
    ]
    return with_claims(pd.DataFrame(rows, columns=[*layout, *COLUMNS]))
