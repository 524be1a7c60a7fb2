"""A classification table, as read: nothing here has been fitted."""

import json
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np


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
    labels: np.ndarray  # int32, by row: an index into `classes`
    columns: tuple[Column, ...]
    target: str
    classes: tuple[str, ...]
    one_hot: bool = False  # otherwise a category's index is used as a number
    # Under `published`, labels name outputs by their number, not by their place in `classes`.
    numbered_classes: bool = False
    image_width: int = 0  # of the picture whose pixels the rows are, if they are
    unnamed_columns: int = 0  # how many columns its file had, if that had no header
    holdout: Holdout | None = None

    def describe(self) -> str:
        """Everything but the two arrays, as JSON."""
        fields = {
            key: value for key, value in vars(self).items() if key not in ("values", "labels")
        }
        return json.dumps(fields | {"columns": [column._asdict() for column in self.columns]})

    @classmethod
    def restore(cls, values: np.ndarray, labels: np.ndarray, description: str) -> "Dataset":
        fields = json.loads(description)
        columns = [Column(one["name"], tuple(one["categories"])) for one in fields["columns"]]
        fields |= {"columns": tuple(columns), "classes": tuple(fields["classes"])}
        if fields.get("holdout"):
            fields["holdout"] = Holdout(*fields["holdout"])
        return cls(values, labels, **fields)

    def difference(self, other: "Dataset") -> str | None:
        """The first way in which `other` would give other results, if any."""
        if self.values.shape != other.values.shape:
            return "{1} rows of {0} attributes became {3} rows of {2}".format(
                *self.values.shape, *other.values.shape
            )
        before, now = json.loads(self.describe()), json.loads(other.describe())
        for key in (key for key in before if before[key] != now[key]):
            return f"its {key} changed"
        same = (self.values == other.values) | (np.isnan(self.values) & np.isnan(other.values))
        rows = np.flatnonzero(~same.all(axis=0) | (self.labels != other.labels))
        return f"data row {rows[0] + 1} changed" if len(rows) else None
