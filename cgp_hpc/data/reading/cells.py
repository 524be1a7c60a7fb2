"""A table as a rectangle of cells that know where they came from."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ...errors import InputError
from .spelling import MISSING, fold, spell

SAMPLE = 200  # rows that the dialect and the header are judged from
Row = list[str]
# From a file's first rows, to the index of its header among them, if it has one.
HeaderFinder = Callable[[list[Row]], int | None]


class TableFormat(NamedTuple):
    """Each is worked out from the file unless it is given."""

    header: bool | None = None
    delimiter: str | None = None
    decimal: str | None = None
    dates: str | None = None
    encoding: str | None = None
    sheet: str | None = None


FOUND_OUT = TableFormat()


class Cells(NamedTuple):
    titles: Row  # empty where the file gives a column no name
    columns: list[Any]  # Arrow arrays, of text as it was written or of numbers
    place: Callable[[int], str]  # names the file and line of a row
    notes: tuple[str, ...] = ()
    found: TableFormat = TableFormat(header=True)
    nominal: frozenset[str] = frozenset()  # columns that are declared to hold categories

    is_frame: bool = False  # whether another program has read it
    emptied: tuple[int, ...] = ()  # where the file had unnamed columns of empty cells

    def name(self, index: int) -> str:
        return self.titles[index] or f"column_{index + 1}"

    @property
    def names(self) -> Row:
        return [self.name(index) for index in range(len(self.titles))]

    def at(self, row: Any, index: int) -> str:
        return f"{self.place(int(row))}, column '{self.name(index)}'"


def is_text(column: Any) -> bool:
    return bool(pa.types.is_string(column.type))


def as_text(column: Any) -> Any:
    return column if is_text(column) else column.cast(pa.string()).fill_null("")


def distinct(column: Any) -> tuple[np.ndarray, Row]:
    """Each row's index into the column's texts, which are trimmed and in order of appearance."""
    encoded = pc.dictionary_encode(column)
    encoded = encoded.combine_chunks() if isinstance(encoded, pa.ChunkedArray) else encoded
    texts = [text.strip() for text in as_text(encoded.dictionary).to_pylist()]
    if encoded.null_count:
        return encoded.indices.fill_null(len(texts)).to_numpy(), [*texts, ""]
    return encoded.indices.to_numpy(), texts


def holds(column: Any, part: bytes) -> bool:
    """Whether any text has these bytes. It is far quicker than asking cell by cell."""
    for chunk in getattr(column, "chunks", [column]):
        _, offsets, data = chunk.buffers()
        start, stop = np.frombuffer(offsets, np.int32)[[chunk.offset, chunk.offset + len(chunk)]]
        if stop > start and part in data[start:stop].to_pybytes():
            return True
    return False


def is_blank(column: Any) -> np.ndarray:
    text = as_text(column)
    return np.asarray(pc.or_(pc.equal(text, ""), pc.utf8_is_space(text)))


def start_of_data(path: Path, rows: list[Row], find_header: HeaderFinder) -> tuple[Row | None, int]:
    if not rows:
        raise InputError(f"{path}: the file is empty")
    try:
        header = find_header(rows)
    except ValueError as error:
        raise InputError(f"{path}: {error}") from None
    if header is not None:
        return rows[header], header + 1
    is_title = [sum(map(bool, row)) == 1 and any(map(str.isalpha, "".join(row))) for row in rows]
    return None, is_title.index(False) if 2 * sum(is_title) < len(rows) else 0


def assemble(
    path: Path, header: Row | None, skipped: int, columns: list[Any], line_of: Callable[[int], str]
) -> Cells:
    """Rows and unnamed columns that hold nothing are layout, and no part of the table."""
    titles = (header or []) + [""] * len(columns)
    kept = [
        index
        for index, column in enumerate(columns)
        if titles[index] or not (is_blank(column[:1]).all() and is_blank(column).all())
    ]
    emptied = tuple(sorted(set(range(len(columns))) - set(kept)))
    columns = [columns[index] for index in kept]
    empty = np.flatnonzero(is_blank(columns[0])) if columns else np.arange(0)
    for column in columns[1:]:
        empty = empty[is_blank(column.take(empty))] if len(empty) else empty
    if not columns or not len(rows := np.delete(np.arange(len(columns[0]), dtype="i4"), empty)):
        raise InputError(f"{path}: the table has no rows")
    above = skipped - (header is not None)
    notes = [f"{path.name}: skipped {above} rows above the table"] * (above > 0)
    if inner := [index + 1 for index in emptied if kept[0] < index < kept[-1]]:
        notes.append(f"{path.name}: skipped the empty, unnamed columns {inner}")
    if gaps := (empty < rows[-1]).sum():
        notes.append(f"{path.name}: skipped {gaps:,} rows of empty cells, from {line_of(empty[0])}")
    return Cells(
        [titles[index] for index in kept],
        [column.take(rows) for column in columns] if len(empty) else columns,
        lambda row: f"{path}, {line_of(rows[row])}",
        tuple(notes),
        TableFormat(header=header is not None),
        emptied=emptied,
    )


def cell_text(value: object, decimal: str | None = None) -> str:
    if isinstance(value, float):
        is_whole = value.is_integer() and abs(value) < 1e15
        return str(int(value)) if is_whole else spell(value).replace(".", decimal or ".")
    return spell(value)


def from_values(cells: Sequence[Any], decimal: str | None = None) -> Any:
    """Fractions stay numbers if they can, and so have no decimal mark to mistake."""
    numbers = [cell if type(cell) in (int, float) else None for cell in cells]
    others = (spell(cell) for cell, one in zip(cells, numbers, strict=True) if one is None)
    if any(one % 1 for one in numbers if one) and all(text.lower() in MISSING for text in others):
        return pa.array(numbers, pa.float64())
    return pa.array([cell_text(cell, decimal) for cell in cells], pa.string())


def from_frame(table: Any, origin: object = "the table") -> Cells:
    """From a DataFrame, a dict of columns or an array."""
    import pandas as pd

    def convert(column: Any) -> Any:
        if column.dtype.kind in "iuf":
            return pa.array(column, from_pandas=True)
        codes, values = column.factorize()
        return from_values([*values.tolist(), None]).take(np.where(codes < 0, len(values), codes))

    try:
        frame = pd.DataFrame(table).infer_objects()
        columns = [convert(column) for _, column in frame.items()]
    except (TypeError, ValueError) as error:
        raise InputError(f"{origin}: not a table of single values: {error}") from None
    if not columns:
        raise InputError(f"{origin}: there are no columns")
    return Cells(
        [str(name).strip() for name in frame],
        columns,
        lambda row: f"{origin}, row {row + 1}",
        found=TableFormat(header=any(isinstance(name, str) for name in frame)),
        is_frame=not isinstance(origin, Path),
        nominal=frozenset(str(name).strip() for name in frame.select_dtypes("category")),
    )


def _joined(parts: Sequence[Cells], **fields: Any) -> Cells:
    notes = tuple(note for part in parts for note in part.notes)
    nominal = frozenset(name for part in parts for name in part.nominal)
    return parts[0]._replace(notes=notes, nominal=nominal, **fields)


def side_by_side(parts: Sequence[Cells]) -> Cells:
    for part in parts[1:]:
        if (rows := len(part.columns[0])) != (wanted := len(parts[0].columns[0])):
            cause = f"it ends after {rows} rows, but the file beside it has {wanted}"
            raise InputError(f"{part.place(rows - 1)}: {cause}")
    titles = [title for part in parts for title in part.titles]
    return _joined(parts, titles=titles, columns=[one for part in parts for one in part.columns])


def stacked(parts: Sequence[Cells]) -> Cells:
    """Columns of text, matched by name."""
    by_name = [dict(zip(map(fold, part.names), part.columns, strict=True)) for part in parts]
    for part, named in zip(parts, by_name, strict=True):
        if odd := named.keys() ^ by_name[0].keys():
            cause = f"only some of the files have the column '{min(odd)}'"
            raise InputError(f"{part.place(0)}: {cause}")

    def place(row: int) -> str:
        for part in parts:
            if row < len(part.columns[0]):
                break
            row -= len(part.columns[0])
        return part.place(row)

    columns = [
        pa.chunked_array([chunk for one in by_name for chunk in one[fold(name)].chunks])
        for name in parts[0].names
    ]
    return _joined(parts, columns=columns, place=place)
