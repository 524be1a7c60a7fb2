"""The figures that compare conditions. Each function gives none, one or several."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import PercentFormatter

from ..analysis.findings import Analysis
from ..analysis.samples import AREA, SCORE
from ..analysis.scales import Sampling, Scale
from ..analysis.summary import CONDITION
from ..study.grid import VARIANTS
from .panels import (
    BLUE,
    GREEN,
    GREY,
    ORANGE,
    label_rows,
    limit_to_typical,
    line_style,
    logarithmic,
    sheets,
)
from .parts import Sheet
from .wording import condition_of

CLAIM_COLOURS = {"worse": ORANGE, "better": BLUE, "equal": GREEN, "undecided": GREY}
CLAIM_COLOURS |= {"lower": "black", "higher": "black"}


def _scale(analysis: Analysis, rows: pd.DataFrame) -> Scale:
    return analysis.scales[rows["dataset"].iloc[0]]


def convergence(analysis: Analysis) -> Iterator[Sheet]:
    """The paper's figures count iterations, which only compare where the offspring are as many."""
    is_papers = analysis.grid.design.protocol == "published" and not any(analysis.layout["variant"])
    clock = "iteration" if is_papers else "evaluations"

    def draw(axes: Axes, group: pd.DataFrame) -> None:
        scale = _scale(analysis, group)
        group, middle = group[group[clock] > 0], "mean" if scale.is_bounded else "median"
        for place, rows in group.groupby("place"):
            style, (times, low, high, line) = (
                line_style(rows, analysis.layout),
                rows[[clock, "low", "high", middle]].to_numpy().T,
            )
            axes.fill_between(times, low, high, color=style["color"], alpha=0.09, lw=0)
            axes.plot(times, line, lw=1.2, zorder=2 + (place == 0), **style)
        logarithmic(axes.xaxis, group[clock])
        limit_to_typical(axes.yaxis, scale, group[["low", "high"]].to_numpy())
        axes.set(xlabel=clock, ylabel=f"training {scale.title}")

    return sheets(analysis.layout.merge(analysis.curves), draw)


def share_solved(analysis: Analysis) -> Iterator[Sheet]:
    def draw(axes: Axes, group: pd.DataFrame) -> None:
        for _, rows in group.groupby("place"):
            style = line_style(rows, analysis.layout)
            axes.step(*rows[["evaluations", "solved"]].to_numpy().T, where="post", lw=1.2, **style)
        times = group["evaluations"]
        reach = times[group["solved"] > 0].min() / 2, times.max() * 1.05
        logarithmic(axes.xaxis, reach)
        axes.set(xlabel="evaluations", ylabel="runs solved", xlim=reach, ylim=(-0.03, 1.03))
        axes.yaxis.set_major_formatter(PercentFormatter(1))

    table = analysis.layout.merge(analysis.curves)
    return sheets(table[table.groupby("group")["solved"].transform("max") > 0], draw)


def boxes(analysis: Analysis) -> Iterator[Sheet]:
    def draw(axes: Axes, group: pd.DataFrame) -> None:
        scale = _scale(analysis, group)
        scores = [analysis.samples[condition_of(row)].values[SCORE] for row in group.itertuples()]
        ranked = scale.sign * np.fmax(scale.sign * np.reshape(scores, (len(group), -1)), -np.inf)
        finite = ranked[np.isfinite(ranked)]
        ends = (finite.min(), finite.max()) if finite.size else (0, 0)
        least, low, middle, high, most = np.quantile(ranked.clip(*ends), np.linspace(0, 1, 5), 1)
        places = group["place"].to_numpy()
        axes.hlines(places, least, most, GREY, lw=0.8)
        axes.hlines(places, low, high, "#9cc7e4", lw=9, zorder=2)
        axes.plot(middle, places, "|", color="black", ms=9, mew=1.4, zorder=3)
        lost = (~np.isfinite(ranked)).sum(axis=1)
        label_rows(
            axes,
            group.assign(
                label=group["label"] + [f" ({one} not finite)" * bool(one) for one in lost]
            ),
        )
        limit_to_typical(axes.xaxis, scale, finite)
        axes.set_xlabel("test " * (scale.sampling != Sampling.RUNS) + scale.title)

    scored = [one for one, sample in analysis.samples.items() if SCORE in sample.values]
    table = analysis.layout
    return sheets(table[[condition_of(row) in scored for row in table.itertuples()]], draw)


