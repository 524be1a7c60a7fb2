"""A study that version 0.1.0 began carries on with that version's reading of its tables."""

import re
from collections.abc import Callable
from dataclasses import replace

import numpy as np

from ..data.dataset import Dataset
from ..errors import InputError
from .schema import DatasetEntry

Reader = Callable[[DatasetEntry], Dataset]


def _skeleton(text: str) -> str:
    """Some UTF-8 was taken for Windows-1252."""
    return re.sub(r"[^!-~]+", "_", text)


def _texts(codes: np.ndarray, names: tuple[str, ...]) -> np.ndarray:
    """A blank was a missing value."""
    return np.array([*map(_skeleton, names), ""])[np.nan_to_num(codes, nan=-1).astype(int)]


def _has_the_same_cells(stored: Dataset, read: Reader, entry: DatasetEntry) -> bool:
    """Whether the file gives the stored values, once every column is asked for as it was stored."""
    as_text = [name for name, categories in stored.columns if categories]
    if not all(re.fullmatch(r"[-+.,\deE]+", label) for label in stored.classes):
        as_text.append(stored.target)
    kept = [name for name, _ in stored.columns]
    asked = {"categories": [*entry.categories, *as_text], "keep": kept, "copies": "apart"}
    try:
        now = read(entry.model_copy(update=asked))
    except InputError:
        return False
    if stored.values.shape != now.values.shape:
        return False
    pairs = zip(stored.columns, stored.values, now.columns, now.values, strict=True)
    return np.array_equal(
        _texts(stored.labels, stored.classes), _texts(now.labels, now.classes)
    ) and all(
        np.array_equal(_texts(before, old.categories), _texts(after, new.categories))
        if old.categories
        else np.array_equal(before, after, equal_nan=True)
        or (new.name in now.reading["grouped"] and _differ_in_thousands(before, after))
        for old, before, new, after in pairs
    )


def _differ_in_thousands(before: np.ndarray, after: np.ndarray) -> bool:
    return bool(
        (np.isclose(before, after, equal_nan=True) | np.isclose(1000 * before, after)).all()
    )


def as_first_read(stored: Dataset, read: Reader, entry: DatasetEntry) -> Dataset:
    try:
        now = replace(read(entry), holdout=stored.holdout)
        if not (change := stored.difference(now)):
            return stored
        change = "; ".join([change, *now.notes])
    except InputError as error:
        change = str(error)
    if not _has_the_same_cells(stored, read, entry):
        raise InputError(
            f"data set {entry.name}: its file was edited, or is now read differently, since the "
            f"results were begun ({change}). Nothing was changed. Choose another folder with "
            "--out, or move the file away to carry on with the copy in the results"
        )
    note = (
        f"the file is now read differently ({change}). This folder carries on with its own copy "
        "and splits; for the new reading, choose another folder with --out"
    )
    return replace(stored, notes=(note,))
