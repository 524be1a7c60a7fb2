"""A table's attributes, for a study and an estimator alike."""

import re
from collections.abc import Collection, Sequence
from typing import Any, NamedTuple

import numpy as np

from ..dataset import Column
from ..leaks import FEW, counts_rows
from .categories import read_categories
from .cells import FOUND_OUT, Cells, distinct
from .numbers import Numbers


class Attributes(NamedTuple):
    values: np.ndarray  # as in a Dataset, and so are the others
    columns: tuple[Column, ...]
    notes: list[str]
    reading: dict[str, Any]
    numbers: Numbers
    counters: set[int]  # the columns that only count the rows


def unnamed_indices(cells: Cells) -> list[int]:
    """The row names that pandas and R write, under no name or one that stands for none."""
    found = []
    for index, title in enumerate(cells.titles if cells.found.header else ()):
        if re.fullmatch(r"Unnamed: 0(\.\d+)*|rownames|row\.names|\.\.\.1", title) or (
            not any(cells.titles[: index + 1]) and any(cells.titles)
        ):
            texts = distinct(cells.columns[index])[1]
            is_measured = any(re.fullmatch(r"-?\d*[.,]\d*[1-9]\d*", text) for text in texts[:FEW])
            if len(texts) == len(cells.columns[index]) or (len(texts) > FEW and not is_measured):
                found.append(index)
    return found


def read_attributes(
    cells: Cells,
    kept: Sequence[int],
    wanted: Sequence[int],
    listed: Collection[int],
    options: Any = FOUND_OUT,
    drop_missing: bool = False,
) -> Attributes:
    """The `wanted` columns are numbers if they look it. `listed` ones keep every spelling."""
    values, columns, notes = np.empty((len(kept), len(cells.columns[0]))), [], []
    numbers = Numbers(cells, wanted, options, into=dict(zip(kept, values, strict=True)))
    for row, index in zip(values, kept, strict=True):
        categories: tuple[str, ...] = ()
        if index in numbers:
            numbers.read(index, "; correct it, or list the column under `categories`")
        else:
            row[:], categories, said = read_categories(
                cells, index, numbers, index in listed, drop_missing
            )
            notes += said
        columns.append(Column(cells.name(index), categories))
    reading = {
        "decimal": numbers.decimal,
        "dates": numbers.dates,
        "encoding": cells.found.encoding,
        "units": {cells.name(index): unit for index, unit in numbers.units.items() if unit},
        "grouped": [cells.name(index) for index in sorted(numbers.grouped)],
    }
    counters = {
        index
        for index, row in zip(kept, values, strict=True)
        if index in numbers and not numbers.units.get(index) and counts_rows(row)
    }
    return Attributes(values, tuple(columns), notes, reading, numbers, counters)
