"""Compiler flags, in one place.

There is no `fastmath`: it would drop NaN checks and let results depend on the vector width.
`_nrt=False` drops reference counting on array arguments, so kernels cannot allocate.
"""

from collections.abc import Callable, Mapping
from typing import Any, TypeVar, cast

import numpy as np
from numba import njit, types
from numba.core import cgutils
from numba.core.registry import CPUDispatcher
from numba.extending import intrinsic, overload

from .disk_cache import CachedKernel
from .pipeline import KERNEL_COMPILERS, Part, PartCompiler

Function = TypeVar("Function", bound=Callable[..., Any])

_FLAGS = {"error_model": "numpy", "_nrt": False, "no_cfunc_wrapper": True}
_PART = {"no_cpython_wrapper": True, **_FLAGS}
unsigned: Any = np.uint64  # as an index, it spares the work of allowing for a negative one
signed: Any = np.int64


def kernel(
    function: Function, *, cached: bool = True, from_python: bool = True, unrolled: bool = True
) -> Function:
    """An entry point, which is kept on disk. It releases the GIL."""
    options = {"nopython": True, "nogil": True, "no_cpython_wrapper": not from_python, **_FLAGS}
    dispatcher, compiler = CachedKernel if cached else CPUDispatcher, KERNEL_COMPILERS[unrolled]
    return cast(Function, dispatcher(function, {}, options, compiler))


def rolled_kernel(function: Function) -> Function:
    """For loops that are short and of unforeseeable length, where unrolling only costs time."""
    return kernel(function, unrolled=False)


def helper(function: Function) -> Function:
    """A part of several kernels, too large to copy into each. Python cannot call it."""
    return cast(Function, Part(function, {}, {"nopython": True, **_PART}, PartCompiler))


def inline(function: Function) -> Function:
    """A part of a kernel that costs no call. Python cannot call it."""
    options = {"nopython": True, "forceinline": True, **_PART}
    return cast(Function, Part(function, {}, options, PartCompiler))


def splice(function: Function) -> Function:
    """Like `inline`, but never compiled by itself. That saves seconds near the top of a kernel."""
    return cast(Function, njit(function, inline="always", **_FLAGS))


def method(default: Function) -> Function:
    """A function of a named tuple, and more, that the tuple's class may define for itself.

    The choice is made when compiling, so each class gets its own machine code, with no branch.
    """
    options = {"forceinline": True, "pipeline_class": PartCompiler, **_PART}

    @overload(default, jit_options=options, strict=False)
    def _(owner: Any, *_: Any) -> Any:
        return getattr(owner.instance_class, default.__name__, default)

    return default


def switch(cases: Mapping[int, Callable[..., None]]) -> Any:
    """A function of (code, arguments) that jumps to one of the cases."""

    @intrinsic
    def jump(typing: Any, code: Any, arguments: Any) -> Any:
        callees = [types.Dispatcher(case) for case in cases.values()]
        signatures = [typing.resolve_function_type(one, tuple(arguments), {}) for one in callees]

        def generate(context: Any, builder: Any, _: Any, values: Any) -> None:
            unpacked, end = cgutils.unpack_tuple(builder, values[1]), builder.append_basic_block()
            branch = builder.switch(values[0], end)
            for number, callee, signature in zip(cases, callees, signatures, strict=True):
                builder.position_at_end(builder.append_basic_block())
                branch.add_case(number, builder.block)
                context.get_function(callee, signature)(builder, unpacked)
                builder.branch(end)
            builder.position_at_end(end)

        return types.void(code, arguments), generate

    return jump


@intrinsic
def either(typing: Any, condition: Any, a: Any, b: Any) -> Any:
    """`a if condition else b`, with no branch: for a condition that the CPU cannot foresee."""
    kind = types.unliteral(typing.unify_types(a, b))

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        chosen = builder.select(*values)
        chosen.set_metadata("unpredictable", builder.module.add_metadata([]))
        return chosen

    return kind(types.boolean, kind, kind), generate


@inline
def copy(source: Any, target: Any) -> None:
    """Between contiguous arrays. Assigning to a slice would need to allocate."""
    for index in range(source.size):
        target.flat[index] = source.flat[index]
