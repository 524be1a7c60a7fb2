"""The little linear algebra that fitting a formula needs.

BLAS and NumPy's own exp and log round differently from one CPU to the next, which would change a
search's decisions. Columns here are contiguous float32 [column, lane], in whole blocks.
"""

import math

import numpy as np

from ..compiler.jit import kernel
from ..compiler.lanes import WIDTH, load, store
from ..compiler.sums import dot
from .elementary import exponential, logarithm

STRETCH = 32  # blocks that are summed in float32, and stay in the cache meanwhile
DEPENDENT = 1e-8  # a column is, if so little of its sum of squares is its own


@kernel
def _products(a: np.ndarray, b: np.ndarray, symmetric: bool, sums: np.ndarray) -> None:
    n_blocks = a.shape[1] // WIDTH
    for first in range(0, n_blocks, STRETCH):
        count = min(STRETCH, n_blocks - first)
        for i in range(len(a)):
            for j in range(i + 1 if symmetric else len(b)):
                sums[i, j] += dot(a, i * n_blocks + first, b, j * n_blocks + first, count)
                if symmetric:
                    sums[j, i] = sums[i, j]


def products(a: np.ndarray, b: np.ndarray, *, symmetric: bool = False) -> np.ndarray:
    """a @ b.T. If that is known to be symmetric, only half of it is worked out."""
    _products(a, b, symmetric, sums := np.zeros((len(a), len(b))))
    return sums


@kernel
def _invert(matrix: np.ndarray, row: np.ndarray) -> None:
    for pivot in range(len(matrix)):
        scale, matrix[pivot, pivot] = 1 / matrix[pivot, pivot], 1
        for j in range(len(row)):
            row[j] = matrix[pivot, j] = matrix[pivot, j] * scale
        for i in range(len(matrix)):
            if i != pivot:
                factor, matrix[i, pivot] = matrix[i, pivot], 0
                for j in range(len(row)):
                    matrix[i, j] -= factor * row[j]


def inverse(matrix: np.ndarray) -> np.ndarray:
    """Of a positive definite float64 matrix, which needs no choice of pivots."""
    _invert(matrix := matrix.copy(), np.empty(len(matrix)))
    return matrix


@kernel
def orthonormalise(columns: np.ndarray) -> float:
    """In place. A dependent column becomes zeros. Return the last one's own sum of squares."""
    n_blocks, own = columns.shape[1] // WIDTH, 0.0
    for at in range(0, len(columns) * n_blocks, n_blocks):
        whole = dot(columns, at, columns, at, n_blocks)
        for earlier in range(0, at, n_blocks):
            shared = dot(columns, at, columns, earlier, n_blocks)
            for block in range(n_blocks):
                rest = load(columns, at + block) - load(columns, earlier + block) * shared
                store(columns, at + block, rest)
        own = dot(columns, at, columns, at, n_blocks)
        own *= own > DEPENDENT * whole
        scale = 1 / math.sqrt(own) if own else 0.0
        for block in range(at, at + n_blocks):
            store(columns, block, load(columns, block) * scale)
    return own


@kernel
def _exp_or_log(values: np.ndarray, is_exp: bool, results: np.ndarray) -> None:
    for block in range(len(values) // WIDTH):
        value = load(values, block)
        store(results, block, exponential(value) if is_exp else logarithm(value))


def exp(values: np.ndarray) -> np.ndarray:
    _exp_or_log(values.ravel(), True, (results := np.empty_like(values)).ravel())
    return results


def log(values: np.ndarray) -> np.ndarray:
    """Of positive numbers."""
    _exp_or_log(values.ravel(), False, (results := np.empty_like(values)).ravel())
    return results
