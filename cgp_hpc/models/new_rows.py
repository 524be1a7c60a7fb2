"""Run a model on a new table, which is read as the model's own table was."""

import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from ..data.reading.cells import FOUND_OUT, Cells, TableFormat, distinct, from_frame, is_text
from ..data.reading.files import read_cells
from ..data.reading.header import ColumnFinder, find_header
from ..data.reading.numbers import Numbers
from ..data.reading.spelling import category_indices
from ..errors import InputError
from .format import Definition, Source, Values
from .readable import read_formula
from .standalone import with_thousands

UNITS = {"": "plain numbers", "%": "percentages", "date": "dates"}


class NewRows(NamedTuple):
    values: Values
    notes: list[str]
    fits: bool  # whether most rows of every column are like the model's own


def cells_of(model: Definition, table: Any, given: TableFormat = FOUND_OUT) -> Cells:
    if not isinstance(table, str | os.PathLike):
        return from_frame(table)
    return read_cells(
        Path(table),
        given,
        lambda rows: find_header(rows, model.columns(), given.header, not model.unnamed_columns),
        model.reading.encoding,
    )


def _share(cells: Cells, index: int, rows: np.ndarray) -> str:
    return f"{cells.at(rows.argmax(), index)}: {rows.sum():,} of {len(rows):,} rows"


def _categories(model: Definition, name: str, cells: Cells, index: int) -> tuple[np.ndarray, str]:
    codes, texts = distinct(cells.columns[index])
    known = model.categories[name]
    values = np.array(category_indices(texts, known, model.version), float)[codes]
    if not (new := values == len(known)).any():
        return values, ""
    message = (
        f"{cells.at(new.argmax(), index)}: the category '{texts[codes[new.argmax()]]}' is new to "
        f"the model ({new.sum():,} of {len(new):,} rows have a new one)"
    )
    if any(part.category is None for part in model.parts if part.column == name):
        raise InputError(message)
    return values, f"{message}, so it matches none that the model tests for"


def _require_unit(source: Source, unit: str, place: str) -> None:
    """A bare number may be an amount, or the fraction that a percentage stands for."""
    is_amount = unit not in UNITS and not source.unit
    if unit != source.unit and not is_amount and (unit or source.unit == "date"):
        now, before = (UNITS.get(one, f"amounts in {one}") for one in (unit, source.unit))
        raise InputError(f"{place}: it has {now}, but the model's table had {before}")


