"""Rows and columns that can be read, but would make a score false."""

import re
from collections.abc import Iterable, Iterator, Mapping

import numpy as np

from ...errors import InputError
from ..leaks import FEW
from .attributes import FRACTION
from .cells import SAMPLE, Cells, distinct

LEAST_GROUPS = 10  # fewer may well be kinds, such as a school's subjects
LEAST_ROWS, LAST_ROWS = 4, 6  # that a summary is of, and that summaries are looked for in
FAR = 20  # times the range of the other values
_WHO = re.compile(
    r"(?i:(patient|subject|participant|respondent|speaker|person|user|customer|student|employee|"
    r"animal|mouse|id)[\W_]*(id|no|nr|num|number|code)?|.*([\W_]|subj)id)\W*|.*[a-z]I[Dd]"
)
_SUMMARY = re.compile(r"\b((sub)?totals?|sum)\b|^(mean|average|all)$", re.IGNORECASE)


def _individuals(cells: Cells, indices: Iterable[int]) -> Iterator[tuple[int, str]]:
    """The columns that name someone who has several rows, with a description."""
    for index in (one for one in indices if _WHO.fullmatch(cells.name(one))):
        codes, texts = distinct(cells.columns[index])
        is_measured = any(map(FRACTION.fullmatch, texts[:SAMPLE]))
        if LEAST_GROUPS <= len(texts) <= len(codes) * 2 / 3 and not is_measured:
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


def _is_titled(cells: Cells, row: int) -> bool:
    """As a summary, or with nothing but one number."""
    texts = [str(column[row].as_py() or "").strip() for column in cells.columns[:SAMPLE]]
    return any(map(_SUMMARY.search, texts)) or len(texts) > 2 > sum(map(bool, texts))


def _summarises(cells: Cells, measured: list[np.ndarray], row: int) -> bool:
    """The rows above it, or all the others if it is the first. One sign alone may be chance."""
    is_titled, sums, means = _is_titled(cells, row), 0, 0
    for values in measured:
        own, others = values[row], values[:row] if row else values[1:]
        sizes = np.nan_to_num(abs(others[:SAMPLE]))
        if np.count_nonzero(sizes) < LEAST_ROWS:
            continue
        # In a series that doubles, each is nearly the sum of those before.
        if abs(own) > sizes.max() * (1 if is_titled else 2.02):
            # With subtotals among them, the rows add up to twice the total.
            sums += any(abs(np.nansum(others) / own - times) < 2e-3 for times in (1, 2))
        elif is_titled:
            means += abs(own - np.nanmean(others)) < 0.01 * np.nanstd(others)
    return sums + is_titled > 1 or means >= max(2, len(measured) / 2)


def refuse_summaries(cells: Cells, measured: list[np.ndarray], is_used: np.ndarray) -> None:
    """A spreadsheet's lines of sums or means, at either end."""
    ends = sorted({0, *range(max(len(is_used) - LAST_ROWS, LEAST_ROWS), len(is_used))})
    for row in ends if len(is_used) > LEAST_ROWS else ():
        if is_used[row] and _summarises(cells, measured[:SAMPLE], row):
            raise InputError(
                f"{cells.place(row)}: it sums up the other rows. Remove such lines or, if it is "
                "data, list its columns of numbers under `keep`"
            )


def remarks_on_outliers(cells: Cells, measured: Mapping[int, np.ndarray]) -> Iterator[str]:
    """A value that dwarfs the rest of its column decides the scaling, and any squared error."""
    few = np.sort([one[:: 1 + len(one) // SAMPLE] for one in measured.values()])
    for (index, values), ordered in zip(measured.items(), few, strict=True):
        low, high = ordered[len(ordered) // 10], ordered[len(ordered) * 8 // 10]
        for extreme in (np.fmin.reduce(values), np.fmax.reduce(values)) if high > low else ():
            if max(low - extreme, extreme - high) > FAR * (high - low):
                rest = values[(values != extreme) & ~np.isnan(values)]
                least, most = rest.min(), rest.max()
                if len(rest) >= FEW and max(least - extreme, extreme - most) > FAR * (most - least):
                    yield (
                        f"column '{cells.name(index)}': {extreme:.10g} dwarfs the other values, "
                        f"{least:.10g} to {most:.10g}, and may sway the fit and its score; if it "
                        "stands for a missing value, empty the cell"
                    )
