"""The figures of tree GP."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from ..analysis.findings import Analysis
from ..analysis.summary import CONDITION
from ..study.identity import Condition
from .figures import logarithmic_x
from .panels import BLUE, ORANGE, sheets


def _by_condition(analysis: Analysis, fronts: pd.DataFrame) -> pd.DataFrame:
    conditions = analysis.layout[CONDITION].drop_duplicates()
    titles = [str(Condition(**row)) for row in conditions.to_dict("records")]
    return conditions.assign(kind="", group=titles).merge(fronts)


def front_movement(analysis: Analysis) -> Iterator[Figure]:
    def draw(axes: Axes, fronts: pd.DataFrame) -> None:
        fronts = fronts[fronts["run_id"] == fronts["run_id"].iloc[0]]
        last = fronts["generation"].max()
        for generation in np.unique(np.linspace(0, last, 6).round().astype(int)):
            rows, tint = (
                fronts[fronts["generation"] == generation],
                colormaps["viridis"](0.9 * generation / last),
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
        logarithmic_x(axes)

    return sheets(_by_condition(analysis, analysis.fronts), draw, "program size", "training score")


def score_by_size(analysis: Analysis) -> Iterator[Figure]:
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
        bins = (2 * np.log2(members["size"])).round()
        means = members.groupby(bins)[["size", "train_score", "test_score"]].mean()
        axes.plot(means["size"], means["train_score"], color=BLUE, label="training")
        axes.plot(means["size"], means["test_score"], color=ORANGE, label="held out")
        logarithmic_x(axes)

    fronts = analysis.fronts
    kept = fronts[(fronts["position"] >= 0) & fronts["dataset"].isin(analysis.tested_datasets)]
    return sheets(_by_condition(analysis, kept), draw, "program size", "score")
