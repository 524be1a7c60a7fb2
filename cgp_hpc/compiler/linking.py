"""Parts that are compiled apart, and called by their address.

The search takes seconds to compile. Its operators and node functions are linked to it at run time,
so each is compiled once, only if it is used, and a new one costs no new search.
"""

import hashlib
import itertools
from collections.abc import Callable, Collection
from typing import Any, NamedTuple

from numba import typeof, types
from numba.core import cgutils
from numba.extending import intrinsic

from ..errors import InputError
from .jit import kernel

_plug_ins = itertools.count()


class Linked(NamedTuple):
    kernel: Any  # it keeps the machine code alive
    address: int


class Reference(NamedTuple):
    """In an example, stands for what `reference` gives."""

    value: Any


def link(
    function: Callable[..., int],
    name: str,
    example: tuple[Any, ...],
    *,
    builds: Collection[str] = (),
    from_python: bool = False,
    unrolled: bool = True,
) -> Linked:
    """Compile for arguments of the example's types. Every `call` must pass exactly those.

    `builds` has a digest of each plug-in that it calls, or "" for one that must not go to disk.
    """
    # The name is the machine code's, in this process and on disk.
    if not (cached := all(builds)):
        name = f"plug_in_{next(_plug_ins)}"
    elif builds:
        name += "_" + hashlib.sha256(" ".join(builds).encode()).hexdigest()[:24]
    function.__qualname__ = name
    compiled: Any = kernel(function, cached=cached, from_python=from_python, unrolled=unrolled)
    signature = tuple(
        types.CPointer(typeof(one.value)) if isinstance(one, Reference) else typeof(one)
        for one in example
    )
    try:
        compiled.compile(signature)
    except InputError as error:  # a plug-in's, which a hundred of numba's frames would bury
        raise error.with_traceback(None) from None
    result = compiled.overloads[signature]
    return Linked(compiled, result.library.get_pointer_to_function(result.fndesc.llvm_func_name))


@intrinsic
def call(_: Any, address: Any, arguments: Any) -> Any:
    def generate(context: Any, builder: Any, _: Any, values: Any) -> Any:
        convention, kinds = context.call_conv, tuple(arguments)
        pointer = convention.get_function_type(types.int64, kinds).as_pointer()
        callee, unpacked = (
            builder.inttoptr(values[0], pointer),
            cgutils.unpack_tuple(builder, values[1]),
        )
        status, result = convention.call_function(builder, callee, types.int64, kinds, unpacked)
        with cgutils.if_unlikely(builder, status.is_error):
            convention.return_status_propagate(builder, status)
        return result

    return types.int64(address, arguments), generate


@intrinsic
def reference(_: Any, value: Any) -> Any:
    """A large tuple as one word, which is good until the kernel returns."""

    def generate(context: Any, builder: Any, _: Any, values: Any) -> Any:
        pointer = cgutils.alloca_once(builder, context.get_data_type(value))
        context.pack_value(builder, value, values[0], pointer)
        return pointer

    return types.CPointer(value)(value), generate


@intrinsic
def dereference(_: Any, pointer: Any) -> Any:
    def generate(context: Any, builder: Any, _: Any, values: Any) -> Any:
        return context.unpack_value(builder, pointer.dtype, values[0])

    return pointer.dtype(pointer), generate
