"""The two kinds of thing that a section of the report holds."""

from collections.abc import Callable, Iterator, Mapping
from typing import TYPE_CHECKING, Any, NamedTuple

import pandas as pd

from ..analysis.findings import Analysis
from .numbers import UNKNOWN

if TYPE_CHECKING:  # printing a table loads no matplotlib
    from matplotlib.figure import Figure

Sheet = Callable[[], "Figure"]  # draws one figure, when it is wanted
Cell = Callable[[Any], str]  # from a row of the DataFrame


class Best(str):
    """A cell that is set in bold."""

    is_best = True


class Table(NamedTuple):
    name: str
    caption: str
    rows: pd.DataFrame  # whole and unrounded, for the CSV file
    heading: Cell  # rows with the same one are shown as a block
    columns: Mapping[str, Cell]  # the few that a page has room for; the first names the row
    is_open: bool = False

    def shown(self) -> tuple[list[str], list[tuple[str, list[list[str]]]]]:
        """The titles of the columns that say something, and each block's heading and cells."""
        rows = list(self.rows.itertuples())
        cells = {title: list(map(cell, rows)) for title, cell in self.columns.items()}
        first, *others = cells
        titles = [first, *(title for title in others if set(cells[title]) - {"", UNKNOWN})]
        blocks: dict[str, list[list[str]]] = {}
        for index, row in enumerate(rows):
            blocks.setdefault(self.heading(row), []).append([cells[one][index] for one in titles])
        return titles, list(blocks.items())


class Figures(NamedTuple):
    name: str
    caption: str
    draw: Callable[[Analysis], Iterator[Sheet]]
