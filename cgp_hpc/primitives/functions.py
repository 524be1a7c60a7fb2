"""The node functions. Each is declared here once, for every engine and export.

Stored programs name a function by its place in PRIMITIVES, so new ones go at the end.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from .elementary import cosine, exponential, logarithm, magnitude, sine
from .jit import helper, inline
from .lanes import Block, load, store, where

GUARD = 1e-4  # division and logarithm give 1 for an argument this close to zero


class Primitive(NamedTuple):
    name: str
    arity: int
    kernel: Callable[[Block, Block], Block]


PRIMITIVES = (
    Primitive("add", 2, lambda a, b: a + b),
    Primitive("sub", 2, lambda a, b: a - b),
    Primitive("mul", 2, lambda a, b: a * b),
    Primitive("div", 2, lambda a, b: where(magnitude(b) <= GUARD, 1, a / b)),
    Primitive("sin", 1, lambda a, _: sine(a)),
    Primitive("cos", 1, lambda a, _: cosine(a)),
    Primitive("log", 1, lambda a, _: where(magnitude(a) <= GUARD, 1, logarithm(magnitude(a)))),
    Primitive("exp", 1, lambda a, _: exponential(a)),
)
CODES = {primitive.name: code for code, primitive in enumerate(PRIMITIVES)}
ARITY = np.array([primitive.arity for primitive in PRIMITIVES], np.uint32)

# One node to compute. `result`, `left` and `right` are the first blocks of columns.
STEP = np.dtype([(field, np.int64) for field in ("function", "result", "left", "right")])


@inline
def _no_function(values: np.ndarray, step: Any, tile: np.ndarray) -> None:
    pass


def _switch(code: int) -> Callable[..., None]:
    """Chain one loop for each function. numba cannot cache functions passed as arguments."""
    if code == len(PRIMITIVES):
        return _no_function
    function, try_next = inline(PRIMITIVES[code].kernel), _switch(code + 1)

    @inline
    def run_step(values: np.ndarray, step: Any, tile: np.ndarray) -> None:
        if step.function != code:
            try_next(values, step, tile)
            return
        result, left, right = step.result, step.left, step.right
        for block in tile:
            a, b = load(values, left + block), load(values, right + block)
            store(values, result + block, function(a, b))

    return run_step


_run_step = _switch(0)


@helper
def run_steps(values: np.ndarray, steps: np.ndarray, tile: np.ndarray) -> None:
    """Compute the steps in order, on the blocks that `tile` lists."""
    for index in range(len(steps)):
        _run_step(values, steps[index], tile)
