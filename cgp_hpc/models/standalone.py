"""What the Python export runs on. It carries the parts that it needs, so they use only NumPy."""

import numbers
from collections.abc import Sequence
from typing import Any

import numpy as np

from ..data.reading.spelling import category_indices, fold, quantity, spell


def as_columns(table: Any, layouts: dict[int, dict[str, int]]) -> dict[str, Any]:
    """By name. `layouts` has the columns' positions, for each width of an unnamed table."""
    if not hasattr(table, "keys"):
        cells = table if isinstance(table, np.ndarray) else np.array(table, object)
        table = dict(enumerate(cells.T))
    columns = [column for _, column in table.items()]
    if layouts and not any(isinstance(name, str) for name in table):
        if len(columns) not in layouts:
            raise ValueError(f"{len(columns)} columns, but the model's table had {max(layouts)}")
        return {name: columns[position] for name, position in layouts[len(columns)].items()}
    names = [
        f"column_{position + 1}" if name == f"Unnamed: {position}" else str(name)
        for position, name in enumerate(table)
    ]
    return dict(zip([*map(fold, names), *names], columns * 2, strict=True))


def _cells(columns: dict[str, Any], name: str) -> Any:
    if name not in columns and fold(name) not in columns:
        raise KeyError(f"the table has no column {name!r}")
    column = columns[name if name in columns else fold(name)]
    is_time = isinstance(column, np.ndarray) and column.dtype.kind in "mM"
    return column.astype(f"{column.dtype.kind}8[us]").tolist() if is_time else column


def with_thousands(values: np.ndarray, name: str, low: float, high: float) -> np.ndarray:
    """For whole numbers in this range that were written as 4.800, which pandas reads as 4.8."""
    is_fraction, larger = values % 1 > 0, (1000 * values).round()
    could_be_larger = (low <= larger) & (larger <= high) & (values != 0)
    could_stand = (low <= values) & (values <= high) & ~is_fraction
    if (abs(values) >= 1000).any() or not (is_fraction | (could_be_larger & ~could_stand)).any():
        return values
    if not is_fraction.any() or (could_be_larger & could_stand).any():
        raise ValueError(
            f"column {name!r} seems to have points for thousands; read it with dtype=str"
        )
    return np.where(is_fraction | could_be_larger, larger, values)


def read_numbers(
    columns: dict[str, Any], name: str, decimal: str, dates: str, grouped: Any = None
) -> np.ndarray:
    def read(cell: Any) -> float:
        if isinstance(cell, numbers.Real):
            return float(cell)
        if not (value := quantity(spell(cell), decimal, dates)):
            raise ValueError(f"column {name!r}: {cell!r} is not a number")
        return value[0]

    cells = _cells(columns, name)
    if np.asarray(cells).dtype.kind not in "iuf":
        return np.array([read(cell) for cell in cells], float)
    values = np.asarray(cells, float)
    return with_thousands(values, name, *grouped) if grouped else values


def read_categories(
    columns: dict[str, Any], name: str, known: Sequence[str], version: int, is_closed: bool
) -> np.ndarray:
    """Indices into `known`. A new category matches none of them, or is refused if `is_closed`."""
    texts = [spell(cell) for cell in _cells(columns, name)]
    distinct = list(set(texts))
    indices = dict(zip(distinct, category_indices(distinct, known, version), strict=True))
    for text in distinct:
        if is_closed and indices[text] == len(known):
            raise ValueError(f"column {name!r}: the category {text!r} is new to the model")
    return np.array([indices[text] for text in texts], float)


def filled(values: np.ndarray, fill: float) -> np.ndarray:
    return np.where(np.isnan(values), fill, values)


def f32(values: Any) -> np.ndarray:
    return np.atleast_1d(np.asarray(values, np.float32))


# The operations of compiler/lanes.py, so that the engine's own sine and the rest run on arrays.


def fma(a: Any, b: Any, c: Any) -> np.ndarray:
    """a * b + c, rounded once. An inexact sum is made odd, so that it cannot pose as a tie."""
    product, addend = f32(a).astype(float) * f32(b), f32(c).astype(float)
    total = product + addend
    part = total - product
    error = (product - (total - part)) + (addend - part)
    is_off = (abs(error) > 0) & (total.view(np.int64) & 1 == 0)
    return f32(np.where(is_off, np.nextafter(total, np.copysign(np.inf, error)), total))


def where(condition: np.ndarray, a: Any, b: Any) -> np.ndarray:
    return f32(np.where(condition, a, b))


def to_bits(x: np.ndarray) -> np.ndarray:
    return x.view(np.int32)


def from_bits(bits: np.ndarray) -> np.ndarray:
    return bits.view(np.float32)


def widen(bits: np.ndarray) -> np.ndarray:
    return bits.view(np.uint32).astype(np.int64)


def narrow(bits: np.ndarray) -> np.ndarray:
    return bits.astype(np.int32)


to_float = f32
to_mask = np.any
look_up = np.take
