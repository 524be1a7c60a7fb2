"""Columns of numbers, amounts and dates. How they are written is settled once for a table."""

import re
from collections.abc import Iterable, Mapping
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ...errors import InputError
from .cells import FOUND_OUT, SAMPLE, Cells, TableFormat, distinct, holds, is_text
from .spelling import DIGITS, LOST_BY_PANDAS, MISSING, amount, date, is_quantity, quantity

MANY_ROWS = 50_000  # which repay threads
TYPED, WRITTEN, WORDS = "typed", "written", "words"  # kinds of column
_MISSING = pa.array([*MISSING, *LOST_BY_PANDAS], pa.string())
_FLOAT = pc.CastOptions.unsafe(pa.float64())


# What tables write in one of two ways: its reader, the ways, the cells that can show which, and
# what is in doubt if none does.
CONVENTIONS = {
    "decimal": (amount, (".", ","), r".*[.,]", "a decimal or a number of thousands"),
    "dates": (date, ("day_first", "month_first"), r"\d\d?[-/]", "day first or month first"),
}


def _cast(column: Any, decimal: str) -> Any:
    """The quick way, for bare numbers. Arrow is slow to fail, so it tries a few rows first."""
    if decimal == ",":
        if holds(column, b"."):
            return None
        column = pc.replace_substring(column, ",", ".")
    try:
        if len(column) > 5 * SAMPLE:
            pc.cast(column[:SAMPLE], options=_FLOAT)
        return pc.cast(column, options=_FLOAT)
    except pa.ArrowInvalid:
        column = pc.utf8_trim_whitespace(column)
    try:
        return pc.if_else(pc.is_in(column, _MISSING), None, column).cast(pa.float64())
    except pa.ArrowInvalid:
        return None


