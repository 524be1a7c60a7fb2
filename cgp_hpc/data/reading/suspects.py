"""Rows and columns that can be read, but would make a score false."""

import re
from collections.abc import Iterable, Iterator

import numpy as np

from ...errors import InputError
from .cells import SAMPLE, Cells, distinct

LEAST_GROUPS = 10  # fewer may well be kinds, such as a school's subjects
_WHO = re.compile(
    r"(patient|subject|participant|respondent|speaker|person|user|customer|animal|id)"
    r"[\W_]*(id|no|nr|num|number|code)?\W*",
    re.IGNORECASE,
)
_TOTAL = re.compile(r"(grand )?(totals?|sum)\b", re.IGNORECASE)


def _individuals(cells: Cells, indices: Iterable[int]) -> Iterator[tuple[int, str]]:
    """The columns that name someone who has several rows, with a description."""
    for index in (one for one in indices if _WHO.fullmatch(cells.name(one))):
        codes, texts = distinct(cells.columns[index])
        if LEAST_GROUPS <= len(texts) <= len(codes) * 2 / 3:
            yield index, f"its {len(texts):,} values share {len(codes):,} rows"


def require_groups(cells: Cells, attributes: Iterable[int], file: object) -> None:
    for index, repeats in _individuals(cells, attributes):
        raise InputError(
            f"{file}, column '{cells.name(index)}': {repeats}, so a model would be tested on "
            "individuals that it was trained on. List it under `groups` to test on new ones. If it "
            "is an attribute, list it under `keep` or `categories`"
        )


def remarks_on_dropped(cells: Cells, dropped: Iterable[int]) -> Iterator[str]:
    for index, repeats in _individuals(cells, dropped):
        yield (
            f"column '{cells.name(index)}': {repeats}, so scores may be too high for new "
            "individuals; `groups` keeps the rows of each in one fold"
        )


def _is_sum(values: np.ndarray) -> bool:
    """Whether the first is the sum of the others, as far as rounding shows."""
    total, others = values[0], values[1:]
    if not abs(total) > np.fmax.reduce(abs(others[:SAMPLE]), initial=0):
        return False
    return bool(abs(np.nansum(others) - total) <= 1e-3 * abs(total) and (abs(others) > 0).sum() > 3)


def refuse_totals(cells: Cells, numbers: list[np.ndarray], is_used: np.ndarray) -> None:
    """A spreadsheet's line of sums, at either end. Two signs of it are beyond chance."""
    for row, step in ((len(is_used) - 1, -1), (0, 1)):
        if is_used[row] and (sums := sum(_is_sum(values[::step]) for values in numbers)):
            is_named = any(_TOTAL.match(str(column[row]).strip()) for column in cells.columns)
            if sums + is_named > 1:
                raise InputError(f"{cells.place(row)}: it totals the other rows; remove this line")
