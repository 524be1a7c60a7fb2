"""A file as a rectangle of cells that know where they came from."""

import unicodedata
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from ...errors import InputError

SAMPLE = 200  # lines that the dialect and the header are judged from
Row = list[str]
# From a file's first rows, to the index of its header among them, if it has one.
HeaderFinder = Callable[[list[Row]], int | None]


class TableFormat(NamedTuple):
    """Each is worked out from the file unless it is given."""

    header: bool | None = None
    delimiter: str | None = None
    decimal: str | None = None
    encoding: str | None = None
    sheet: str | None = None
    categories: Sequence[str] = ()  # columns that may look like numbers, and must stay text


class Cells(NamedTuple):
    names: list[str]
    columns: list[Any]  # Arrow arrays, of trimmed text or of numbers
    place: Callable[[int], str]  # names the file and line of a row
    has_header: bool
    notes: list[str]
    delimiter: str = ""


def is_text(column: Any) -> bool:
    return bool(pa.types.is_large_string(column.type))


def is_filled(column: Any) -> Any:
    return pc.not_equal(column, "") if is_text(column) else column.is_valid()


def start_of_data(path: Path, rows: list[Row], find_header: HeaderFinder) -> tuple[Row | None, int]:
    if not rows:
        raise InputError(f"{path}: the file is empty")
    try:
        header = find_header(rows)
    except ValueError as error:
        raise InputError(f"{path}: {error}") from None
    return (None, 0) if header is None else (rows[header], header + 1)


def assemble(
    path: Path, header: Row | None, skipped: int, columns: list[Any], line_of: Callable[[int], str]
) -> Cells:
    """Rows and unnamed columns that hold nothing are layout, and no part of the table."""
    columns = [pc.utf8_trim_whitespace(one) if is_text(one) else one for one in columns]
    filled = list(map(is_filled, columns))
    kept_rows = None
    if not any(pc.all(one).as_py() for one in filled):
        any_filled = filled[0]
        for one in filled[1:]:
            any_filled = pc.or_(any_filled, one)
        kept_rows = pc.indices_nonzero(any_filled)
        columns = [column.take(kept_rows) for column in columns]
    titles = (header or []) + [""] * len(columns)
    kept = [index for index, one in enumerate(filled) if titles[index] or pc.any(one).as_py()]
    if not kept or not len(columns[0]):
        raise InputError(f"{path}: the table has no rows")
    names = [titles[index] or f"column_{place}" for place, index in enumerate(kept, 1)]

    def place(row: int) -> str:
        return f"{path}, {line_of(row if kept_rows is None else kept_rows[row].as_py())}"

    notes = [f"{path.name}: skipped {skipped - 1} rows above the header"] * (skipped > 1)
    if kept_rows is not None and (last := kept_rows[-1].as_py()) >= len(kept_rows):
        gaps = np.setdiff1d(np.arange(last), kept_rows)
        first = line_of(int(gaps[0]))
        notes.append(f"{path.name}: skipped {len(gaps):,} rows of empty cells, from {first}")
    return Cells(names, [columns[index] for index in kept], place, header is not None, notes)


def as_text(column: Any) -> Any:
    if pa.types.is_boolean(column.type):  # spelt as Python and workbooks give them
        column = pc.if_else(column, "True", "False")
    return column.cast(pa.large_string()).fill_null("")


def from_arrow(table: Any, origin: object) -> Cells:
    columns = [
        column
        if pa.types.is_integer(column.type) or pa.types.is_floating(column.type)
        else pc.utf8_trim_whitespace(as_text(column))
        for column in table.columns
    ]
    return Cells(table.column_names, columns, lambda row: f"{origin}, row {row + 1}", True, [])


def from_columns(table: Any) -> Cells:
    """From a DataFrame, or a dict of columns."""

    def convert(column: Any) -> Any:
        try:
            return pa.array(column, from_pandas=True)
        except (pa.ArrowInvalid, pa.ArrowTypeError):  # a mixture of text and numbers
            return pa.array(
                [None if cell is None or cell != cell else str(cell) for cell in column]
            )

    return from_arrow(pa.table({str(name): convert(table[name]) for name in table}), "the table")


def side_by_side(parts: Sequence[Cells]) -> Cells:
    first = parts[0]
    for part in parts[1:]:
        if (rows := len(part.columns[0])) != len(first.columns[0]):
            cause = f"it ends after {rows} rows, but the file beside it has {len(first.columns[0])}"
            raise InputError(f"{part.place(rows - 1)}: {cause}")
    names: list[str] = []
    for part in parts:
        numbers = range(len(names) + 1, len(names) + len(part.names) + 1)
        names += part.names if part.has_header else [f"column_{number}" for number in numbers]
    columns = [column for part in parts for column in part.columns]
    return first._replace(
        names=names, columns=columns, notes=[n for part in parts for n in part.notes]
    )


def stacked(parts: Sequence[Cells], decimal: str | None) -> Cells:
    """Columns are matched by name."""
    first = parts[0]
    if len(parts) == 1:
        return first
    by_name = [dict(zip(map(fold, part.names), part.columns, strict=True)) for part in parts]
    for part, named in zip(parts, by_name, strict=True):
        if odd := named.keys() ^ by_name[0].keys():
            raise InputError(
                f"{part.place(0)}: only some of the files have the column '{min(odd)}'"
            )

    def place(row: int) -> str:
        for part in parts:
            if row < len(part.columns[0]):
                break
            row -= len(part.columns[0])
        return part.place(row)

    def spelt(column: Any) -> Any:
        text = as_text(column)
        return text if is_text(column) else pc.replace_substring(text, ".", decimal or ".")

    columns = [
        pa.chunked_array([spelt(one[fold(name)]) for one in by_name]) for name in first.names
    ]
    return first._replace(
        columns=columns, place=place, notes=[n for part in parts for n in part.notes]
    )


def fold(name: str) -> str:
    """Names match whatever their case, spacing or Unicode form."""
    return " ".join(unicodedata.normalize("NFC", name).casefold().split())
