"""What the figures share: their style, and a grid of one panel for each group."""

import textwrap
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import pandas as pd
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from ..study.grid import VARIANTS

ABOVE: Any = "outside upper center"
STYLE: Any = {
    "text.parse_math": False,  # users' names are not formulas
    "svg.fonttype": "none",
    "pdf.fonttype": 42,
    "font.size": 9,
    "axes.titlesize": 9.5,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "legend.frameon": False,
}
PER_ROW, PER_FIGURE = 3, 18
BLUE, ORANGE, GREEN, GREY = "#0072b2", "#d55e00", "#009e73", "#777777"
Draw = Callable[[Axes, pd.DataFrame], None]


def colour(rows: pd.DataFrame, layout: pd.DataFrame) -> object:
    """Percentages run along one scale, from a black baseline. Variants get distinct colours."""
    kind, place = rows["kind"].iloc[0], rows["place"].iloc[0]
    if kind == VARIANTS:
        return colormaps["tab10"](place % 10)
    last = layout.loc[layout["kind"] == kind, "place"].max()
    return colormaps["viridis"](0.2 + 0.65 * place / last) if place else "black"


def _sheet(groups: list[tuple[str, pd.DataFrame]], draw: Draw, labels: tuple[str, str]) -> Figure:
    columns = 2 if len(groups) == 4 else min(PER_ROW, len(groups))
    rows = -(-len(groups) // columns)
    figure = Figure((max(3.5 * columns, 6), max(2.3 * rows + 0.8, 3.6)), layout="constrained")
    entries: dict[str, Any] = {}
    for index, (title, members) in enumerate(groups):
        axes = figure.add_subplot(rows, columns, index + 1, title=textwrap.fill(title, 45))
        draw(axes, members)
        axes.set_xlabel(labels[0] if index + columns >= len(groups) else "")
        axes.set_ylabel(labels[1] if index % columns == 0 else "")
        entries |= dict(zip(*axes.get_legend_handles_labels()[::-1], strict=True))
    if entries:
        per_line = int(np.clip(figure.get_figwidth() * 12 // (max(map(len, entries)) + 8), 1, 8))
        figure.legend(entries.values(), entries, loc=ABOVE, ncols=per_line)
    return figure


def sheets(table: pd.DataFrame, draw: Draw, x_label: str, y_label: str) -> Iterator[Figure]:
    """`table` has the layout's columns."""
    for _, part in table.groupby(table["kind"] == VARIANTS):
        order = {name: place for place, name in enumerate(part["dataset"].unique())}
        part = part.sort_values(
            "dataset", key=lambda names, order=order: names.map(order), kind="stable"
        )
        groups = [(str(title), rows) for title, rows in part.groupby("group", sort=False)]
        for start in range(0, len(groups), PER_FIGURE):
            yield _sheet(groups[start : start + PER_FIGURE], draw, (x_label, y_label))
