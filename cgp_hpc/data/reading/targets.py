"""A table's target. Each task takes one of these readers."""

from collections.abc import Callable
from typing import Any

import numpy as np

from ...errors import InputError, suggest
from ..leaks import FEW
from .categories import coded, could_be_a_code, means_missing
from .cells import Cells
from .numbers import Numbers
from .spelling import BLANK

# From the target's column and the study's entry: its values, with NaN where one is missing, and
# the classes that they are indices of, if there are any.
TargetReader = Callable[[Cells, int, Numbers, Any], tuple[np.ndarray, tuple[str, ...]]]


def read_numbers(
    cells: Cells, index: int, numbers: Numbers, options: Any
) -> tuple[np.ndarray, tuple[str, ...]]:
    if options.labels or index not in numbers.kinds:
        raise InputError(
            f"{cells.at(0, index)}: a target of numbers has no `labels` or `categories`"
        )
    return numbers.read(index), ()


def read_classes(
    cells: Cells, index: int, numbers: Numbers, options: Any
) -> tuple[np.ndarray, tuple[str, ...]]:
    """Each row's class, or NaN; and the classes. Numbers sort as numbers, as first spelt."""
    codes, written = numbers.distinct(index)
    listed = index not in numbers.kinds
    for label in options.labels.keys() - set(written):
        cause = f"labels: there is no label '{label}'; {suggest(label, written)}"
        raise InputError(f"{cells.at(0, index)}: {cause}")
    texts = [options.labels.get(text, text) or "" for text in written]
    if (values := None if listed else numbers.bare(index, texts)) is not None:
        known, first, ranks = np.unique(values, return_index=True, return_inverse=True)
        classes = tuple(texts[code] for code in first[~np.isnan(known)])
        labels = np.where(np.isnan(values), np.nan, ranks)[codes]
    else:
        gaps = set(BLANK) if listed else set(filter(means_missing, texts))
        for text in (text for text in gaps if could_be_a_code(text, texts)):
            raise InputError(
                f"{cells.at((codes == texts.index(text)).argmax(), index)}: is '{text}' a class? "
                "If so, list the column under `categories`. If not, give "
                f"`labels: {{{text}: null}}` and `missing: drop`"
            )
        labels, classes = coded(codes, [None if text in gaps else text for text in texts])
    if cells.name(index) in written:
        row = int((codes == written.index(cells.name(index))).argmax())
        if [str(column[row]).strip() for column in cells.columns] == cells.titles:
            raise InputError(f"{cells.place(row)}: the header is repeated; remove this line")
    fractional = values is not None and bool((values > np.floor(values)).any())
    most = max(FEW if values is None else 5, len(codes) / 2)
    if not listed and (len(classes) > most or (len(classes) > FEW and fractional)):
        looks = "like an identifier" if values is None else "continuous"
        raise InputError(
            f"{cells.at(0, index)}: {len(classes):,} distinct values in {len(codes):,} rows, so "
            f"the target looks {looks}; if these are classes, list the column under `categories`"
            + ". To predict a number, give `task: regression`"
            * (values is not None)
        )
    return labels, classes