def _differences(analysis: Analysis, measure: str, what: str) -> Iterator[Sheet]:
    table = analysis.effects[analysis.effects["measure"] == measure]
    table = table[np.isfinite(table["difference"].astype(float))]
    ends = ["new_data_low", "new_data_high"] if measure == SCORE else ["low", "high"]

    def draw(axes: Axes, group: pd.DataFrame) -> None:
        margin = group["margin"].fillna(0).iloc[0]
        axes.axvspan(-margin, margin, color=GREEN, alpha=0.12, lw=0)
        axes.axvline(0, color="black", lw=0.6)
        for claim, rows in group.groupby("claim"):
            tint = CLAIM_COLOURS[str(claim)]
            axes.hlines(rows["place"], rows[ends[0]], rows[ends[1]], tint, lw=0.9)
            axes.plot(
                rows["difference"], rows["place"], "o", color=tint, ms=4, label=claim, zorder=4
            )
        if measure == SCORE:
            tints = group["claim_here"].map(CLAIM_COLOURS).tolist()
            axes.hlines(group["place"], group["low"], group["high"], tints, lw=3.2, alpha=0.6)
            for claim in sorted(set(group["claim_here"]) - set(group["claim"])):
                axes.plot([], color=CLAIM_COLOURS[claim], lw=3.2, label=f"{claim} on these rows")
        label_rows(axes, group)
        same = table[
            (table["dataset"] == group["dataset"].iloc[0])
            & ((table["kind"] == VARIANTS) == (group["kind"].iloc[0] == VARIANTS))
        ]
        reach = np.append(same[["difference", "low", "high", *ends]], [-margin, margin])
        if np.nanmin(reach) < np.nanmax(reach):
            axes.set_xlim(np.nanmin(reach) * 1.1, np.nanmax(reach) * 1.1)
        axes.set_xlabel(what.format(_scale(analysis, group).title))

    return sheets(table, draw)


def effect_sizes(analysis: Analysis) -> Iterator[Sheet]:
    return _differences(analysis, SCORE, "difference in {}")


def areas(analysis: Analysis) -> Iterator[Sheet]:
    return _differences(analysis, AREA, "difference in area")


def _by_setting(analysis: Analysis) -> pd.DataFrame:
    """A row for each candidate and each setting that is tuned, in a group for that setting."""
    table = analysis.layout.merge(analysis.candidates, on=CONDITION)
    table = table.assign(pair=[list(one.items()) for one in table["tuned"]]).explode("pair")
    keys, values = ([pair[side] for pair in table["pair"]] for side in (0, 1))
    return table.assign(key=keys, value=pd.array(values, object)).reset_index(drop=True)


def tuning(analysis: Analysis) -> Iterator[Sheet]:
    def draw(axes: Axes, group: pd.DataFrame) -> None:
        scale, values = _scale(analysis, group), list(dict.fromkeys(group["value"]))
        are_numbers = all(type(one) in (int, float) for one in values)
        values = sorted(values) if are_numbers else values
        by_cost = scale.by_cost and group["solved"].any()
        column = "mean_evaluations" if by_cost else "test_mean"
        are_numbers &= len(values) > 6  # a few are spaced evenly, and each is named
        places = dict(zip(values, values if are_numbers else range(len(values)), strict=True))
        for _, rows in group.groupby("place"):
            style, x = line_style(rows, analysis.layout), rows["value"].map(places.get)
            best = rows.groupby(x)[column].agg("min" if by_cost or scale.is_error else "max")
            if (share := rows["runs"] / rows["runs"].max()).min() < 1:  # a race
                axes.scatter(x, rows[column], 24 * share, lw=0, **style)
            else:
                axes.plot(best.index, best.to_numpy(), lw=0.9, marker=".", ms=3, **style)
            chosen, tint = rows["selected"], style["color"]
            axes.plot(x[chosen], rows[column][chosen], "o", color=tint, mec="white", ms=7, zorder=3)
        if not are_numbers:
            names = [
                "\n".join(map(str, one)) if isinstance(one, tuple) else str(one) for one in values
            ]
            axes.set_xticks(range(len(values)), names)
        elif 0 < 100 * values[0] <= values[-1]:
            logarithmic(axes.xaxis, values, is_count=False)
        if not by_cost:
            limit_to_typical(axes.yaxis, scale, group[column])
        what = "evaluations spent" if by_cost else scale.title
        axes.set(xlabel=group["key"].iloc[0], ylabel=f"{what} in tuning")

    if analysis.candidates.empty:
        return iter(())
    return sheets(_by_setting(analysis), draw, apart="key")


def _attributes(analysis: Analysis, measure: str, y_label: str) -> Iterator[Sheet]:
    def draw(axes: Axes, group: pd.DataFrame) -> None:
        for origin, name, tint, marker in (
            ("original", "original attributes", BLUE, "o"),
            ("source", "those that are copied", GREEN, "^"),
            ("added", "added attributes", ORANGE, "s"),
        ):
            if (values := group[f"{origin}_{measure}"]).notna().any():
                axes.plot(group["percent"], values, marker=marker, ms=4, color=tint, label=name)
        axes.axhline(0, color="black", lw=0.4)
        axes.set(xlabel="added attributes (%)", ylabel=y_label)
        if measure == "connected":
            axes.set_ylim(-0.03, 1.05)

    table = analysis.layout.merge(analysis.attributes)
    return sheets(table[table["kind"].isin(analysis.grid.kinds)], draw)


def connected(analysis: Analysis) -> Iterator[Sheet]:
    return _attributes(analysis, "connected", "share connected")


def influence(analysis: Analysis) -> Iterator[Sheet]:
    return _attributes(analysis, "influence", "loss if shuffled")
