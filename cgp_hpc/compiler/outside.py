"""Compile a plug-in's plain Python, and say which of its lines is at fault.

Its arrays are bounds-checked, and it may allocate. The engine's own arrays reach it only behind a
*handle*, which has the methods that were offered for it and costs no reference counting.
"""

import re
from collections.abc import Callable, Sequence
from functools import cache
from types import CellType, FunctionType, ModuleType
from typing import Any

from numba import types
from numba.core import cgutils, ir
from numba.core.compiler import CompilerBase, DefaultPassBuilder
from numba.core.compiler_machinery import FunctionPass, register_pass
from numba.core.errors import NumbaError, UnsupportedBytecodeError
from numba.core.ir_utils import build_definitions, find_callname, get_definition, guard
from numba.core.registry import CPUDispatcher
from numba.core.untyped_passes import InlineClosureLikes
from numba.extending import intrinsic, models, overload_attribute, overload_method, register_model

from ..errors import InputError
from .jit import inline
from .lanes import WIDTH

_ALLOCATING = {"forceinline": True, "_nrt": True, "no_cfunc_wrapper": True}
_INLINED = _ALLOCATING | {"no_cpython_wrapper": True}
_offered: set[str] = set()  # the methods' names
_members: dict[str, list[str]] = {}  # by interface


class Misuse(InputError):
    def __init__(self, place: str, name: str, complaint: str, count: int, *given: object) -> None:
        super().__init__(f"{place}: {name}({', '.join(map(str, given[:count]))}): {complaint}")


class Handle(types.Type):
    def __init__(self, title: str, target: types.Type) -> None:
        self.target = target
        super().__init__(title)

    @property
    def key(self) -> Any:
        return self.name, self.target


@register_model(Handle)
class _HandleModel(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: Handle) -> None:
        super().__init__(manager, kind, manager.lookup(kind.target).get_data_type().as_pointer())


@intrinsic
def opened(_: Any, handle: Any) -> Any:
    def generate(context: Any, builder: Any, _: Any, values: Any) -> Any:
        return context.unpack_value(builder, handle.target, values[0])

    return handle.target(handle), generate


class Interface:
    """What a plug-in sees of one of our values. The functions that it offers take the handle."""

    def __init__(self, title: str) -> None:
        self._title, self._members = title, _members.setdefault(title, [])

        @intrinsic
        def wrap(_: Any, pointer: Any) -> Any:
            return Handle(title, pointer.dtype)(pointer), lambda _, __, ___, values: values[0]

        self.wrap = wrap  # it takes what `reference` gives

    def attribute(self, function: Callable[[Any], Any]) -> None:
        compiled = inline(function)
        self._members.append(function.__name__)

        @overload_attribute(Handle, function.__name__, jit_options=_INLINED)
        def _(handle):  # type: ignore[no-untyped-def]  # numba compares it with the lambda's
            return (lambda handle: compiled(handle)) if handle.name == self._title else None

    def method(self, complaint: str) -> Callable[[Callable[..., tuple[bool, Any]]], None]:
        """The function returns whether its whole-number arguments were legal, and its result."""

        def offer(function: Callable[..., tuple[bool, Any]]) -> None:
            compiled, name = inline(function), function.__name__
            _offered.add(name)
            self._members.append(name)

            def checked(handle, place, *arguments):  # type: ignore[no-untyped-def]
                legal, result = compiled(handle, *arguments)
                if not legal:
                    padded = arguments + (0, 0)  # noqa: RUF005  # numba cannot raise with a star
                    raise Misuse(place, name, complaint, len(arguments), padded[0], padded[1])
                return result

            @overload_method(Handle, name, jit_options=_INLINED)
            def _(handle, place, *arguments):  # type: ignore[no-untyped-def]
                return checked if handle.name == self._title else None

        return offer


def _place(loc: Any) -> str:
    return f"{loc.filename}, line {loc.line}"


@register_pass(mutates_CFG=False, analysis_only=False)
class _PlaceCalls(FunctionPass):
    """Give each call of an offered method its file and line, for a Misuse to name."""

    _name = "cgp_hpc_place_calls"

    def __init__(self) -> None:
        FunctionPass.__init__(self)

    def run_pass(self, state: Any) -> bool:
        code = state.func_ir
        for block in code.blocks.values():
            for call in list(block.find_exprs("call")):
                if (guard(find_callname, code, call) or ("", ""))[1] in ("random", "numpy.random"):
                    cause = "the study's seed does not set these random numbers; draw from `rng`"
                    raise InputError(f"{_place(call.loc)}: {cause}")
                callee = guard(get_definition, code, call.func)
                if getattr(callee, "op", "") == "getattr" and callee.attr in _offered:
                    place = block.scope.redefine("$place", call.loc)
                    block.prepend(ir.Assign(ir.Const(_place(call.loc), call.loc), place, call.loc))
                    call.args = [place, *call.args]
        code._definitions = build_definitions(code.blocks)
        return True


class _Compiler(CompilerBase):
    def define_pipelines(self) -> list[Any]:
        passes = DefaultPassBuilder.define_nopython_pipeline(self.state)
        passes.add_pass_after(_PlaceCalls, InlineClosureLikes)
        passes.finalize()
        return [passes]


