"""Columns whose values are names."""

import re
import unicodedata
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np
import pyarrow.compute as pc

from .cells import Cells, as_text, fold
from .numbers import BLANK

WHOLE_NUMBER = r"^(-?\d+)[.,]0$"


def _plainly(text: str) -> str:
    """One missing value is enough for pandas to write the codes 1 and 2 as 1.0 and 2.0."""
    return re.sub(WHOLE_NUMBER, r"\1", text)


def read_categories(
    column: Any, spell: Callable[[str], str] = _plainly
) -> tuple[np.ndarray, tuple[str, ...]]:
    """Each row's index among the sorted texts, with NaN where it is missing."""
    column = as_text(column)
    found = pc.unique(column)
    texts = list(map(spell, found.to_pylist()))
    names = sorted(set(texts) - set(BLANK))
    index = {name: place for place, name in enumerate(names)}
    codes = np.array([index.get(text, np.nan) for text in texts], float)
    return codes[pc.index_in(column, found).to_numpy(zero_copy_only=False)], tuple(names)


def look_alikes(name: str, texts: Sequence[str]) -> Iterator[str]:
    """They may be a slip or be meant, so they are neither merged nor passed over."""
    first: dict[str, str] = {}
    for text in texts:
        key = fold(unicodedata.normalize("NFKC", text)).rstrip(".")
        if (other := first.setdefault(key, text)) != text:
            yield f"column '{name}': {other!a} and {text!a} are spelt apart, and so count as two"
            return


def match_categories(cells: Cells, column: int, known: Sequence[str]) -> tuple[np.ndarray, str]:
    """Indices into `known`, or one beyond it for a new category; and a message if there is one."""
    codes, texts = read_categories(cells.columns[column])
    index = {text: place for place, text in enumerate(known)}
    indices = np.array([*(index.get(text, len(known)) for text in texts), np.nan])
    indices = indices[np.nan_to_num(codes, nan=len(texts)).astype(int)]
    if not len(new := np.flatnonzero(indices == len(known))):
        return indices, ""
    row = int(new[0])
    return indices, (
        f"{cells.place(row)}, column '{cells.names[column]}': the category "
        f"'{texts[int(codes[row])]}' is new to the model "
        f"({len(new):,} of {len(codes):,} rows have a new one)"
    )
