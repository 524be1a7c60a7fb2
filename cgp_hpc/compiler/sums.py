"""Sums of floats over rows, in one fixed order, so that every CPU gives the same bits."""

from typing import Any

import numpy as np
from llvmlite import ir
from numba.core import cgutils
from numba.extending import intrinsic

from .jit import inline
from .lanes import WIDTH, full, load


@intrinsic
def fold(_: Any, floats: Any) -> Any:
    """Add the upper half of the lanes to the lower half, until one is left."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        value, width = args[0], WIDTH
        while width := width // 2:
            places = ir.VectorType(cgutils.int32_t, width)
            lower, upper = (
                builder.shuffle_vector(value, value, places(list(range(first, first + width))))
                for first in (0, width)
            )
            value = builder.fadd(lower, upper)
        return builder.extract_element(value, cgutils.int32_t(0))

    return floats.dtype(floats), generate


@inline
def dot(a: np.ndarray, a_first: int, b: np.ndarray, b_first: int, n_blocks: int) -> float:
    """Of so many blocks of two float32 arrays, each from its own first block."""
    sums = full(0)
    for block in range(n_blocks):
        sums = sums + load(a, a_first + block) * load(b, b_first + block)
    return np.float64(fold(sums))
