"""The two kinds of thing that a section of the report holds."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import pandas as pd
from matplotlib.figure import Figure

from ..analysis.findings import Analysis


class Table(NamedTuple):
    name: str
    caption: str
    rows: pd.DataFrame
    is_open: bool = False


class Figures(NamedTuple):
    name: str
    caption: str
    draw: Callable[[Analysis], Iterator[Figure]]
