"""Find a table's header, and its columns by name or number."""

import re
from collections.abc import Sequence

from ...errors import suggest
from .cells import Row
from .spelling import amount, fold, is_quantity

FEW_ROWS = 10


def is_position(reference: str) -> bool:
    return bool(re.fullmatch(r"-?\d+|column_\d+", reference))


def looks_numeric(cell: str) -> bool:
    return bool(amount(cell, ".") or amount(cell, ","))


def _first_full_row(rows: list[Row]) -> int:
    """A title leaves most cells of its row empty. A header may leave the first, for an index."""
    counts = [len(row) if all(row[1:]) and len(row) > 1 else sum(map(bool, row)) for row in rows]
    usual = sorted(counts)[len(counts) // 2]
    widths = [len(row) for row in rows]
    return next(
        index
        for index, count in enumerate(counts)
        if 2 * count > usual and widths[index] >= sorted(widths)[len(rows) // 2] - 1
    )


def _may_hold(row: Row, names: set[str]) -> bool:
    """It saves folding every cell of a wide table."""
    return bool(names) and min(names) in fold(" ".join(row))


def _could_be_header(rows: list[Row], found: list[int]) -> bool:
    """A name that recurs in other rows, or stands among rows of numbers, is a value."""
    row = rows[found[0]]
    recurs = any(rows[index] != row for index in found)
    numbers_above = any(map(looks_numeric, rows[found[0] - 1]))
    return not recurs and not (numbers_above and any(map(looks_numeric, row)))


def find_header(
    rows: list[Row], names: Sequence[str], header: bool | None, expected: bool
) -> int | None:
    """`names` are columns to look for. `header` is what the user said, if anything.

    A header is `expected` when columns are known by name.
    """
    if header is False:
        return None
    first = _first_full_row(rows)
    wanted = {fold(name) for name in names}
    near = (index for index in range(first, len(rows)) if _may_hold(rows[index], wanted))
    found = [index for index in near if wanted <= set(map(fold, rows[index]))]
    if wanted and found and (found[0] == first or _could_be_header(rows, found)):
        return found[0]
    if header or expected:
        return first
    top, *rest = rows[first : first + 30]
    if rest and all(len(row) == len(top) + 1 and row[-1] for row in rest):
        rest = [row[1:] for row in rest]  # R's row names
    numeric = [
        index
        for index in range(min(len(top), 500))
        if 2 * sum(looks_numeric(row[index]) for row in rest if index < len(row)) > len(rest)
    ]
    words = [not is_quantity(top[index]) for index in numeric]
    counts_up = len(top) > 2 and top in (
        [str(n + start) for n in range(len(top))] for start in (0, 1)
    )
    if (
        numeric
        and all(word or not top[index] for word, index in zip(words, numeric, strict=True))
        and any(words)
    ):
        return first
    if numeric and not any(words) and not counts_up:
        return None
    if not numeric and len(rest) > FEW_ROWS:  # a value recurs in its column, and a name does not
        recurs = [any(cell in row[at : at + 1] for row in rest) for at, cell in enumerate(top)]
        if 2 * sum(recurs) > len(recurs):
            return None
    raise ValueError(
        f"cannot tell whether the row '{', '.join(top)[:60]}' is a header; give `header: true` or "
        "`false`"
    )


class ColumnFinder:
    def __init__(self, names: Row) -> None:
        self._names = names
        self._alike: dict[str, list[int]] = {}
        for index, name in enumerate(names):
            self._alike.setdefault(fold(name), []).append(index)

    def __contains__(self, name: str) -> bool:
        return fold(name) in self._alike

    def find(self, reference: str, by_number: bool = True) -> int:
        """By name, or else by number: 1 is the first column, and -1 the last."""
        names, alike = self._names, self._alike.get(fold(reference), [])
        if matches := [index for index in alike if names[index] == reference] or alike:
            if len(matches) > 1:
                raise ValueError(f"{len(matches)} columns are named '{reference}'")
            return matches[0]
        if by_number and re.fullmatch(r"-?\d+", reference):
            if 0 < abs(place := int(reference)) <= len(names):
                return place - 1 if place > 0 else len(names) + place
            raise ValueError(f"no column {reference}; the columns are numbered 1 to {len(names)}")
        raise ValueError(f"no column '{reference}'; {suggest(reference, names)}")
