"""Read the columns that a model needs from a new table, by name."""

import os
import warnings
from pathlib import Path
from typing import Any

import numpy as np

from ..data.reading.categories import match_categories
from ..data.reading.cells import Cells, TableFormat, fold, from_columns
from ..data.reading.files import read_cells
from ..data.reading.header import find_column, find_header
from ..data.reading.numbers import NumberReader, looks_numeric
from ..errors import InputError
from .model import Model, Values


def _renumbered(model: Model, cells: Cells, origin: object) -> Cells:
    """With no header, only the training file's layout is safe. The target may be left out."""
    names = [f"column_{number + 1}" for number in range(model.unnamed_columns)]
    if len(cells.names) == len(names) - 1:
        names.remove(model.target)
    if len(cells.names) != len(names):
        cause = f"the model's table had {model.unnamed_columns} columns and no header"
        raise InputError(f"{origin}: {len(cells.names)} columns, but {cause}")
    return cells._replace(names=names)


def _category_indices(model: Model, name: str, cells: Cells, index: int) -> np.ndarray:
    indices, message = match_categories(cells, index, model.categories[name])
    if message:
        parts = (part for one in model.inputs for part in one.parts if part.column == name)
        if any(part.category is None for part in parts):
            raise InputError(message)
        warnings.warn(f"{message}, so it matches none that the model tests for", stacklevel=1)
    return indices


def read_rows(model: Model, table: Any, options: TableFormat | None = None) -> tuple[Values, int]:
    """The values, and the number of rows."""
    numbered = [name for name, known in model.categories.items() if any(map(looks_numeric, known))]
    given = (options or TableFormat())._replace(categories=numbered)
    if isinstance(table, str | os.PathLike):
        origin = Path(table)
        cells = read_cells(
            origin,
            given,
            lambda rows: find_header(
                rows, model.columns(), given.header, not model.unnamed_columns
            ),
        )
        if model.unnamed_columns and not cells.has_header:
            cells = _renumbered(model, cells, origin)
    else:
        origin, cells = Path("the table"), from_columns(table)
    for note in cells.notes:  # predictions no longer line up with the file's lines
        warnings.warn(note, stacklevel=1)
    names = model.columns(present=set(map(fold, cells.names)))
    try:
        found = {name: find_column(cells.names, name, by_number=False) for name in names}
    except ValueError as error:
        raise InputError(f"{origin}: {error}") from None
    numeric = [index for name, index in found.items() if name not in model.categories]
    numbers, values = NumberReader(cells, numeric, given.decimal), {}
    for name, index in found.items():
        is_text = name in model.categories
        values[name] = (
            _category_indices(model, name, cells, index) if is_text else numbers.require(index)
        )
    return values, len(cells.columns[0])
