"""The figures that compare conditions. Each function gives none, one or several."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter, MaxNLocator, NullFormatter

from ..analysis.findings import Analysis
from ..study.grid import VARIANTS
from .panels import BLUE, GREEN, GREY, ORANGE, colour, sheets

VERDICT_COLOURS = {"worse": ORANGE, "better": BLUE, "equal": GREEN, "undecided": GREY}


def logarithmic_x(axes: Axes) -> None:
    axes.set_xscale("log")
    axes.xaxis.set_major_formatter(EngFormatter(sep=""))
    axes.xaxis.set_minor_formatter(NullFormatter())


def _legend_name(rows: pd.DataFrame) -> str:
    return f" {rows['label'].iloc[0]}"  # a legend hides a name that starts with an underscore


def convergence(analysis: Analysis) -> Iterator[Figure]:
    def draw(axes: Axes, group: pd.DataFrame) -> None:
        for place, rows in group.groupby("place"):
            tint, rows = colour(rows, analysis.layout), rows[rows["iteration"] > 0]
            axes.fill_between(
                rows["iteration"], rows["low"], rows["high"], color=tint, alpha=0.09, lw=0
            )
            axes.plot(
                rows["iteration"],
                rows["mean"],
                color=tint,
                lw=1.2,
                label=_legend_name(rows),
                zorder=2 + (place == 0),
            )
        logarithmic_x(axes)

    return sheets(analysis.layout.merge(analysis.curves), draw, "iteration", "training score")


def effect_sizes(analysis: Analysis) -> Iterator[Figure]:
    scores = analysis.effects[analysis.effects["measure"] == "test_score"]

    def draw(axes: Axes, group: pd.DataFrame) -> None:
        margin = group["margin"].iloc[0]
        axes.axvspan(-margin, margin, color=GREEN, alpha=0.12, lw=0)
        axes.axvline(0, color="black", lw=0.6)
        axes.hlines(
            group["place"], group["new_data_low"], group["new_data_high"], "#bbbbbb", lw=0.8
        )
        for verdict, rows in group.groupby("verdict"):
            tint = VERDICT_COLOURS[str(verdict)]
            axes.hlines(rows["place"], rows["low"], rows["high"], tint, lw=2.2)
            axes.plot(rows["difference"], rows["place"], "o", color=tint, ms=5, label=verdict)
        axes.set_yticks(group["place"], group["label"])
        axes.set_ylim(group["place"].max() + 0.6, 0.4)
        same = scores[
            (scores["dataset"] == group["dataset"].iloc[0])
            & ((scores["kind"] == VARIANTS) == (group["kind"].iloc[0] == VARIANTS))
        ]
        ends = np.append(
            same[["difference", "low", "high", "new_data_low", "new_data_high"]], [-margin, margin]
        )
        axes.set_xlim(np.nanmin(ends) * 1.1, np.nanmax(ends) * 1.1)
        axes.xaxis.set_major_locator(MaxNLocator(5))

    return sheets(scores, draw, "test score minus the reference's", "")


def tuning(analysis: Analysis) -> Iterator[Figure]:
    def draw(axes: Axes, group: pd.DataFrame) -> None:
        for _, rows in group.groupby("place"):
            tint, x = colour(rows, analysis.layout), rows["nodes"] if by_nodes else rows["number"]
            axes.plot(
                x, rows["test_mean"], color=tint, lw=0.9, marker=".", ms=3, label=_legend_name(rows)
            )
            best = rows["selected"]
            axes.plot(
                x[best], rows["test_mean"][best], "o", color=tint, mec="white", ms=7, zorder=3
            )
        axes.xaxis.set_major_locator(MaxNLocator(5, integer=True))

    table = analysis.layout.merge(analysis.candidates)
    by_nodes = table["setting"].astype(str).str.fullmatch(r"nodes=\d+").all()
    table["number"] = table.groupby(["kind", "group", "place"]).cumcount() + 1
    return sheets(
        table, draw, "nodes" if by_nodes else "candidate, in ascending order", "tuning test score"
    )


def _attributes(analysis: Analysis, measure: str, y_label: str) -> Iterator[Figure]:
    def draw(axes: Axes, group: pd.DataFrame) -> None:
        for origin, tint, marker in (("original", BLUE, "o"), ("added", ORANGE, "s")):
            values = group[f"{origin}_{measure}"]
            axes.plot(
                group["percent"],
                values,
                marker=marker,
                ms=4,
                color=tint,
                label=f"{origin} attributes",
            )
        axes.axhline(0, color="black", lw=0.4)
        axes.xaxis.set_major_locator(MaxNLocator(6, integer=True))
        if measure == "connected":
            axes.set_ylim(-0.03, 1.05)

    table = analysis.layout.merge(analysis.attributes.dropna(subset="original_influence"))
    table = table[table["kind"].isin(analysis.ledger.grid.kinds)]
    return sheets(table, draw, "added attributes (%)", y_label)


def connected(analysis: Analysis) -> Iterator[Figure]:
    return _attributes(analysis, "connected", "share connected")


def influence(analysis: Analysis) -> Iterator[Figure]:
    return _attributes(analysis, "influence", "score lost if shuffled")
