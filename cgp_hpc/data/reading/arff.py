"""Weka's ARFF, and KEEL's form of it. The rows are comma-separated text like any other."""

import re
from pathlib import Path

from ...errors import InputError
from .cells import Cells, assemble
from .text import Body

START = re.compile(rb"\s*+(%[^\r\n]*+\s*+)*+@relation\b", re.IGNORECASE)
_QUOTED = r"""'(?:[^'\\\n]|\\.)*'|"(?:[^"\\\n]|\\.)*\""""
_ATTRIBUTE = re.compile(rf"(?im)^[ \t]*@attribute\s+({_QUOTED}|[^\s{{]+)\s*(\{{|relational\b)?")


def _unquoted(text: str) -> str:
    return re.sub(r"\\([\\'\"%])", r"\1", text[1:-1]) if text[0] in "'\"" else text


def _as_csv(match: re.Match[str]) -> str:
    """A quoted value, or else a comment."""
    return '"{}"'.format(_unquoted(match[1]).replace('"', '""')) if match[1] else ""


def read_arff(path: Path, data: bytes) -> Cells:
    head, *rest = re.split(r"(?im)^[ \t]*@data\b", re.sub("\r\n?", "\n", data.decode()), maxsplit=1)
    declared = [(_unquoted(name).strip(), kind) for name, kind in _ATTRIBUTE.findall(head)]
    if not rest or not declared:
        raise InputError(f"{path}: an ARFF or KEEL file needs its @attribute and @data lines")
    rows = rest[0]
    if any(mark in rows for mark in "'\"%"):
        rows = re.sub(rf"(?<![^,\n])[ \t]*({_QUOTED})[ \t]*|(?<![^\s'\"])%.*", _as_csv, rows)
    if re.search(r"[\n,][ \t]*\{", rows) or any(len(kind) > 1 for _, kind in declared):
        raise InputError(
            f"{path}: sparse, weighted and relational ARFF is not read; save it as CSV"
        )
    if "," not in rows:  # Weka takes blanks between values too
        rows = re.sub(r'("[^"]*"|\S+)[ \t]+(?=\S)', r"\1,", rows)
    lines = "\n" * head.count("\n") + rows.replace("<null>", "?")
    body = Body(path, lines.encode(), ",", 0, len(declared))
    cells = assemble(path, [name for name, _ in declared], 1, body.columns(), body.line_of)
    return cells._replace(nominal=frozenset(name for name, kind in declared if kind))
