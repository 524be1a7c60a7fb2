"""Truth tables from Espresso's PLA files, and from the PLU files of CGP's own programs."""

import re
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from ...errors import InputError, suggest
from ..memory import require_memory
from .decoding import as_utf8

MOST_INPUTS, MOST_OUTPUTS = 20, 100_000
DONT_CARE = -1
ON, OFF, OPEN = 1, 2, 4
KEYWORDS = (".i", ".o", ".p", ".t", ".ilb", ".ob", ".type", ".model", ".e", ".end")
# By `.type`: what an output's character says of the rows that its line covers.
MEANINGS = {
    "f": {"1": ON},
    "fd": {"1": ON, "-": OPEN},
    "fr": {"1": ON, "0": OFF},
    "fdr": {"1": ON, "0": OFF, "-": OPEN},
}
_SYNONYMS = str.maketrans("234xX", "-~1--", " \t|")
_PLACES: dict[str, Any] = {"0": 0, "1": 1, "-": slice(None)}


def _numbered(letter: str, count: int) -> list[str]:
    """As ABC names them, so that it can compare an export with the file."""
    return [f"{letter}{number:0{len(str(count - 1))}}" for number in range(count)]


class TruthTable(NamedTuple):
    inputs: np.ndarray  # uint8 [input, row]
    outputs: np.ndarray  # int8 [row, output]
    input_names: list[str]
    output_names: list[str]

    @classmethod
    def unnamed(cls, inputs: np.ndarray, outputs: np.ndarray) -> "TruthTable":
        names = _numbered("x", len(inputs)), _numbered("z", outputs.shape[1])
        inputs, outputs = np.ascontiguousarray(inputs), np.ascontiguousarray(outputs, np.int8)
        return cls(inputs, outputs, *names)


def all_rows(inputs: int) -> np.ndarray:
    """[input, row], counting up in binary with the first input as the most significant."""
    return np.indices((2,) * inputs, np.uint8).reshape(inputs, -1)


class _File:
    """The keywords of either kind of file, and its other lines."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.keywords: dict[str, tuple[int, list[str]]] = {}
        self.lines: list[tuple[int, str]] = []
        for number, raw in enumerate(as_utf8(path).splitlines(), 1):
            if not (line := raw.decode().partition("#")[0].strip()):
                continue
            if self.keywords.keys() & {".e", ".end"}:
                raise self.fault(number, "there is more after the end, .e")
            if line.startswith("."):
                self._note(number, *line.split())
            else:
                self.lines.append((number, line))
        self.n_inputs = self._count(".i", MOST_INPUTS, "inputs")
        self.n_outputs = self._count(".o", MOST_OUTPUTS, "outputs")
        self._join_halves()
        for key in self.keywords.keys() & {".p", ".t"}:
            if (count := self._count(key, 2**40, "lines", least=0)) != len(self.lines):
                cause = f"{key} announces {count:,} lines, but there are {len(self.lines):,}"
                raise self.fault(self.keywords[key][0], cause)
        if not self.lines:
            raise InputError(f"{path}: it has no line of the table")

    def fault(self, line: int, cause: str) -> InputError:
        return InputError(f"{self.path}, line {line}: {cause}")

    def _join_halves(self) -> None:
        """Espresso lets the outputs stand on the line after the inputs."""
        widths = [len(line) * (len(line.split()) == 1) for _, line in self.lines]
        if widths == [self.n_inputs, self.n_outputs] * (len(widths) // 2):
            halves = zip(self.lines[::2], self.lines[1::2], strict=True)
            self.lines = [(number, f"{one} {other}") for (number, one), (_, other) in halves]

    def _note(self, line: int, keyword: str, *words: str) -> None:
        if (key := keyword.lower()) not in KEYWORDS:
            raise self.fault(line, f"{keyword} is not supported, only {', '.join(KEYWORDS)}")
        if key in self.keywords:
            raise self.fault(line, f"{keyword} is given twice")
        self.keywords[key] = line, list(words)

    def _count(self, key: str, most: int, what: str, least: int = 1) -> int:
        if key not in self.keywords:
            raise InputError(f"{self.path}: it needs a line '{key} N', for the number of {what}")
        line, words = self.keywords[key]
        if not re.fullmatch(r"[0-9]{1,15}", text := " ".join(words)) or int(text) < least:
            raise self.fault(line, f"{key} needs the number of {what}, not '{text}'")
        if int(text) > most:
            raise self.fault(line, f"{int(text):,} {what}; the limit is {most:,}")
        return int(text)

    def named(self, table: TruthTable) -> TruthTable:
        names = [table.input_names, table.output_names]
        for place, key in enumerate((".ilb", ".ob")):
            line, words = self.keywords.get(key, (0, names[place]))
            if len(words) != len(names[place]):
                raise self.fault(line, f"{key} has {len(words)} names for {len(names[place])}")
            names[place] = words
        for name, count in Counter(names[0] + names[1]).most_common(1):
            if count > 1:
                line = max(line for line, words in self.keywords.values() if name in words)
                raise self.fault(line, f".ilb and .ob give the name '{name}' twice")
        return table._replace(input_names=names[0], output_names=names[1])


def _cubes(file: _File) -> Iterator[tuple[int, str, str]]:
    """Each line's number, inputs and outputs."""
    width, sizes = file.n_inputs + file.n_outputs, f"{file.n_inputs} inputs and {file.n_outputs}"
    for number, line in file.lines:
        cube, words = line.translate(_SYNONYMS), line.replace("|", " ").split()
        if len(cube) != width or (len(words) == 2 and len(words[0]) != file.n_inputs):
            raise file.fault(number, f"expected {sizes} outputs, not '{line:.80}'")
        inputs, outputs = cube[: file.n_inputs], cube[file.n_inputs :]
        if odd := inputs.strip("01-") or outputs.strip("01-~"):
            raise file.fault(number, f"'{odd[0]}' in '{line:.80}' is not 0, 1 or -")
        yield number, inputs, outputs