class Numbers:
    """Reads those of the `wanted` columns that hold more numbers or dates than words.

    `usual` is what a model remembers, which settles whatever this table leaves open. `into` is
    where columns' values go, which saves a copy.
    """

    def __init__(
        self,
        cells: Cells,
        wanted: Iterable[int],
        given: TableFormat,
        usual: TableFormat = FOUND_OUT,
        into: Mapping[int, np.ndarray] | None = None,
    ) -> None:
        self._cells, self._proof = cells, ""
        self.distinct = cache(lambda index: distinct(cells.columns[index]))
        self.units: dict[int, str] = {}
        rows, into = len(cells.columns[0]), into or {}
        self._values = {one: into[one] if one in into else np.empty(rows) for one in wanted}
        with ThreadPoolExecutor(pa.cpu_count()) as threads:
            kinds = (threads.map if rows > MANY_ROWS else map)(self._kind, self._values)
            self.kinds = dict(zip(self._values, kinds, strict=True))
        written = [index for index, kind in self.kinds.items() if kind == WRITTEN]
        suspects = [index for index, kind in self.kinds.items() if kind in (",", WRITTEN)]
        bare = (index for index, kind in self.kinds.items() if kind == ".")
        marked = [index for index in bare if holds(cells.columns[index], b".")]
        self._others = [  # columns that are not read, but may show how the table is written
            index
            for index, column in enumerate(cells.columns)
            if index not in self.kinds
            and cells.name(index) not in cells.nominal
            and is_text(column)
        ]
        in_doubt = cells.found.delimiter == ";" or usual.decimal == ","
        if given.decimal or not (suspects or marked):
            self.decimal = given.decimal
        elif in_doubt or any(holds(cells.columns[one], b",") for one in suspects + self._others):
            self.decimal = self._settle("decimal", suspects + marked, usual.decimal, in_doubt)
        else:
            has_points = marked or any(holds(cells.columns[index], b".") for index in suspects)
            self.decimal = "." if has_points else None
        self.dates = given.dates or self._settle("dates", written, usual.dates, True)
        # pandas reads these as decimals unless it is told of the thousands.
        self.grouped = set(marked if self.decimal == "," else ())

    def _kind(self, index: int) -> str:
        """Or the decimal mark with which it is bare numbers, whose values are then in place."""
        column, values = self._cells.columns[index], self._values[index]

        def fill(numbers: Any) -> None:
            chunks = getattr(numbers, "chunks", [numbers])
            np.concatenate([one.to_numpy(zero_copy_only=False) for one in chunks], out=values)

        if not is_text(column):
            fill(pc.cast(column, options=_FLOAT))
            return TYPED
        if len(column) and ((top := column[0].as_py().strip())[-1:].isdigit() or is_quantity(top)):
            for mark in ".,":
                if (numbers := _cast(column, mark)) is not None:
                    fill(numbers)
                    return mark
        codes, texts = self.distinct(index)
        votes = [0 if t.lower() in MISSING else 2 * is_quantity(t) - 1 for t in texts[: 5 * SAMPLE]]
        weights = np.bincount(codes)[: len(votes)] if 1 in votes and -1 in votes else 1
        return WRITTEN if np.sum(np.multiply(weights, votes)) >= 0 else WORDS

    def _settle(self, key: str, indices: list[int], usual: str | None, strict: bool) -> str | None:
        """One cell that can be read in only one way decides. `read` refuses any that disagrees."""
        (parse, ways, telling, doubt), doubtful, is_open = CONVENTIONS[key], "", False
        # The first rows of every column come first, since they nearly always settle it.
        looks = [(index, rows) for rows in (SAMPLE, None) for index in indices]
        for index, rows in looks + [(index, SAMPLE) for index in self._others]:
            if not (is_read := index in self.kinds) and not is_open:
                break
            codes, texts = distinct(self._cells.columns[index][:rows])
            if not is_read and not all(map(is_quantity, texts)):
                continue
            for text in filter(re.compile(telling).match, texts):
                first, second = (parse(text, way) for way in ways)
                if bool(first) != bool(second):
                    self._proof += f", like '{text}' in column '{self._cells.name(index)}'"
                    return ways[first is None]
                is_open |= first != second
                if first != second and is_read and not doubtful and (strict or "," in text):
                    place = self._cells.at((codes == texts.index(text)).argmax(), index)
                    doubtful = f"{place}: '{text}'"
        if doubtful and not usual:
            options = " or ".join(f"`{key}: '{way}'`" for way in ways)
            raise InputError(f"{doubtful} could be {doubt}; give {options}")
        return usual

    def __contains__(self, index: int) -> bool:
        return self.kinds.get(index, WORDS) != WORDS

    def bare(self, index: int, texts: list[str]) -> np.ndarray | None:
        """The values of some texts of a column, if all are plain numbers or missing."""
        mark = self.decimal if is_text(self._cells.columns[index]) else None
        read = [quantity(text, mark or ".", "day_first") or (0, "word") for text in texts]
        values = np.array([value for value, _ in read])
        return None if any(unit for _, unit in read) or np.isnan(values).all() else values

    def read(self, index: int, remedy: str = "") -> np.ndarray:
        """With NaN where missing."""
        cells, column = self._cells, self._cells.columns[index]
        values, kind = self._values[index], self.kinds[index]
        if kind in (WRITTEN, WORDS) or index in self.grouped or (kind == "," != self.decimal):
            values[:] = self._interpret(index, remedy)
        if np.isinf(values).any():
            row = int(np.isinf(values).argmax())
            raise InputError(f"{cells.at(row, index)}: '{column[row]}' is infinite")
        return values

    def _interpret(self, index: int, remedy: str) -> np.ndarray:
        codes, texts = self.distinct(index)

        def refuse(code: int, cause: str) -> InputError:
            place = self._cells.at((codes == code).argmax(), index)
            return InputError(f"{place}: '{texts[code]}' {cause}{remedy}")

        decimal, written = self.decimal or ".", pa.array(texts, pa.string())
        is_bare = pc.match_substring_regex(written, f"^({DIGITS[decimal].pattern})$")
        digits = pc.replace_substring_regex(written, f"[^-+eE0-9{decimal}]", "")
        values = np.array(
            pc.if_else(is_bare, pc.replace_substring(digits, ",", "."), None).cast("f8")
        )
        # Each unit has its first text. A bare 0 is in every unit.
        units = {"": int(bare.argmax())} if (bare := abs(values) > 0).any() else {}
        for code in np.flatnonzero(np.isnan(values)).tolist():
            if not (read := quantity(text := texts[code], decimal, self.dates or "day_first")):
                unlike = f"is not written as the table's other values are{self._proof}"
                word = "is not a date" if "date" in units else "is not a number"
                if codes[0] == code and not (is_quantity(text) or (codes[1:] == code).any()):
                    word += " (if this line holds units or a second header, remove it)"
                raise refuse(code, unlike if is_quantity(text) else word)
            values[code] = read[0]
            if read[0] == read[0] and (read[0] or read[1]):
                units.setdefault(read[1], code)
        if units.keys().isdisjoint(("%", "date")):  # an amount may go without its currency
            units.pop("", None)
        if len(units) > 1:
            first, second, *_ = sorted(units.values())
            raise refuse(second, f"and '{texts[first]}' are not in the same unit")
        self.units[index] = next(iter(units), "")
        return values[codes]
