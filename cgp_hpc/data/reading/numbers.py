"""Tell numbers from text, in whichever way the table writes them."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ...errors import InputError
from .cells import Cells, is_text

BLANK = ["", "?"]  # missing in any column
NOT_A_NUMBER = [*BLANK, "na", "n/a", "#n/a", "#na", "<na>", "nan", "null", "none", "."]
_INFINITY = "(?i:inf|infinity)"


def _pattern(decimal: str) -> str:
    point, group = (r"\.", "[, ']") if decimal == "." else (",", "[. ']")
    whole = rf"(\d+|[1-9]\d{{0,2}}({group}\d{{3}})+)"
    return rf"^[+-]?(({whole}({point}\d*)?|{point}\d+)([eE][+-]?\d+)?|{_INFINITY})$"


def _tidy(column: Any) -> Any:
    """Typographic minus signs and spaces become plain ones."""
    if pc.all(pc.string_is_ascii(column)).as_py():
        return column
    return pc.replace_substring_regex(pc.replace_substring(column, "\u2212", "-"), r"\p{Zs}", " ")


def looks_numeric(cell: str) -> bool:
    cells = _tidy(pa.array([cell]))
    return any(pc.match_substring_regex(cells, _pattern(mark))[0].as_py() for mark in ".,")


def _plain(column: Any) -> np.ndarray | None:
    """The quick way, for a column that needs no interpreting."""
    try:
        return np.asarray(column.cast(pa.float64(), safe=False).to_numpy(zero_copy_only=False))
    except pa.ArrowInvalid:
        return None


class NumberReader:
    """The decimal mark is decided once for the whole table, and never guessed."""

    def __init__(self, cells: Cells, wanted: list[int], decimal: str | None) -> None:
        self._cells = cells
        self._plain = {index: _plain(cells.columns[index]) for index in wanted}
        self._decimal = decimal or self._infer_decimal(wanted)

    def _is_text(self, index: int) -> bool:
        return is_text(self._cells.columns[index])

    def _infer_decimal(self, wanted: list[int]) -> str:
        cells = self._cells
        if cells.delimiter != ";" and all(values is not None for values in self._plain.values()):
            return "."
        votes, doubtful = {".": 0, ",": 0}, None
        for index in filter(self._is_text, wanted):
            column = _tidy(cells.columns[index][:20_000])
            fits = {mark: pc.match_substring_regex(column, _pattern(mark)) for mark in votes}
            if (
                2 * pc.sum(pc.or_(*fits.values())).as_py()
                < pc.sum(pc.not_equal(column, "")).as_py()
            ):
                continue
            for mark, other in (".,", ",."):
                votes[mark] += pc.sum(pc.and_not(fits[mark], fits[other])).as_py()
            marked = pc.match_substring_regex(column, "[.,]" if cells.delimiter == ";" else ",")
            if not doubtful and (row := pc.index(pc.and_(marked, fits["."]), True).as_py()) >= 0:
                doubtful = f"{cells.place(row)}, column '{cells.names[index]}': '{column[row]}'"
        if doubtful and not any(votes.values()):
            raise InputError(
                f"{doubtful} could be a decimal or a number of thousands; "
                "give `decimal: ','` or `decimal: '.'`"
            )
        return "," if votes[","] > votes["."] else "."

    def _interpret(self, index: int) -> tuple[np.ndarray, np.ndarray]:
        """The values, and a mask of the cells that are neither numbers nor missing."""
        column = self._cells.columns[index]
        plain = self._plain[index]
        if plain is not None and (self._decimal == "." or not self._is_text(index)):
            return plain, np.zeros(len(plain), np.bool_)
        column = _tidy(column)
        fits = pc.match_substring_regex(column, _pattern(self._decimal))
        missing = pc.is_in(pc.utf8_lower(column), pa.array(NOT_A_NUMBER, column.type))
        digits = pc.replace_substring_regex(
            column, "[, ']" if self._decimal == "." else "[. ']", ""
        )
        digits = pc.if_else(fits, pc.replace_substring(digits, ",", "."), None)
        values = digits.cast(pa.float64()).to_numpy(zero_copy_only=False)
        return values, pc.invert(pc.or_(fits, missing)).to_numpy(zero_copy_only=False)

    def if_all_numbers(self, index: int) -> np.ndarray | None:
        values, stray = self._interpret(index)
        return None if stray.any() or np.isnan(values).all() else values

    def read(self, index: int) -> np.ndarray | None:
        """A column's numbers, with NaN where missing. None if it is mostly text."""
        values, stray = self._interpret(index)
        if stray.sum() > (~np.isnan(values)).sum():
            return None
        return self._checked(
            index, values, stray, "; correct it, or list the column under `categories`"
        )

    def require(self, index: int) -> np.ndarray:
        return self._checked(index, *self._interpret(index), "")

    def _checked(self, index: int, values: np.ndarray, stray: np.ndarray, hint: str) -> np.ndarray:
        for faulty, cause in ((stray, f"is not a number{hint}"), (np.isinf(values), "is infinite")):
            if faulty.any():
                row, cells = int(faulty.argmax()), self._cells
                place = f"{cells.place(row)}, column '{cells.names[index]}'"
                raise InputError(f"{place}: '{cells.columns[index][row]}' {cause}")
        return values

    def shown_mark(self) -> str | None:
        """The decimal mark, if any number has a fraction."""
        fractions = (self._interpret(index)[0] for index in self._plain)
        return self._decimal if any((np.modf(one)[0] ** 2 > 0).any() for one in fractions) else None


def require_one_decimal_mark(parts: Sequence[Cells]) -> None:
    """Read as one table, one file's 2.831 would be taken for thousands beside another's 2,83."""
    readers = (NumberReader(part, list(range(len(part.columns))), None) for part in parts)
    marks = {reader.shown_mark(): part for reader, part in zip(readers, parts, strict=True)}
    if "." in marks and "," in marks:
        raise InputError(
            f"{marks[','].place(0)}: this file has decimal commas, but there are decimal points "
            f"from {marks['.'].place(0)}; save the files alike"
        )
