"""Delimited text. Arrow parses the rows; `csv` shows the first few, and the line of a fault."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator
from itertools import islice, takewhile
from pathlib import Path
from typing import Any, NamedTuple

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from ...errors import InputError
from .cells import (
    SAMPLE,
    Cells,
    HeaderFinder,
    Row,
    assemble,
    distinct,
    holds,
    is_blank,
    start_of_data,
)
from .header import looks_numeric

SAMPLE_CELLS = 100_000  # a very wide table is judged from fewer rows


def _lines(data: bytes) -> io.TextIOWrapper:
    return io.TextIOWrapper(io.BytesIO(data), "utf-8", newline="")


def _records(data: bytes, delimiter: str) -> Iterator[tuple[int, Row]]:
    """Each row that is not an empty line, with the number of its last line."""
    reader = csv.reader(_lines(data), delimiter=delimiter, skipinitialspace=True)
    for row in reader:
        if len(row) > 1 or "".join(row).strip():
            yield reader.line_num, [cell.strip() for cell in row]


def _head(data: bytes, delimiter: str) -> list[tuple[int, Row]]:
    filled = enumerate(islice((one for one in _records(data, delimiter) if any(one[1])), SAMPLE))
    few = takewhile(lambda one: (one[0] - 5) * len(one[1][1]) < SAMPLE_CELLS, filled)
    return [record for _, record in few]


def _commonest_width(rows: list[Row]) -> tuple[int, int]:
    """And how many rows have it. Of equals it is the last, since titles come first."""
    return Counter(map(len, reversed(rows))).most_common(1)[0] if rows else (0, 0)


def _delimiter(data: bytes) -> str:
    """The one that splits the rows most evenly. A space stands for any run of blanks."""
    start = _lines(data).read(max(2**16, 8 * data.find(b"\n")))
    lines = re.split(r"[\r\n]+", re.sub(r'(?<![^\s,;|])"[^"]*(""[^"]*)*"', "text", start))
    lines = [line for line in lines[:SAMPLE] if line.strip(" \t,;|")]
    rows, evenness = {}, {}
    for mark in "\t;|, ":
        rows[mark] = [line.split(None if mark == " " else mark) for line in lines]
        width, count = _commonest_width(rows[mark][: -1 if len(lines) > 3 else None])
        if width > 1:
            evenness[mark] = count
    for mark in evenness.keys() - {","}:  # commas that stand only inside numbers divide nothing
        cells = (
            cell.strip()
            for row in rows[mark][len(lines) // 2 : -1] or rows[mark][-1:]
            for cell in row
        )
        if all(looks_numeric(cell) and cell[0] != "," != cell[-1] for cell in cells if "," in cell):
            evenness.pop(",", None)
    marks = [mark for mark in evenness if mark != " "]
    best = [mark for mark in marks if evenness[mark] == max(map(evenness.__getitem__, marks))]
    if len(best) > 1 and best[0] != "\t":
        raise csv.Error(f"cannot tell which of {best} separates the cells; give its `delimiter`")
    return best[0] if best else " "


def _regular(data: bytes, delimiter: str) -> tuple[bytes, str]:
    """The same cells and lines, with one character between cells and no padding round quotes."""
    if delimiter == " ":
        split: Any = re.compile(rb'(?:"[^"]*")+|\S+').findall if b'"' in data else bytes.split
        return b"\n".join(b"\t".join(split(line)) for line in data.splitlines()), "\t"
    end = data.rfind(b'"') + 2
    if b" " in data and (data.find(b' "', 0, end) >= 0 or data.find(b'" ', 0, end) >= 0):
        mark = re.escape(delimiter)
        pattern = f'(?<![^\r\n{mark}]) *("(?:[^"]|"")*") *'.encode()
        data = re.sub(pattern, rb"\1", data)
    return data, delimiter


class Body(NamedTuple):
    """The rows below the header."""

    path: Path
    data: bytes
    delimiter: str
    lines_before: int
    width: int

    def records(self) -> Iterator[tuple[int, Row]]:
        return (one for one in _records(self.data, self.delimiter) if one[0] > self.lines_before)

    def line_of(self, row: int) -> str:
        lines = (line for line, cells in self.records() if len(cells) == self.width)
        return f"line {next(islice(lines, row, None), '?')}"

    def columns(self) -> list[Any]:
        start = sum(len(line.encode()) for line in islice(_lines(self.data), self.lines_before))
        kinds = dict.fromkeys(map(str, range(self.width)), pa.string())
        has_quotes = self.data.find(b'"', start) >= 0
        block = min(max(2**21, 2**12 * self.width), 2**30)  # bytes, for some hundreds of rows

        def parse(on_ragged: Any) -> list[Any]:
            in_threads = len(self.data) > 2 * block and not on_ragged
            return pyarrow.csv.read_csv(
                pa.BufferReader(pa.py_buffer(self.data).slice(start) or b"\n"),
                pyarrow.csv.ReadOptions(
                    column_names=list(kinds), block_size=block, use_threads=in_threads
                ),
                pyarrow.csv.ParseOptions(
                    delimiter=self.delimiter,
                    newlines_in_values=has_quotes,
                    invalid_row_handler=on_ragged,
                ),
                pyarrow.csv.ConvertOptions(check_utf8=False, column_types=kinds),
            ).columns

        try:
            columns = parse(None)
        except pa.ArrowInvalid:
            for line, row in self.records():
                if len(row) != self.width and any(row):
                    cause = f"{len(row)} cells, where other rows have {self.width}"
                    if len(row) == 1:
                        cause = (
                            f"1 cell, where other rows have {self.width}; remove it if it is a note"
                        )
                    raise InputError(f"{self.path}, line {line}: {cause}") from None
            columns = parse(
                lambda row: "error" if row.text.strip(f" \t{self.delimiter}") else "skip"
            )
        if has_quotes:  # one that is never closed swallows the rows after it
            count = min(max(self.width - 1, 1), 500)
            whole_row = rf"[\r\n]([^\r\n]*{re.escape(self.delimiter)}){{{count}}}"
            for column in (one for one in columns if holds(one, b"\n") or holds(one, b"\r")):
                row = pc.index(pc.match_substring_regex(column, whole_row), True).as_py()
                if row >= 0:
                    place = f"the row after {self.line_of(row - 1)}" if row else "the first row"
                    raise InputError(f"{self.path}, {place}: a quote is opened and not closed")
        return columns


def _are_row_names(column: Any, are_quoted: bool) -> bool:
    """R quotes them, unless it is told not to. Then they are words, or they count from 0 or 1."""
    texts = distinct(column)[1]
    is_count = texts[0] in ("0", "1") and texts[-1] == str(int(texts[0]) + len(texts) - 1)
    return len(texts) == len(column) and (are_quoted or is_count or not looks_numeric(texts[0]))


def read_text(path: Path, data: bytes, given: str | None, find_header: HeaderFinder) -> Cells:
    if b"\0" in data[:1000]:
        raise InputError(f"{path}: it has NUL bytes; if it is UTF-16 text, give its `encoding`")
    data = data.rstrip(b"\x1a")  # DOS ended a file with it
    written = given or _delimiter(data)
    data, delimiter = _regular(data, written)
    head = _head(data, delimiter)
    rows = [row for _, row in head]
    pairs = re.compile(r"[-+.\d]+( \d+:\S+)*")
    if written == " " and b":" in data and all(pairs.fullmatch(" ".join(row)) for row in rows):
        raise InputError(
            f"{path}: this is LIBSVM's format, which is not read. Load it with "
            "sklearn.datasets.load_svmlight_file, and save it as CSV"
        )
    header, skipped = start_of_data(path, rows, find_header)
    width = _commonest_width(rows[skipped:])[0] or len(header or ())
    body = Body(path, data, delimiter, head[skipped - 1][0] if skipped else 0, width)
    columns, notes = body.columns(), []
    # The header may differ from the rows by empty cells at the end, or by R's row names.
    if header and (
        any(header[width:]) or not all(is_blank(c).all() for c in columns[len(header) :])
    ):
        first = next(islice(_lines(data), head[skipped][0] - 1, None))
        if not (width - 1 == len(header) > 1 and _are_row_names(columns[0], first[0] == '"')):
            cause = f"{width} cells, but the header has {len(header)}"
            raise InputError(f"{path}, {body.line_of(0)}: {cause}")
        del columns[0]
        notes.append(f"{path.name}: left out the row names, for which the header has no name")
    cells = assemble(path, header, skipped, columns, body.line_of)
    return cells._replace(
        notes=(*cells.notes, *notes), found=cells.found._replace(delimiter=written)
    )
