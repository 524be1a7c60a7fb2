"""A data set, as read: nothing here has been fitted."""

import json
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

ARRAYS = ("values", "labels", "groups")
REMARKS = ("notes", "reading")  # they change no result

# Of a column, by the unit that it was written in.
MEANINGS = {"%": "is a fraction, so 45% is 0.45", "date": "is in days since 1970 began, in UTC"}


class Column(NamedTuple):
    name: str
    categories: tuple[str, ...] = ()  # empty for a column of numbers


class Holdout(NamedTuple):
    """One split for each repeat, in place of cross-validation."""

    rows: int  # for training
    positives: int | None  # how many of them are of the second class
    in_order: bool  # take the first rows, rather than drawing them


@dataclass(frozen=True, eq=False)
class Dataset:
    values: np.ndarray  # float64 [column, row]: a number, a category's index, or NaN if missing
    labels: np.ndarray  # by row: the target, which is an index into `classes` if there are any
    columns: tuple[Column, ...]
    target: str
    classes: tuple[str, ...] = ()
    one_hot: bool = False  # otherwise a category's index is used as a number
    # Under `published`, labels name outputs by their number, not by their place in `classes`.
    numbered_classes: bool = False
    unnamed_columns: int = 0  # how many columns its file had, if that had no header
    holdout: Holdout | None = None
    task: str = "classification"
    test_rows: int = 0  # if its task splits no rows: how many of the last are only tested on
    is_drawn: bool = False  # whether its named problem draws its rows afresh for each repeat
    groups: np.ndarray | None = None  # by row: rows with the same number are never split
    notes: tuple[str, ...] = ()  # what users should know of how it was read
    reading: dict[str, Any] = field(default_factory=dict)  # what a model remembers of that

    @property
    def fixed_split(self) -> int:
        """How many of the first rows every final run trains on, if there is one split."""
        return self.holdout.rows if self.holdout and self.holdout.in_order else 0

    def arrays(self) -> dict[str, np.ndarray]:
        return {key: vars(self)[key] for key in ARRAYS if vars(self)[key] is not None}

    def describe(self) -> str:
        """Everything but the arrays, as JSON."""
        fields = {key: value for key, value in vars(self).items() if key not in ARRAYS}
        return json.dumps(fields | {"columns": [column._asdict() for column in self.columns]})

    def essentials(self) -> dict[str, Any]:
        """The part of the description that can change a result."""
        return {key: one for key, one in json.loads(self.describe()).items() if key not in REMARKS}

    @classmethod
    def restore(cls, description: str, **arrays: np.ndarray) -> "Dataset":
        fields = json.loads(description)
        columns = [Column(one["name"], tuple(one["categories"])) for one in fields["columns"]]
        fields |= {"columns": tuple(columns)}
        fields |= {key: tuple(fields.get(key, ())) for key in ("classes", "notes")}
        if fields.get("holdout"):
            fields["holdout"] = Holdout(*fields["holdout"])
        return cls(**fields | arrays)

    def difference(self, other: "Dataset") -> str | None:
        """The first way in which `other` would give other results, if any."""
        if self.values.shape != other.values.shape:
            return "{1} rows of {0} attributes became {3} rows of {2}".format(
                *self.values.shape, *other.values.shape
            )
        before, now = self.essentials(), other.essentials()
        for key in (key for key in before if before[key] != now[key]):
            return f"its {key} changed"
        if not np.array_equal(self.groups, other.groups):  # type: ignore[arg-type]
            return "its groups changed"
        same = (self.values == other.values) | (np.isnan(self.values) & np.isnan(other.values))
        if self.labels.shape != other.labels.shape:
            return "its targets changed"
        changed = (self.labels != other.labels).reshape(len(self.labels), -1).any(axis=1)
        rows = np.flatnonzero(~same.all(axis=0) | changed)
        return f"data row {rows[0] + 1} changed" if len(rows) else None
