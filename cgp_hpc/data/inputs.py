"""How a table's columns become a learner's inputs: encoded, filled and standardised."""

from typing import Any

import numpy as np

from .dataset import Dataset

NONE = -1
ROUNDING = 2.0**-49  # a few units in the last place
INPUT = np.dtype(
    [
        ("source", np.int32),  # the table's column, or NONE for an input made from nothing
        ("category", np.int32),  # the category that a one-hot input marks, or NONE
        ("added", np.bool_),  # whether it is a redundant attribute
        ("fill", np.float64),  # what a missing value in the source stands for
        ("mean", np.float64),
        ("scale", np.float64),
    ]
)


def spread(values: np.ndarray, noise: float = 0) -> tuple[float, float]:
    low, high = float(values.min()), float(values.max())
    if high - low <= noise * abs(low):
        return low, 1.0
    # Measuring in a power of two changes no digit, and squares then cannot overflow or vanish.
    unit = 2.0 ** (np.frexp(max(-low, high))[1] - 1)
    values = values / unit
    return float(values.mean() * unit), float(values.std(ddof=1) * unit)


def fit_inputs(dataset: Dataset, rows: np.ndarray, standardised: bool = True) -> np.ndarray:
    """Fit on these rows alone, down to which categories get an input."""
    # 0.3 and 0.1 + 0.2 are one value. Stored data sets with no `reading` were not fitted so.
    inputs, noise = [], ROUNDING if dataset.reading else 0
    for source, column in enumerate(dataset.columns):
        values = dataset.values[source, rows]
        missing = np.isnan(values)
        if missing.all():
            values[:] = fill = 0.0
        elif column.categories:
            fill = float(np.bincount(values[~missing].astype(int)).argmax())
        else:
            fill = float(np.median(values[~missing]))
        values[missing] = fill
        if column.categories and dataset.one_hot:
            present = np.unique(values).astype(int)
            for category in present[1:] if len(present) == 2 else present:
                inputs.append((source, category, False, fill, *spread(1.0 * (values == category))))
        else:
            inputs.append((source, NONE, False, fill, *spread(values, noise)))
    fitted = np.array(inputs, INPUT)
    if not standardised:
        fitted["mean"], fitted["scale"] = 0, 1
    return fitted


def as_they_are(count: int) -> np.ndarray:
    """Inputs that are just the columns."""
    return np.array([(source, NONE, False, 0, 0, 1) for source in range(count)], INPUT)


def standardise(values: np.ndarray, fitted: Any) -> np.ndarray:
    """One input, in float64, from its source column."""
    values = np.where(np.isnan(values), fitted["fill"], values)
    if fitted["category"] != NONE:
        values = 1.0 * (values == fitted["category"])
    return (values - fitted["mean"]) / fitted["scale"]


def zeros_of(inputs: np.ndarray) -> np.ndarray:
    """What standardising makes of 0."""
    return np.asarray(-inputs["mean"] / inputs["scale"])
