"""Compiler flags, in one place.

There is no `fastmath`: it would drop NaN checks and let results depend on the vector width.
`_nrt=False` drops reference counting on array arguments, so kernels cannot allocate.
"""

from collections.abc import Callable
from typing import Any, TypeVar, cast

from numba import njit

Function = TypeVar("Function", bound=Callable[..., Any])

_FLAGS = {"error_model": "numpy", "_nrt": False, "no_cfunc_wrapper": True}


def kernel(function: Function) -> Function:
    """An entry point that Python calls. It releases the GIL."""
    return cast(Function, njit(function, nogil=True, **_FLAGS))


def helper(function: Function) -> Function:
    """A part of several kernels, too large to copy into each. Python cannot call it."""
    return cast(Function, njit(function, no_cpython_wrapper=True, **_FLAGS))


def inline(function: Function) -> Function:
    """A part of a kernel that costs no call. Python cannot call it."""
    return cast(Function, njit(function, forceinline=True, no_cpython_wrapper=True, **_FLAGS))
