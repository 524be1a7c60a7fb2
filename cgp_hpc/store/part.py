"""What one file of a results folder holds, whatever its format."""

from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ..errors import InputError
from .format import Batch


class Damage(NamedTuple):
    path: Path
    cause: str
    loses: bool = True  # whether anything is missing because of it

    def __str__(self) -> str:
        remedy = "Running the study again makes up the loss" if self.loses else "Nothing is lost"
        return f"{self.path} is damaged: {self.cause}. {remedy}."


class DamageWarning(UserWarning):
    """What was read is right, but some of the record may be missing."""


class Unreadable(InputError):
    """Damage to something that a reader cannot do without. Its argument is a Damage."""


class Part(NamedTuple):
    summaries: Batch  # of its whole runs alone
    read: Callable[[str, np.ndarray], np.ndarray]  # a table's rows for some of them, ascending
    damage: list[Damage]


def first_rows(counts: np.ndarray) -> np.ndarray:
    return np.cumsum(counts, dtype=np.int64) - counts


def spans(starts: np.ndarray, lengths: np.ndarray) -> Iterator[tuple[int, int]]:
    """The starts and ends of the fewest ranges that cover these."""
    starts, ends = starts[lengths > 0], (starts + lengths)[lengths > 0]
    is_last = np.append(starts[1:] != ends[:-1], True)[: len(starts)]
    return zip(starts[np.roll(is_last, 1)].tolist(), ends[is_last].tolist(), strict=True)
