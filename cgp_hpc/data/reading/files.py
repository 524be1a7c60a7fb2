"""Read any kind of file as cells."""

import csv
import zlib
from pathlib import Path

import pyarrow as pa
import pyarrow.csv

from ...errors import InputError, suggest
from ..memory import require_memory
from .cells import SAMPLE, Cells, HeaderFinder, TableFormat, assemble, from_arrow, start_of_data
from .text import read_text

WORKBOOKS = (".xlsx", ".xlsm", ".xls", ".xlsb", ".ods")


def _cell_text(value: object, decimal: str | None) -> str:
    if isinstance(value, float):
        is_whole = value.is_integer() and abs(value) < 1e15
        return str(int(value)) if is_whole else str(value).replace(".", decimal or ".")
    return str(value).strip()


def _read_workbook(path: Path, options: TableFormat, find_header: HeaderFinder) -> Cells:
    from python_calamine import CalamineError, CalamineWorkbook

    try:
        book = CalamineWorkbook.from_path(path)
        sheets = {
            name: book.get_sheet_by_name(name, load_merged_cells=False) for name in book.sheet_names
        }
    except CalamineError as error:
        raise InputError(f"{path}: cannot be read as a workbook: {error}") from None
    used = [name for name, sheet in sheets.items() if sheet.height] or list(sheets)[:1]
    if options.sheet is None and len(used) > 1:
        raise InputError(f"{path}: it has the sheets {', '.join(used)}; name one with `sheet`")
    if (name := options.sheet or used[0]) not in sheets:
        raise InputError(f"{path}: no sheet '{name}'; {suggest(name, sheets)}")
    cells = sheets[name].to_python(skip_empty_area=False)
    grid = [[_cell_text(cell, options.decimal) for cell in row] for row in cells]
    filled = [index for index, row in enumerate(grid) if any(row)]
    header, skipped = start_of_data(path, [grid[index] for index in filled[:SAMPLE]], find_header)
    start = filled[skipped - 1] + 1 if skipped else filled[0]
    columns = [pa.array(column[start:], pa.large_string()) for column in zip(*grid, strict=True)]
    return assemble(path, header, skipped, columns, lambda row: f"row {start + row + 1}")


def _read_parquet(path: Path) -> Cells:
    import pyarrow.parquet

    table = pyarrow.parquet.read_table(path)
    index = (table.schema.pandas_metadata or {}).get("index_columns", [])
    table = table.drop_columns([name for name in index if str(name).startswith("__index_level")])
    return from_arrow(table, path)


def read_cells(path: Path, options: TableFormat, find_header: HeaderFinder) -> Cells:
    try:
        require_memory(5 * path.stat().st_size, f"reading {path}")
        if path.suffix.lower() in (".parquet", ".pq"):
            return _read_parquet(path)
        if path.suffix.lower() in WORKBOOKS:
            return _read_workbook(path, options, find_header)
        return read_text(path, options, find_header)
    except (OSError, EOFError, zlib.error, csv.Error, pa.ArrowException) as error:
        raise InputError(f"{path}: {getattr(error, 'strerror', None) or error}") from None
