"""The figures of tree GP."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from matplotlib import colormaps
from matplotlib.axes import Axes

from ..analysis.findings import Analysis
from ..analysis.summary import CONDITION
from ..study.identity import Condition
from .panels import BLUE, ORANGE, limit_to_typical, logarithmic, sheets
from .parts import Sheet


def _by_condition(analysis: Analysis, fronts: pd.DataFrame) -> pd.DataFrame:
    conditions = analysis.layout[CONDITION].drop_duplicates()
    titles = [str(Condition(**row)) for row in conditions.to_dict("records")]
    table, scores = (
        conditions.assign(kind="", group=titles).merge(fronts),
        ["train_score", "test_score"],
    )
    table[scores] = table[scores].mul(
        [analysis.scales[name].sign for name in table["dataset"]], axis=0
    )
    return table


def front_movement(analysis: Analysis) -> Iterator[Sheet]:
    def draw(axes: Axes, fronts: pd.DataFrame) -> None:
        fronts = fronts[fronts["run_id"] == fronts["run_id"].iloc[0]]
        last = fronts["generation"].max()
        for generation in np.unique(np.linspace(0, last, 6).round().astype(int)):
            rows, tint = (
                fronts[fronts["generation"] == generation],
                colormaps["viridis"](0.9 * generation / max(last, 1)),
            )
            axes.step(
                rows["size"],
                rows["train_score"],
                ".-",
                where="post",
                color=tint,
                lw=1,
                ms=4,
                label=f"generation {generation}",
            )
        logarithmic(axes.xaxis, fronts["size"])
        title = analysis.scales[fronts["dataset"].iloc[0]].title
        axes.set(xlabel="program size", ylabel=f"training {title}")

    return sheets(_by_condition(analysis, analysis.fronts), draw)


def score_by_size(analysis: Analysis) -> Iterator[Sheet]:
    def draw(axes: Axes, members: pd.DataFrame) -> None:
        axes.plot(
            members["size"],
            members["test_score"],
            ".",
            color=ORANGE,
            ms=2,
            alpha=0.15,
            rasterized=True,
        )
        scale, bins = (
            analysis.scales[members["dataset"].iloc[0]],
            (2 * np.log2(members["size"])).round(),
        )
        middle = "mean" if scale.is_bounded else "median"
        means = members.groupby(bins)[["size", "train_score", "test_score"]].agg(middle)
        axes.plot(means["size"], means["train_score"], color=BLUE, label="training")
        axes.plot(means["size"], means["test_score"], color=ORANGE, label="held out")
        logarithmic(axes.xaxis, members["size"])
        axes.set(xlabel="program size", ylabel=scale.title)
        limit_to_typical(axes.yaxis, scale, members["test_score"])

    fronts = analysis.fronts
    kept = fronts[(fronts["position"] >= 0) & fronts["dataset"].isin(analysis.tested_datasets)]
    return sheets(_by_condition(analysis, kept), draw)
