"""What the figures share: their style, and a grid of one panel for each group.

Matplotlib's own layout measures every tick several times over, which took most of a report's time.
So the margins are worked out here, in inches.
"""

import textwrap
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties
from matplotlib.textpath import text_to_path
from matplotlib.ticker import EngFormatter, LogLocator, MaxNLocator, NullLocator, ScalarFormatter

from ..analysis.scales import Scale
from ..study.grid import VARIANTS
from .parts import Sheet

STYLE: Any = {
    "text.parse_math": False,  # users' names are not formulas
    "svg.fonttype": "none",
    "pdf.fonttype": 42,
    "font.size": 9,
    "axes.titlesize": 9.5,
    "axes.titley": 1,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.formatter.useoffset": False,
    "legend.frameon": False,
}
PER_ROW, PER_FIGURE = 3, 18
WIDTH, HEIGHT, LINE, GAP = 2.6, 1.7, 0.16, 0.12  # a panel; a line of text; between things
WORST_SHOWN = -1  # of R²
TITLE_LETTERS, LABEL_LETTERS = 36, 26
BLUE, ORANGE, GREEN, GREY = "#0072b2", "#d55e00", "#009e73", "#777777"
Draw = Callable[[Axes, pd.DataFrame], None]


def line_style(rows: pd.DataFrame, layout: pd.DataFrame) -> dict[str, Any]:
    """Percentages run along one scale, from a black baseline. Variants get distinct styles."""
    kind, place = rows["kind"].iloc[0], rows["place"].iloc[0]
    name = f" {rows['label'].iloc[0]}"  # a legend hides a name that starts with an underscore
    if kind == VARIANTS:
        dashes = ("-", "--", ":", "-.")[place // 10 % 4]
        return {"color": colormaps["tab10"](place % 10), "ls": dashes, "label": name}
    last = layout.loc[layout["kind"] == kind, "place"].max()
    tint = colormaps["viridis"](0.2 + 0.65 * place / last) if place else "black"
    return {"color": tint, "label": name}


def logarithmic(axis: Axis, values: Any, is_count: bool = True) -> None:
    """Unless the values span too little for that. Counts are written as 10k."""
    values = np.asarray(values, float)
    values = values[np.isfinite(values) & (values > 0)]
    if values.size and (decades := np.ptp(np.log10(values))) > 1:
        axis.axes.set(**{f"{axis.axis_name}scale": "log"})  # type: ignore[attr-defined]
        axis.set_major_locator(
            LogLocator(subs=[1, 3] if decades < 2.5 else [1], numticks=7 if decades < 6 else 4)
        )
        axis.set_minor_locator(NullLocator())
        axis.set_major_formatter("{x:g}")
    if is_count and values.max(initial=0) >= 1000:
        axis.set_major_formatter(EngFormatter(sep=""))


def limit_to_typical(axis: Axis, scale: Scale, scores: Any) -> None:
    """An unbounded score can be so bad that the rest would make one line."""
    if scale.is_error:
        logarithmic(axis, scores, is_count=False)
    elif not scale.is_bounded and (scores < WORST_SHOWN).any() and (scores > WORST_SHOWN).any():
        axis.axes.set(**{f"{axis.axis_name}lim": (WORST_SHOWN, 1.05)})  # type: ignore[attr-defined]


def label_rows(axes: Axes, group: pd.DataFrame) -> None:
    """A line for each condition, from the top down."""
    labels = [textwrap.fill(label, LABEL_LETTERS) for label in group["label"]]
    axes.set_yticks(group["place"], labels)
    axes.set_ylim(group["place"].max() + 0.6, group["place"].min() - 0.6)


def _lines(texts: Iterable[str]) -> int:
    return max((len(text.splitlines()) for text in texts), default=0)


def _widest(texts: Iterable[str]) -> float:
    lines, font = {line for text in texts for line in text.splitlines()}, FontProperties()
    measure = text_to_path.get_text_width_height_descent
    return max((measure(line, font, False)[0] / 72 for line in lines), default=0)


def _tick_labels(axis: Axis) -> list[str]:
    return [label.get_text() for label in axis.get_majorticklabels()]


def _add_legend(figure: Figure, width: float) -> float:
    """Return its height."""
    entries: dict[str, Any] = {}
    for axes in figure.axes:
        entries |= dict(zip(*axes.get_legend_handles_labels()[::-1], strict=True))
    if not entries:
        return 0
    names = [textwrap.fill(name, 60) for name in entries]
    per_line = int(np.clip(width // (_widest(names) + 0.65), 1, 8))
    figure.legend(entries.values(), names, loc="upper center", ncols=per_line)
    return -(-len(names) // per_line) * (LINE * _lines(names) + 0.04) + GAP


def _arrange(figure: Figure, columns: int) -> None:
    panels, rows = figure.axes, -(-len(figure.axes) // columns)
    names = [_tick_labels(axes.yaxis) for axes in panels]
    beside = _widest(name for own in names for name in own) + GAP
    beneath = LINE * _lines(name for axes in panels for name in _tick_labels(axes.xaxis)) + GAP
    left = beside + LINE * _lines(axes.get_ylabel() for axes in panels) + GAP
    bottom = beneath + LINE * _lines(axes.get_xlabel() for axes in panels) + GAP
    top = LINE * _lines(axes.get_title() for axes in panels) + GAP
    width = WIDTH * (1.6 if columns == 1 else 1)
    height = max(HEIGHT, *(len(own) * (LINE * _lines(own) + 0.04) for own in names))
    step = left + width + GAP, top + height + bottom
    across = columns * step[0] + 2 * GAP
    size = np.array([across, rows * step[1] + GAP + _add_legend(figure, across)])
    figure.set_size_inches(*size)
    for index, axes in enumerate(panels):
        row, column = divmod(index, columns)
        corner = left + column * step[0], GAP + bottom + (rows - 1 - row) * step[1]
        axes.set_position((*corner / size, *(width, height) / size))
        axes.xaxis.set_label_coords(0.5, -beneath / height)
        axes.yaxis.set_label_coords(-beside / width, 0.5)


def _sheet(groups: list[tuple[str, pd.DataFrame]], draw: Draw) -> Figure:
    figure = Figure()
    for title, members in groups:
        axes = figure.add_axes((0, 0, 1, 1))
        axes.set_title(textwrap.fill(title, TITLE_LETTERS))
        for axis in (axes.xaxis, axes.yaxis):
            axis.set_major_locator(MaxNLocator(4, steps=[1, 2, 2.5, 5, 10], min_n_ticks=3))
        draw(axes, members)
        for axis in (axes.xaxis, axes.yaxis):  # matplotlib's shared exponent would hit the label
            is_plain = type(axis.get_major_formatter()) is ScalarFormatter
            if is_plain and not 0.002 < np.abs(axis.get_view_interval()).max() < 1e5:
                axis.set_major_formatter("{x:.3g}")
        axes.set_xlabel(textwrap.fill(axes.get_xlabel(), TITLE_LETTERS))
        axes.set_ylabel(textwrap.fill(axes.get_ylabel(), LABEL_LETTERS))
    _arrange(figure, 2 if len(groups) == 4 else min(PER_ROW, len(groups)))
    return figure


def sheets(table: pd.DataFrame, draw: Draw, apart: str = "group") -> Iterator[Sheet]:
    """`table` has the layout's columns. A group gets a panel for each value of `apart`."""
    for _, part in table.groupby(table["kind"] == VARIANTS):
        part = part.iloc[pd.factorize(part["dataset"])[0].argsort(kind="stable")]
        panels = part.groupby([part["group"], part[apart].to_numpy()], sort=False)
        groups = [(key[0], rows) for key, rows in panels]
        for start in range(0, len(groups), PER_FIGURE):
            yield partial(_sheet, groups[start : start + PER_FIGURE], draw)
