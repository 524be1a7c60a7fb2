"""Compute a list of nodes on some blocks of rows, with whichever functions are registered."""

import functools
from collections.abc import Callable
from typing import Any

import numpy as np

from ..compiler.jit import inline, switch, unsigned
from ..compiler.lanes import aligned_blocks, load, prefetch, store
from ..compiler.linking import Linked, call, link
from ..errors import InputError
from ..registry import FUNCTIONS
from .functions import Function
from .program import CONSTANT

MOST_FUNCTIONS = 250  # a code is one byte, and the last few mark constants and attributes
USUAL = 8  # the first functions are all that most studies use, and so all that they compile
CACHED_BLOCKS = 2**14  # 2 MB: about as much as stays near the core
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
    def run(values: np.ndarray, step: Any, following: Any, tile: np.ndarray) -> None:
        result, a, b, c, d = step.result, step.a, step.b, step.c, step.d
        wanted = following.a, following.b, following.result
        for block in tile:
            if len(values) > CACHED_BLOCKS:  # fetch for the next step, while this one computes
                prefetch(values, wanted[0] + block)
                prefetch(values, wanted[1] + block)
                prefetch(values, wanted[2] + block)
            # The compiler drops the loads that the function does not use.
            first, second = load(values, a + block), load(values, b + block)
            third, fourth = load(values, c + block), load(values, d + block)
            store(values, result + block, compute(first, second, third, fourth))

    return run


@inline
def _fill(values: np.ndarray, step: Any, _: Any, tile: np.ndarray) -> None:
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
            following = steps[unsigned(index + (index + 1 < len(steps)))]
            run_step(steps[index].function, (values, steps[index], following, tile))
        return 0

    example = aligned_blocks(1), np.empty(0, STEP), np.empty(0, np.uint32)
    name, builds = f"interpreter_{len(functions)}", FUNCTIONS.builds.values()
    return link(run, name, example, builds=builds, from_python=True, unrolled=False)


def interpreter(last_code: int = MOST_FUNCTIONS) -> Linked:
    """For steps whose functions go no further than this one."""
    functions = tuple(FUNCTIONS.values())
    return _interpreter(functions[:USUAL] if last_code < USUAL else functions)


@inline
def run_steps(interpreter: int, values: np.ndarray, steps: np.ndarray, tile: np.ndarray) -> None:
    """Compute the steps in order, on the blocks that `tile` lists."""
    call(interpreter, (values, steps, tile))
