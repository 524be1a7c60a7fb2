"""Delimited text."""

import csv
import gzip
import io
import re
from collections import Counter
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import Any

import charset_normalizer
import clevercsv
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from ...errors import InputError
from ..memory import require_memory
from .cells import SAMPLE, Cells, HeaderFinder, Row, TableFormat, assemble, start_of_data
from .numbers import looks_numeric


def _decode(path: Path, encoding: str | None) -> str:
    raw = path.read_bytes()
    if path.suffix.lower() == ".gz":
        raw = gzip.decompress(raw)
        require_memory(5 * len(raw), f"reading {path}")
    candidates = [encoding] if encoding else ["utf_8", "utf_16", "cp1252"]
    match = charset_normalizer.from_bytes(raw, cp_isolation=candidates, threshold=1.0).best()
    if match is None:
        raise InputError(f"{path}: not text in {' or '.join(candidates)}; give its `encoding`")
    return str(match).lstrip("\ufeff").rstrip("\x1a")


def _dialect(text: str) -> str:
    """The delimiter; a space stands for any run of blanks."""
    lines = [line.strip(" \n") for line in islice(io.StringIO(text[:300_000], None), 60)]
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


def _records(text: str, delimiter: str) -> Iterator[tuple[int, Row]]:
    """Each row that is not an empty line, with the number of its last line."""
    reader = csv.reader(io.StringIO(text, newline=""), delimiter=delimiter, skipinitialspace=True)
    for row in reader:
        if len(row) > 1 or "".join(row).strip():
            yield reader.line_num, [cell.strip() for cell in row]


def read_text(path: Path, options: TableFormat, find_header: HeaderFinder) -> Cells:
    text = _decode(path, options.encoding)
    delimiter = options.delimiter or _dialect(text)
    if delimiter == " ":
        pattern = r'"[^"]*"|\S+'
        split = re.compile(pattern).findall if '"' in text else str.split
        text, delimiter = "\n".join("\t".join(split(line)) for line in text.splitlines()), "\t"
    elif ' "' in text or '" ' in text:  # padding outside quotes would hide them from the parser
        text = re.sub(f'(^|{re.escape(delimiter)}) *("(?:[^"]|"")*") *', r"\1\2", text, flags=re.M)
    head = [one for one in islice(_records(text[:2_000_000], delimiter), SAMPLE) if any(one[1])]
    header, skipped = start_of_data(path, [row for _, row in head], find_header)
    lines_before = head[skipped - 1][0] if skipped else 0
    widths = Counter(len(row) for _, row in head[skipped:])
    width = widths.most_common(1)[0][0] if widths else len(header or ())
    if header and (len(header) < width - 1 or any(header[width:])):
        line = next(line for line, row in head[skipped:] if len(row) == width)
        raise InputError(f"{path}, line {line}: {width} cells, but the header has {len(header)}")

    def body_records() -> Iterator[tuple[int, Row]]:
        return (one for one in _records(text, delimiter) if one[0] > lines_before)

    def on_ragged(row: Any) -> str:
        return "error" if row.text.strip(f" \t{delimiter}") else "skip"

    start = re.match(rf"(?:[^\r\n]*(?:\r\n?|\n|$)){{{lines_before}}}", text)
    assert start
    body, names = text[start.end() :], [str(index) for index in range(width)]
    try:
        table = pyarrow.csv.read_csv(
            pa.BufferReader((body + "\n").encode()),
            pyarrow.csv.ReadOptions(column_names=names, block_size=2**24),
            pyarrow.csv.ParseOptions(
                delimiter=delimiter, newlines_in_values=True, invalid_row_handler=on_ragged
            ),
            pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(names, pa.large_string())),
        )
    except pa.ArrowInvalid as error:
        for line, row in body_records():
            if len(row) != width and any(row):
                cause = f"{len(row)} cells, where other rows have {width}"
                raise InputError(f"{path}, line {line}: {cause}") from None
        raise InputError(f"{path}: {error}") from None
    if header and len(header) < width and pc.any(pc.not_equal(table.columns[-1], "")).as_py():
        cause = f"{width} cells, but the header has {len(header)}"
        raise InputError(f"{path}, line {head[skipped][0]}: {cause}")

    def line_of(row: int) -> str:
        lines = (line for line, cells in body_records() if len(cells) == width)
        return f"line {next(islice(lines, row, None), '?')}"

    # A quote that is never closed would swallow the rows after it.
    whole_row = rf"[\r\n]([^\r\n]*{re.escape(delimiter)}){{{min(max(width - 1, 1), 500)}}}"
    for column in table.columns if '"' in body else ():
        if (row := pc.index(pc.match_substring_regex(column, whole_row), True).as_py()) >= 0:
            place = f"the row after {line_of(row - 1)}" if row else "the first row"
            raise InputError(f"{path}, {place}: a quote is opened and not closed")
    return assemble(path, header, skipped, table.columns, line_of)._replace(delimiter=delimiter)
