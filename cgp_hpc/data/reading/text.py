"""Delimited text."""

import csv
import gzip
import io
import re
from collections import Counter
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

import charset_normalizer
import clevercsv
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from ...errors import InputError
from ..memory import require_memory
from .cells import (
    SAMPLE,
    Cells,
    HeaderFinder,
    Row,
    TableFormat,
    assemble,
    is_filled,
    is_text,
    start_of_data,
)
from .numbers import NOT_A_NUMBER, looks_numeric


def _read_utf8(path: Path, encoding: str | None) -> bytes:
    raw = path.read_bytes()
    if path.suffix.lower() == ".gz":
        raw = gzip.decompress(raw)
        require_memory(5 * len(raw), f"reading {path}")
    if not raw.isascii() or encoding:  # copying a large file would double the time
        candidates = [encoding] if encoding else ["utf_8", "utf_16", "cp1252"]
        match = charset_normalizer.from_bytes(raw, cp_isolation=candidates, threshold=1.0).best()
        if match is None:
            raise InputError(f"{path}: not text in {' or '.join(candidates)}; give its `encoding`")
        raw = str(match).lstrip("\ufeff").encode()
    return raw.rstrip(b"\x1a")


def _lines(data: bytes, newline: str | None = "") -> Iterator[str]:
    return io.TextIOWrapper(io.BytesIO(data), "utf-8", newline=newline)


def _dialect(data: bytes) -> str:
    """The delimiter; a space stands for any run of blanks."""
    lines = [line.strip(" \n") for line in islice(_lines(data, None), 60)]
    lines = [re.sub(r" *([,;|\t]) *", r"\1", line) for line in lines if line.strip(",;|\t")]
    # A delimiter is on nearly every line, and between blanks a comma is a decimal mark.
    marks = [mark for mark in ",;|\t" if 2 * sum(mark in line for line in lines) > len(lines)]
    words = " ".join(lines).split()
    if len(words) >= 2 * len(lines) and all(looks_numeric(word) for word in words if "," in word):
        marks = [mark for mark in marks if mark != ","]
    if len(marks) < 2:
        return marks[0] if marks else " "
    found = clevercsv.Sniffer().sniff("\n".join(lines), marks)
    if not found or not found.delimiter:
        raise csv.Error(f"cannot tell which of {marks} separates the cells; give its `delimiter`")
    return str(found.delimiter)


def _records(data: bytes, delimiter: str) -> Iterator[tuple[int, Row]]:
    """Each row that is not an empty line, with the number of its last line."""
    reader = csv.reader(_lines(data), delimiter=delimiter, skipinitialspace=True)
    for row in reader:
        if len(row) > 1 or "".join(row).strip():
            yield reader.line_num, [cell.strip() for cell in row]


def _regular(data: bytes, delimiter: str) -> tuple[bytes, str]:
    """The same cells and lines, with one character between cells and no padding round quotes."""
    if delimiter == " ":
        split: Any = re.compile(rb'"[^"]*"|\S+').findall if b'"' in data else bytes.split
        return b"\n".join(b"\t".join(split(line)) for line in data.splitlines()), "\t"
    quoted = data[: data.rfind(b'"') + 2]
    if b' "' in quoted or b'" ' in quoted:
        pattern = f'(^|{re.escape(delimiter)}) *("(?:[^"]|"")*") *'.encode()
        data = re.sub(pattern, rb"\1\2", data, flags=re.MULTILINE)
    return data, delimiter


def _measurements(rows: list[Row]) -> list[int]:
    """Columns that are plainly not labels, so that how their numbers are spelt cannot matter."""
    fractions = Counter(
        index
        for index, cell in {one for row in rows for one in enumerate(row)}
        if re.fullmatch(r"-?\d+\.\d+", cell)
    )
    return [index for index, distinct in fractions.items() if distinct > SAMPLE / 4]


class Body(NamedTuple):
    """The rows below the header. Arrow reads them; `csv` only finds the line of a fault."""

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

    def _on_ragged(self, row: Any) -> str:
        return "error" if row.text.strip(f" \t{self.delimiter}") else "skip"

    def _parse(self, start: int, numeric: list[int]) -> list[Any]:
        kinds = {
            str(index): pa.float64() if index in numeric else pa.large_string()
            for index in range(self.width)
        }
        return pyarrow.csv.read_csv(
            pa.BufferReader(
                pa.py_buffer(self.data).slice(start) if start < len(self.data) else b"\n"
            ),
            pyarrow.csv.ReadOptions(column_names=list(kinds), block_size=2**21, use_threads=False),
            pyarrow.csv.ParseOptions(
                delimiter=self.delimiter,
                newlines_in_values=self.data.find(b'"', start) >= 0,
                invalid_row_handler=self._on_ragged,
            ),
            pyarrow.csv.ConvertOptions(column_types=kinds, null_values=[*NOT_A_NUMBER, "NA"]),
        ).columns

    def columns(self, numeric: list[int]) -> list[Any]:
        """`numeric` columns are parsed on the way in, which is far quicker, if they all can be."""
        start = sum(len(line.encode()) for line in islice(_lines(self.data), self.lines_before))
        try:
            columns = self._parse(start, numeric)
        except pa.ArrowInvalid:
            if numeric:
                return self.columns([])
            for line, row in self.records():
                if len(row) != self.width and any(row):
                    cause = f"{len(row)} cells, where other rows have {self.width}"
                    raise InputError(f"{self.path}, line {line}: {cause}") from None
            raise
        for column in filter(is_text, columns) if self.data.find(b'"', start) >= 0 else ():
            self._check_quotes(column)
        return columns

    def _check_quotes(self, column: Any) -> None:
        """A quote that is never closed would swallow the rows after it."""
        count = min(max(self.width - 1, 1), 500)
        whole_row = rf"[\r\n]([^\r\n]*{re.escape(self.delimiter)}){{{count}}}"
        if (row := pc.index(pc.match_substring_regex(column, whole_row), True).as_py()) >= 0:
            place = f"the row after {self.line_of(row - 1)}" if row else "the first row"
            raise InputError(f"{self.path}, {place}: a quote is opened and not closed")


def read_text(path: Path, options: TableFormat, find_header: HeaderFinder) -> Cells:
    data = _read_utf8(path, options.encoding)
    data, delimiter = _regular(data, options.delimiter or _dialect(data))
    head = [one for one in islice(_records(data, delimiter), SAMPLE) if any(one[1])]
    header, skipped = start_of_data(path, [row for _, row in head], find_header)
    widths = Counter(len(row) for _, row in head[skipped:])
    width = widths.most_common(1)[0][0] if widths else len(header or ())
    body = Body(path, data, delimiter, head[skipped - 1][0] if skipped else 0, width)
    as_written = options.categories or options.decimal == "," or delimiter == ";"
    columns = body.columns([] if as_written else _measurements([row for _, row in head[skipped:]]))
    if header:  # it may differ from the rows only by empty cells at the end
        unnamed = (pc.any(is_filled(column)).as_py() for column in columns[len(header) :])
        if any(header[width:]) or any(unnamed):
            cause = f"{width} cells, but the header has {len(header)}"
            raise InputError(f"{path}, {body.line_of(0)}: {cause}")
    return assemble(path, header, skipped, columns, body.line_of)._replace(delimiter=delimiter)
