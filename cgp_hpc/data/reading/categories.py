"""Columns whose values are names: attributes' categories, and classes."""

import re
import unicodedata
from collections.abc import Iterator, Sequence

import numpy as np

from ...errors import InputError
from ..leaks import FEW
from .cells import SAMPLE, Cells
from .numbers import Numbers
from .spelling import MISSING, fold, gist, plainly

MOST_CATEGORIES = 100  # unless the column is listed under `categories`
_MEASURED = re.compile(r"[-+]?[\d.,]+ ?[^\d\s]{1,8}[23]?|\d+(:\d\d)+( ?[ap]m)?", re.IGNORECASE)


def coded(codes: np.ndarray, texts: Sequence[str | None]) -> tuple[np.ndarray, tuple[str, ...]]:
    """Each row's index among the sorted texts, with NaN for None."""
    names = sorted({text for text in texts if text is not None})
    index: dict[str | None, float] = {name: place for place, name in enumerate(names)}
    return np.take([index.get(text, np.nan) for text in texts], codes), tuple(names)


def means_missing(text: str) -> bool:
    """Among words, None is a word: mild, severe, none."""
    return text.lower() in MISSING and text.lower() != "none"


def could_be_a_code(text: str, texts: Sequence[str]) -> bool:
    """As NA is among EU and AS, and Na among K and Cl."""
    others = [other for other in texts if not means_missing(other)]
    return text.lower() == "na" and (
        text == "Na" or any(re.fullmatch("[A-Z]{2}|APAC|EMEA|LATAM", other) for other in others)
    )


def read_categories(
    cells: Cells, index: int, numbers: Numbers, listed: bool, drop_missing: bool
) -> tuple[np.ndarray, tuple[str, ...], list[str]]:
    """Each row's category, the categories, and notes.

    A blank is a category too. It is NaN only where rows are to be dropped, and even then not
    beside a lone other value, where it is an unticked box.
    """
    codes, texts = numbers.distinct(index)
    texts, gaps = list(map(plainly, texts)), set()
    if drop_missing and len(set(texts) - {""}) > 1:
        words = (t for t in texts if means_missing(t) and not could_be_a_code(t, texts))
        gaps = {""} if listed else set(words)
    # Spellings that pandas cannot tell apart are one, so that an export can equal `predict`.
    first: dict[str, str] = {}
    merged = {
        text: first.setdefault(gist(text), text)
        for text in sorted(set(texts) - gaps)
        if not listed and gist(text) in ("", "true", "false")
    }
    values, names = coded(codes, [None if t in gaps else merged.get(t, t) for t in texts])
    if not listed and len(names) > min(MOST_CATEGORIES, max(FEW, len(codes) / 2)):
        like = "an identifier; list the column under `drop`, `groups` or `categories`"
        if np.mean([bool(_MEASURED.fullmatch(name)) for name in names[:SAMPLE]]) > 0.9:
            like = (
                "times, or numbers with a unit; write them as plain numbers, or list the column "
                "under `drop` or `categories`"
            )
        raise InputError(
            f"{cells.at(0, index)}: {len(names):,} different texts such as '{names[-1]}' look like "
            + like
        )
    notes = [
        f"column '{cells.name(index)}': {text!r} counts as {repr(other) if other else 'blank'}; "
        "list the column under `categories` to keep them apart"
        for text, other in merged.items()
        if text != other
    ]
    return values, names, [*notes, *look_alikes(cells.name(index), names)]


def look_alikes(name: str, texts: Sequence[str], is_target: bool = False) -> Iterator[str]:
    """They may be a slip or be meant, so they are neither merged nor passed over."""
    first: dict[str, str] = {}
    twins = {}
    for text in texts:
        key = fold(unicodedata.normalize("NFKC", text)).rstrip(".")
        if (other := first.setdefault(key, text)) != text:
            twins[text] = other
    for text, other in list(twins.items())[:1]:
        remedy = f"; `labels: {twins}` merges them" * is_target
        yield f"column '{name}': {other!a} and {text!a} are spelt apart, so count as two{remedy}"