def _read_pla(file: _File) -> TruthTable:
    line, words = file.keywords.get(".type", (0, ["fd"]))
    if not (meanings := MEANINGS.get(kind := " ".join(words))):
        raise file.fault(line, f"unknown .type '{kind}'; {suggest(kind, MEANINGS)}")
    size = 2**file.n_inputs * (2 * file.n_inputs + 5 * file.n_outputs)
    require_memory(size, f"the truth table of {file.path}")
    said = np.zeros((*[2] * file.n_inputs, file.n_outputs), np.uint8)
    flags = bytes(meanings.get(chr(code), 0) for code in range(256))
    for number, inputs, outputs in _cubes(file):
        rows = said[tuple(map(_PLACES.__getitem__, inputs))]
        rows |= np.frombuffer(outputs.encode().translate(flags), np.uint8)
        if "0" in meanings and (rows == ON | OFF).any():
            raise file.fault(number, "it gives a row the output that an earlier line denies")
    # A don't-care outranks a 1, as in Espresso. What no line covers is 0, unless 0s are listed.
    values = [DONT_CARE if "0" in meanings else 0, 1, 0, *[DONT_CARE] * 5]
    table = np.array(values, np.int8)[said.reshape(-1, file.n_outputs)]
    if not (cared_for := (table != DONT_CARE).any(axis=1)).any():
        raise InputError(f"{file.path}: every output is a don't-care")
    return TruthTable.unnamed(all_rows(file.n_inputs)[:, cared_for], table[cared_for])


def _read_plu(file: _File) -> TruthTable:
    """A line has a number for each input and output, whose bits are that column's in some rows."""
    words, count = [], file.n_inputs + file.n_outputs
    for number, line in file.lines:
        if len(texts := line.split()) != count:
            raise file.fault(number, f"{len(texts)} numbers, where .i and .o make {count}")
        for text in texts:
            if not re.fullmatch(r"[0-9]{1,20}", text) or int(text) >= 2**64:
                raise file.fault(number, f"'{text:.80}' is not a whole number from 0 to 2^64 - 1")
        words.append(list(map(int, texts)))
    packed = np.array(words, "<u8")
    width = max(int(packed.max()).bit_length(), 1)  # rows to a line, which the file does not say
    unpacked = np.unpackbits(packed[..., None].view(np.uint8), 2, width, "little")
    columns = unpacked.transpose(1, 0, 2).reshape(count, -1)
    columns = columns[:, : columns.shape[1] - width + max(int(packed[-1].max()).bit_length(), 1)]
    if columns.shape[1] == 2**file.n_inputs - 1 and columns[: file.n_inputs].any(axis=0).all():
        columns = np.pad(columns, [(0, 0), (0, 1)])  # a last row of zeros leaves no trace
    inputs, outputs = columns[: file.n_inputs], columns[file.n_inputs :].T
    row_numbers = np.ravel_multi_index(tuple(inputs), (2,) * file.n_inputs)
    _, first, same = np.unique(row_numbers, return_index=True, return_inverse=True)
    for row in np.flatnonzero((outputs != outputs[first[same]]).any(axis=1))[:1]:
        cause = f"the inputs {''.join(map(str, inputs[:, row]))} were given other outputs before"
        raise file.fault(file.lines[row // width][0], cause)
    return TruthTable.unnamed(inputs[:, first], outputs[first])


def read_truth_table(path: Path) -> TruthTable:
    """Rows count up in binary, whatever their order in the file."""
    try:
        require_memory(20 * path.stat().st_size, f"reading {path}")
        file = _File(path)
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None
    return file.named(_read_plu(file) if path.suffix.lower() == ".plu" else _read_pla(file))