def _beyond(source: Source, values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The rows outside the range; and those further out than it is wide, or all if most are out."""
    low, high = source.range or (-np.inf, np.inf)
    distance = np.fmax(low - values, values - high) - 1e-9 * abs(high)
    outside = distance > 0
    is_shifted = len(values) >= 10 and outside.mean() > 0.5
    return outside, outside if is_shifted else distance > high - low


def _read(
    model: Definition, cells: Cells, found: dict[str, int], given: TableFormat, in_full: bool
) -> NewRows:
    usual = TableFormat(**dict(model.reading))
    numeric = [index for name, index in found.items() if name not in model.categories]
    as_text = frozenset(cells.name(index) for index in found.values() if index not in numeric)
    numbers = Numbers(cells._replace(nominal=as_text), numeric, given, usual)
    values, notes, fits = {}, [], True
    holds_back = in_full and bool(read_formula(model))
    for name, index in found.items():
        source = model.sources.get(name, Source())
        if name in model.categories:
            column, note = _categories(model, name, cells, index)
            odd = column == len(model.categories[name])
        else:
            column = numbers.read(index)
            if (
                source.grouped
                and source.range
                and cells.is_frame
                and not is_text(cells.columns[index])
            ):
                column = with_thousands(column, name, *source.range)
            if not np.isnan(column).all():
                _require_unit(source, numbers.units.get(index, ""), cells.at(0, index))
            if model.rule == "bits" and (odd := ~np.isin(column, (0, 1))).any():
                raise InputError(f"{_share(cells, index, odd)} are not 0 or 1, as a circuit needs")
            (outside, odd), note = _beyond(source, column), ""
            if (told := outside if holds_back else odd).any():
                low, high = map(source.show, source.range or ())
                note = (
                    f"{_share(cells, index, told)} are {'far ' * (not holds_back)}outside the "
                    f"training range, {low} to {high}, such as {source.show(column[told.argmax()])}"
                    + "; the formula takes the nearer end, and carries on no trend"
                    * holds_back
                )
        values[name], missing = column, np.isnan(column)
        notes += [note] * bool(note)
        fits &= (odd | missing).sum() <= len(column) / 2
        if missing.any() and (in_full or not source.has_gaps or missing.mean() > 0.5):
            fill = next((part.fill for part in model.parts if part.column == name), 0)
            known = model.categories.get(name)
            shown = repr(known[int(fill)]) if known else source.show(fill)
            notes.append(f"{_share(cells, index, missing)} have no value, and got {shown}")
    return NewRows(values, notes, fits)


def _layouts(model: Definition, cells: Cells) -> Iterator[tuple[str, list[int]]]:
    """Ways to see a headerless table as the model's own: what it lacks, and each column's index.

    A column of empty cells, which may be layout or missing values, is the index after the last.
    """
    indices = list(range(len(cells.columns)))
    padded = indices.copy()
    for position in cells.emptied:
        padded.insert(position, len(indices))
    is_inside = any(0 < position < len(padded) - 1 for position in cells.emptied)
    layouts = [padded] if is_inside and len(padded) == model.unnamed_columns else [indices, padded]
    for layout in [indices] if len(indices) == model.unnamed_columns else layouts:
        if len(layout) == model.unnamed_columns:
            yield "no column", layout
        elif len(layout) == model.unnamed_columns - 1:
            for position in model.unread_positions:
                yield f"column {position + 1}", [*layout[:position], -1, *layout[position:]]


def _by_position(model: Definition, cells: Cells, given: TableFormat, in_full: bool) -> NewRows:
    names, width = model.columns(), len(cells.columns)
    ways = {
        tuple(layout[model.position(name)] for name in names): lacks
        for lacks, layout in _layouts(model, cells)
    }
    empty = pa.nulls(len(cells.columns[0]), pa.float64())
    cells = cells._replace(titles=[*cells.titles, ""], columns=[*cells.columns, empty])
    if len(ways) == 1:
        return _read(model, cells, dict(zip(names, *ways, strict=True)), given, in_full)
    likely = []
    for indices, lacks in ways.items():
        with suppress(InputError):
            rows = _read(model, cells, dict(zip(names, indices, strict=True)), given, in_full)
            note = f"going by its values, the table lacks {lacks} of the model's own"
            likely += [rows._replace(notes=[note, *rows.notes])] * bool(rows.fits)
    if len(likely) == 1:
        return likely[0]
    raise InputError(
        f"{cells.place(0)}: {width} columns, but the model's table had {model.unnamed_columns} and "
        "no header, so they cannot be placed. Give it the same columns, or a header that names "
        + ", ".join(names)
    )


def read_rows(
    model: Definition, cells: Cells, given: TableFormat = FOUND_OUT, in_full: bool = False
) -> NewRows:
    """Unless `in_full`, a few gaps pass unremarked in a column that had gaps in training."""
    if model.unnamed_columns and not cells.found.header:
        return _by_position(model, cells, given, in_full)
    finder = ColumnFinder(cells.names)
    try:
        found = {name: finder.find(name, by_number=False) for name in model.columns(finder)}
    except ValueError as error:
        raise InputError(f"{cells.place(0).rpartition(', ')[0]}: {error}") from None
    return _read(model, cells, found, given, in_full)


def run_on(
    model: Definition, cells: Cells, given: TableFormat = FOUND_OUT, in_full: bool = False
) -> tuple[np.ndarray, list[str]]:
    """The outputs [output, row], and what users should know of them."""
    values, notes, _ = read_rows(model, cells, given, in_full)
    absent = [one.name for one in model.inputs if one.synthetic and one.name not in values]
    if absent and in_full:
        notes.append(f"the table lacks the synthetic {', '.join(absent)}; using expected values")
    outputs = model.compute(values, len(cells.columns[0]))
    undefined = np.isnan(outputs).any(axis=0)
    if undefined.any() and (in_full or not model.rounding.undefined):
        notes.append(
            f"{cells.place(int(undefined.argmax()))}: {undefined.sum():,} of {len(undefined):,} "
            "rows overflow to an output of NaN, which counts as the lowest, as it did in training"
        )
    return outputs, [*cells.notes, *notes]
