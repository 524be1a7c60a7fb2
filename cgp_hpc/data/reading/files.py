"""Read any kind of file as cells."""

import csv
import os
import zlib
from pathlib import Path

import pyarrow as pa

from ...errors import InputError, suggest
from ..memory import require_memory
from . import arff
from .cells import (
    SAMPLE,
    Cells,
    HeaderFinder,
    TableFormat,
    assemble,
    cell_text,
    from_frame,
    from_values,
    start_of_data,
)
from .decoding import as_utf8
from .spelling import spell
from .text import read_text

WORKBOOKS = (".xlsx", ".xlsm", ".xls", ".xlsb", ".ods")
MOST_THREADS = 8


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
    grid = sheets[name].to_python(skip_empty_area=False)
    filled = [index for index, row in enumerate(grid) if any(map(spell, row))]
    head = [[cell_text(cell) for cell in grid[index]] for index in filled[:SAMPLE]]
    header, skipped = start_of_data(path, head, find_header)
    start = filled[skipped - 1] + 1 if skipped else filled[0]
    columns = [from_values(column[start:], options.decimal) for column in zip(*grid, strict=True)]
    return assemble(path, header, skipped, columns, lambda row: f"row {start + row + 1}")


def _read_parquet(path: Path) -> Cells:
    import pandas as pd

    frame = pd.read_parquet(path)
    named = [name for name in frame.index.names if name is not None and name not in frame]
    for name in named:
        frame[name] = frame.index.get_level_values(name)
    return from_frame(frame.rename(columns=str), path)


def read_cells(
    path: Path, options: TableFormat, find_header: HeaderFinder, usual_encoding: str | None = None
) -> Cells:
    if pa.cpu_count() == 1:  # the commands ask that of every library, for their workers' sake
        pa.set_cpu_count(min(len(os.sched_getaffinity(0)), MOST_THREADS))
    try:
        require_memory(5 * path.stat().st_size, f"reading {path}")
        if path.suffix.lower() in (".parquet", ".pq"):
            return _read_parquet(path)
        if path.suffix.lower() in WORKBOOKS:
            return _read_workbook(path, options, find_header)
        if arff.START.match(data := as_utf8(path, options.encoding, usual_encoding)):
            return arff.read_arff(path, data)
        return read_text(path, data, options.delimiter, find_header)
    except (OSError, EOFError, zlib.error, csv.Error, pa.ArrowException) as error:
        raise InputError(f"{path}: {getattr(error, 'strerror', None) or error}") from None
