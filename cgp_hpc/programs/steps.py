"""Compute a list of nodes on some blocks of rows, with whichever functions are registered."""

import functools
from collections.abc import Callable
from typing import Any

import numpy as np

from ..compiler.jit import inline, switch
from ..compiler.lanes import aligned_blocks, load, store
from ..compiler.linking import Linked, call, link
from ..errors import InputError
from ..registry import FUNCTIONS
from .functions import Function
from .program import CONSTANT

MOST_FUNCTIONS = 250  # a code is one byte, and the last few mark constants and attributes
# One node to compute. `result` and the arguments are the first blocks of columns.
ARGUMENTS = ("a", "b", "c", "d")
STEP = np.dtype(
    [
        ("function", np.int32),
        ("value", np.float32),
        *((field, np.int64) for field in ("result", *ARGUMENTS)),
    ]
)


@functools.cache
def _loop(function: Function) -> Callable[..., None]:
    compute = inline(function.kernel)

    @inline
    def run(values: np.ndarray, step: Any, tile: np.ndarray) -> None:
        result, a, b, c, d = step.result, step.a, step.b, step.c, step.d
        for block in tile:
            # The compiler drops the loads that the function does not use.
            first, second = load(values, a + block), load(values, b + block)
            third, fourth = load(values, c + block), load(values, d + block)
            store(values, result + block, compute(first, second, third, fourth))

    return run


@inline
def _fill(values: np.ndarray, step: Any, tile: np.ndarray) -> None:
    result, value = step.result, step.value
    for block in tile:
        store(values, result + block, value)


@functools.cache
def _interpreter(functions: tuple[Function, ...]) -> Linked:
    if len(functions) > MOST_FUNCTIONS:
        raise InputError(f"there may be at most {MOST_FUNCTIONS} functions")
    run_step = switch(dict(enumerate(map(_loop, functions))) | {CONSTANT: _fill})

    def run(values: np.ndarray, steps: np.ndarray, tile: np.ndarray) -> int:
        for index in range(len(steps)):
            run_step(steps[index].function, (values, steps[index], tile))
        return 0

    example = aligned_blocks(1), np.empty(0, STEP), np.empty(0, np.uint32)
    return link(run, "interpreter", example, built_in=not FUNCTIONS.sources, from_python=True)


def interpreter() -> Linked:
    return _interpreter(tuple(FUNCTIONS.values()))


@inline
def run_steps(interpreter: int, values: np.ndarray, steps: np.ndarray, tile: np.ndarray) -> None:
    """Compute the steps in order, on the blocks that `tile` lists."""
    call(interpreter, (values, steps, tile))
