"""The critical-difference diagram."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from ..analysis.across import critical_difference
from ..analysis.findings import Analysis
from ..analysis.intervals import FEWEST
from ..analysis.samples import COST, SCORE
from .comparisons import across_title
from .panels import BLUE, GREY, label_rows, sheets
from .parts import Sheet


def cliques(ranks: np.ndarray, critical: float) -> list[tuple[int, int]]:
    """Of ascending mean ranks: the first and last of each longest stretch that does not differ."""
    lasts = ranks.searchsorted(ranks + critical, "right") - 1
    is_new = np.diff(lasts, prepend=-1) > 0
    return [
        (first, int(last)) for first, last in enumerate(lasts) if is_new[first] and last > first
    ]


def _draw(axes: Axes, group: pd.DataFrame) -> None:
    group = group.sort_values("mean_rank").assign(place=range(len(group)))
    ranks, size = group["mean_rank"].to_numpy(), len(group)
    critical = critical_difference(size, int(group["datasets"].iloc[0]))
    joined, left = cliques(ranks, critical), 0.8
    axes.hlines(group["place"], left, ranks, GREY, lw=0.6)
    axes.vlines(ranks, group["place"], size + 0.45 * len(joined), GREY, lw=0.6)
    axes.plot(ranks, group["place"], "o", color=BLUE, ms=4)
    for level, (first, last) in enumerate(joined):
        reach = ranks[first] - 0.03, ranks[last] + 0.03
        axes.hlines(size - 0.2 + 0.45 * level, *reach, "black", lw=2.5)
    axes.plot([1, 1 + critical], [-1, -1], "|-", color="black", lw=0.9)
    axes.text(1, -1.3, f"critical difference {critical:.2f}", size=8)
    label_rows(axes, group)
    axes.set(xlim=(left, max(size, 1 + critical) + 0.1), ylim=(size + 0.45 * len(joined), -2.2))
    axes.set_xlabel(f"mean rank by {'cost' if group['measure'].iloc[0] == COST else 'score'}")
    axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    axes.spines["left"].set_visible(False)


def critical_differences(analysis: Analysis) -> Iterator[Sheet]:
    table = analysis.across[analysis.across["datasets"] >= FEWEST]
    by_cost = {scale.metric for scale in analysis.scales.values() if scale.by_cost}
    is_cost = (table["measure"] == COST) & table["metric"].isin(by_cost)
    has_cost = is_cost.groupby([table["kind"], table["group"], table["metric"]]).transform("any")
    table = table[is_cost | ((table["measure"] == SCORE) & ~has_cost.astype(bool))]
    titles = [across_title(row) for row in table.itertuples()]
    return sheets(table.assign(dataset="", group=titles), _draw)