def _explain(error: Exception, function: Any) -> str:
    """numba's message runs to pages. Its first sentence and last line of this file will do."""
    text, code = re.sub(r"\x1b\[\d+m", "", str(error)), function.__code__
    said = re.sub(r"(Failed in nopython mode|- Resolution failure for|During:).*", "", text)
    cause = " ".join(said.strip().split("\n\n")[0].split())
    if cause.startswith("No implementation") and (call := re.search(r">>> (.*)", said)):
        is_ours = call[1].startswith("_(")
        cause = "a method has wrong arguments" if is_ours else f"numba has no {call[1]}"
    if (owner := cause.rpartition(" of type ")[2]) in _members:
        cause += f", which has {', '.join(_members[owner])}"
    loc = getattr(error, "loc", None)
    line = loc.line if loc and loc.filename == code.co_filename else code.co_firstlineno
    return f"{code.co_filename}, line {line}: {function.__name__} does not compile: {cause}"


class _OutsideDispatcher(CPUDispatcher):
    def compile(self, signature: Any) -> Any:
        try:
            return super().compile(signature)
        except (NumbaError, UnsupportedBytecodeError) as error:
            raise InputError(_explain(error, self.py_func)) from None


def outside(function: Any, error_model: str, is_own: Callable[[str], bool], build: str) -> Any:
    """The functions that it calls are compiled with it, if `is_own` says so of their module.

    With the error model "numpy", dividing by zero is no error.
    """
    options = {"nopython": True, "boundscheck": True, "error_model": error_model, **_ALLOCATING}
    pending: list[tuple[dict[str, Any], tuple[CellType, ...]]] = []

    @cache
    def twin_of(original: Any) -> Any:
        """It names other twins. Stored code imports its module, so that has to be one of ours."""
        if isinstance(original, ModuleType):
            vars(module := ModuleType(original.__name__)).update(vars(original))
            pending.append((vars(module), ()))
            return module
        code, defaults = original.__code__, original.__defaults__
        if original is function:  # it gets every argument by position
            count = code.co_argcount + code.co_kwonlyargcount
            code, defaults = code.replace(co_argcount=count, co_kwonlyargcount=0), None
        cells = tuple(CellType(cell.cell_contents) for cell in original.__closure__ or ())
        twin = FunctionType(
            code, original.__globals__ | {"__name__": __name__}, None, defaults, cells
        )
        twin.__kwdefaults__ = original.__kwdefaults__ if code.co_kwonlyargcount else None
        twin.__qualname__ += build  # so that stored code of another version has other symbols
        pending.append((twin.__globals__, cells))
        return _OutsideDispatcher(twin, {}, options, _Compiler)

    def converted(value: Any) -> Any:
        plain = value.py_func if isinstance(value, CPUDispatcher) else value
        if isinstance(plain, ModuleType):
            return twin_of(plain) if is_own(plain.__name__) else value
        return (
            twin_of(plain)
            if isinstance(plain, FunctionType) and is_own(plain.__module__)
            else value
        )

    entry = twin_of(function)
    for names, cells in pending:
        names.update({name: converted(value) for name, value in names.items()})
        for cell in cells:
            cell.cell_contents = converted(cell.cell_contents)
    return entry


def unpacker(kinds: Sequence[Any]) -> Any:
    """A function from an array of settings to a tuple of them, each of its own NumPy type."""
    if not kinds:
        return inline(lambda values: ())
    earlier, kind, index = unpacker(kinds[:-1]), kinds[-1], len(kinds) - 1
    return inline(lambda values: earlier(values) + (kind(values[index]),))  # noqa: RUF005


def lane_by_lane(scalar: Any, arity: int) -> Any:
    """From a function of float64 numbers, to one of a tuple of blocks that ignores the extra."""

    @intrinsic
    def each(typing: Any, blocks: Any) -> Any:
        callee = types.Dispatcher(scalar)
        signature = typing.resolve_function_type(callee, (types.float64,) * arity, {})
        if not isinstance(signature.return_type, types.Number | types.Boolean):
            code = scalar.py_func.__code__
            cause = f"{code.co_name} must always return a number, not {signature.return_type}"
            raise InputError(f"{code.co_filename}, line {code.co_firstlineno}: {cause}")

        def generate(context: Any, builder: Any, _: Any, values: Any) -> Any:
            vectors = cgutils.unpack_tuple(builder, values[0])[:arity]
            slots = [cgutils.alloca_once_value(builder, one) for one in (vectors[0], *vectors)]
            pointer = vectors[0].type.element.as_pointer()
            with cgutils.for_range(builder, cgutils.intp_t(WIDTH)) as loop:
                result, *lanes = (
                    builder.gep(builder.bitcast(slot, pointer), [loop.index]) for slot in slots
                )
                numbers = [
                    context.cast(builder, builder.load(lane), types.float32, types.float64)
                    for lane in lanes
                ]
                value = context.get_function(callee, signature)(builder, numbers)
                rounded = context.cast(builder, value, signature.return_type, types.float32)
                builder.store(rounded, result)
            return builder.load(slots[0])

        return blocks[0](blocks), generate

    return lambda a, b, c, d: each((a, b, c, d))
