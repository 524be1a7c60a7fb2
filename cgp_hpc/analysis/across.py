"""Conditions compared over several data sets, which are then the sample."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import ndtr

from ..study.grid import VARIANTS
from ..study.identity import Condition
from .effects import is_higher_better, is_relative, level_for
from .intervals import holm, of_mean
from .samples import AREA, COST, SCORE
from .scales import Scale

COLUMNS = [
    *("kind", "group", "place", "label", "variant", "redundancy", "percent", "measure", "metric"),
    *("title", "names"),
    *("datasets", "mean_rank", "wins", "ties", "losses", "is_relative", "difference", "low"),
    *("high", "p_holm", "claim"),
]


def critical_difference(candidates: int, datasets: int) -> float:
    """Nemenyi's, at 5 %: mean ranks that are further apart than this differ (Demšar, 2006)."""
    # The range of so many normal values, by quadrature; SciPy's takes a second to import.
    least, ranges = np.linspace(-8, 8, 161)[:, None], np.linspace(2, 9, 351)
    density = np.exp(-(least**2) / 2)
    within = (ndtr(least + ranges) - ndtr(least)) ** (candidates - 1)
    reach = np.interp(0.95, candidates * (density * within).sum(axis=0) / density.sum(), ranges)
    return float(reach * np.sqrt(candidates * (candidates + 1) / (12 * datasets)))


def _title(member: dict[str, Any]) -> str:
    """A group's, without its data set."""
    if member["kind"] == VARIANTS:
        return str(Condition("", member["redundancy"], member["percent"]))
    return ", ".join(filter(None, [member["variant"], member["kind"]]))


def _summarise(
    means: np.ndarray, higher_is_better: bool, relative: bool
) -> Iterator[dict[str, Any]]:
    """From means [data set, place]. `claim` is only a direction so far, and `p_holm` is plain."""
    merits = np.fmax(means if higher_is_better else -means, -np.inf).round(12)
    ranks = pd.DataFrame(merits).rank(axis=1, ascending=False).mean().tolist()
    values = np.log(means) if relative else means
    yield {"mean_rank": ranks[0], "claim": ""}
    for place in range(1, means.shape[1]):
        found = of_mean((values[:, place] - values[:, 0]).round(12))
        ends = np.array([found.mean, *found.interval()])
        wins, losses = (merits[:, place] > merits[:, 0]), (merits[:, place] < merits[:, 0])
        yield {
            "mean_rank": ranks[place],
            "wins": wins.sum(),
            "ties": (~wins & ~losses).sum(),
            "losses": losses.sum(),
            **dict(
                zip(
                    ("difference", "low", "high"), np.expm1(ends) if relative else ends, strict=True
                )
            ),
            "p_holm": 2 * np.min(found.chances(0)[::2]),
            "claim": "better" if (found.mean > 0) == higher_is_better else "worse",
        }


@np.errstate(all="ignore")
def across(
    layout: pd.DataFrame, effects: pd.DataFrame, scales: Mapping[str, Scale]
) -> pd.DataFrame:
    """Only data sets with the same metric, and every condition of a group, are taken together.

    In regression one run can make a mean infinite, so there a data set's score is its median.
    """
    members: dict[tuple[str, str], dict[int, dict[str, Any]]] = {}
    for one in layout.to_dict("records"):
        members.setdefault((one["kind"], _title(one)), {})[one["place"]] = one
    found: dict[tuple[str, ...], dict[str, list[float]]] = {}
    for one in effects.to_dict("records"):
        by_dataset = found.setdefault((one["kind"], _title(one), one["measure"], one["metric"]), {})
        is_wild = one["measure"] == SCORE and not scales[one["dataset"]].is_bounded
        middle = "median" if is_wild else "mean"
        value, reference = np.float64(one[middle]), one[f"reference_{middle}"]
        first, *_ = values = by_dataset.setdefault(one["dataset"], [reference])
        if one["measure"] in (COST, AREA) and reference != first:  # this pair had another budget
            is_ratio = is_relative(one["measure"], scales[one["dataset"]])
            value = first * value / reference if is_ratio else first + value - reference
        values.append(float(value))
    rows = []
    for (kind, title, measure, metric), by_dataset in found.items():
        group, scale = members[kind, title].values(), scales[next(iter(by_dataset))]
        names = [name for name, one in by_dataset.items() if len(one) == len(group)]
        means = np.array([by_dataset[name] for name in names])
        if len(means) > 1:
            relative = is_relative(measure, scale)
            shared: dict[str, object] = {
                "group": title,
                "measure": measure,
                "metric": metric,
                "title": scale.title,
            }
            shared |= {"datasets": len(means), "names": ", ".join(names), "is_relative": relative}
            own = _summarise(means, is_higher_better(measure, scale), relative)
            rows += [member | shared | one for member, one in zip(group, own, strict=True)]
    table = pd.DataFrame(rows, columns=COLUMNS).astype({"p_holm": float})
    table["p_holm"] = table.groupby("measure")["p_holm"].transform(lambda p: holm(p.to_numpy()))
    is_shown = table["p_holm"] <= level_for(effects["dataset"].nunique())
    return table.assign(claim=table["claim"].where(is_shown | (table["place"] == 0), "undecided"))
