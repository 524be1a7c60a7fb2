"""A table's attributes, for a study and an estimator alike."""

import re
from collections.abc import Collection, Sequence
from itertools import islice
from typing import Any, NamedTuple

import numpy as np

from ..dataset import Column
from ..leaks import FEW, counts_rows
from .categories import read_categories
from .cells import FOUND_OUT, SAMPLE, Cells, distinct, from_frame, is_text
from .numbers import Numbers
from .spelling import MISSING, is_quantity, plainly

FRACTION = re.compile(r"-?\d*[.,]\d*[1-9]\d*")  # a number that is not whole


class Attributes(NamedTuple):
    values: np.ndarray  # as in a Dataset, and so are the others
    columns: tuple[Column, ...]
    notes: list[str]
    reading: dict[str, Any]
    numbers: Numbers
    counters: list[int]  # the columns that only count the rows


def unnamed_indices(cells: Cells) -> list[int]:
    """The row names that pandas and R write, under no name or one that stands for none."""
    found, first_named = [], next((at for at, title in enumerate(cells.titles) if title), 0)
    for index, title in enumerate(cells.titles if cells.found.header else ()):
        if (
            re.fullmatch(r"Unnamed: 0(\.\d+)*|rownames|row\.names|\.\.\.1", title)
            or index < first_named
        ):
            texts = distinct(cells.columns[index])[1]
            is_measured = any(map(FRACTION.fullmatch, texts[:FEW]))
            if len(texts) == len(cells.columns[index]) or (len(texts) > FEW and not is_measured):
                found.append(index)
    return found


def _is_ticked(values: np.ndarray, numbers: Numbers, index: int) -> bool:
    """With 1 or a blank. Filling the blanks in would leave nothing."""
    if (abs(values[:SAMPLE] - 1) > 0).any():
        return False
    return set(map(plainly, numbers.distinct(index)[1])) == {"", "1"}


def read_attributes(
    cells: Cells,
    kept: Sequence[int],
    also: Sequence[int] = (),
    insisted: Collection[int] = (),
    options: Any = FOUND_OUT,
    drop_missing: bool = False,
) -> Attributes:
    """The `kept` columns. `numbers` can read `also` too, and `insisted` ones raise no doubt."""
    values, columns, notes = np.empty((len(kept), len(cells.columns[0]))), [], []
    wanted = [*(index for index in kept if cells.name(index) not in cells.nominal), *also]
    numbers = Numbers(cells, wanted, options, into=dict(zip(kept, values, strict=True)))
    counters = []
    for row, index in zip(values, kept, strict=True):
        categories: tuple[str, ...] = ()
        if is_number := index in numbers:
            numbers.read(index, "; correct it, or list the column under `categories`")
        if is_number and index not in insisted and not numbers.units.get(index):
            is_number = not _is_ticked(row, numbers, index)
            counters += [index] * counts_rows(row)
        if not is_number:
            listed = index not in numbers.kinds or cells.is_frame
            row[:], categories, said = read_categories(cells, index, numbers, listed, drop_missing)
            notes += said
        columns.append(Column(cells.name(index), categories))
    reading = {
        "decimal": numbers.decimal,
        "dates": numbers.dates,
        "encoding": options.encoding,
        "units": {cells.name(index): unit for index, unit in numbers.units.items() if unit},
        "grouped": [cells.name(index) for index in sorted(numbers.grouped)],
    }
    return Attributes(values, tuple(columns), notes, reading, numbers, counters)


def _are_codes(column: Any) -> bool:
    """Text with a few bare numbers in it, and no amounts or dates."""
    texts = distinct(column)[1]
    numbers = list(
        islice((one for one in texts if one.lower() not in MISSING and is_quantity(one)), FEW + 1)
    )
    return len(numbers) <= FEW and all(re.fullmatch(r"[-+.,\deE]+", one) for one in numbers)


def read_frame(frame: Any, names: list[str]) -> Attributes:
    """For an estimator, which has no `drop` or `categories`: its types say what was meant."""
    cells = from_frame(frame, "X")._replace(titles=names)
    indices = unnamed_indices(cells) if len(names) > 1 else []
    coded = frozenset(
        name
        for name, kind, column in zip(names, frame.dtypes, cells.columns, strict=True)
        if kind == "category" or (kind.kind != "m" and is_text(column) and _are_codes(column))
    )
    kept = [index for index in range(len(names)) if index not in indices]
    found = read_attributes(cells._replace(nominal=coded), kept)
    notes = [f"left out '{names[index]}', an unnamed index" for index in indices]
    notes += (
        f"column '{names[one]}' only counts the rows, so a model may learn their order"
        for one in found.counters
    )
    return found._replace(notes=notes)
