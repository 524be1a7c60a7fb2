"""A plug-in's source: its function, and whatever else of the user's that function names.

The rest of its file is left out, so that editing a script's study or figure reruns nothing.
"""

import ast
import dis
import inspect
import sys
import sysconfig
import textwrap
from collections.abc import Iterator
from contextlib import suppress
from functools import cache, partial
from importlib.util import find_spec
from types import CodeType, FunctionType, ModuleType
from typing import Any

import joblib
import numpy as np

from ..errors import InputError

_OURS = __name__.partition(".")[0]
_BUILT_INTO_NUMBA = {"builtins", "cmath", "math", "numba", "numpy"}
_MOST_ITEMS = 1000  # a larger list or array is recorded by its digest
_CLASS_UPKEEP = {"__dict__", "__weakref__", "__firstlineno__", "__module__", "_abc_impl"}
_CLASS_UPKEEP |= {"__slotnames__", "__annotations__", "__dataclass_fields__"}


def _is_users(module: str | None, home: str) -> bool:
    """Whether a module is no library: it is in the plug-in's own package, or not installed."""
    package = (module or "").partition(".")[0]
    if package in (_OURS, home.partition(".")[0]):
        return package != _OURS
    if package in sys.modules:
        file = getattr(sys.modules[package], "__file__", None)
    else:
        file = getattr(find_spec(package) if package else None, "origin", None)
    file = file or sysconfig.get_path("stdlib")
    return not (file.startswith(sysconfig.get_path("stdlib")) or "-packages" in file)


def is_from_library(function: FunctionType) -> bool:
    """An installed plug-in is not yet in its module when it is decorated."""
    module = function.__module__
    is_defined = getattr(sys.modules.get(module), function.__name__, None) is function
    return is_defined and not _is_users(module, "__main__")


@cache
def _text_of(function: FunctionType, code: CodeType) -> str:
    """Without decorators. It is kept from the first call, since the file may be edited later."""
    try:
        text = textwrap.dedent(inspect.getsource(code))
    except OSError:
        if "." in function.__qualname__:  # a method that was generated, as a dataclass's are
            return ""
        cause = "a plug-in must be in a file or a notebook, since its source is recorded"
        raise InputError(f"{function.__name__}: {cause}") from None
    with suppress(SyntaxError):  # as a lambda's line may not be a statement
        if isinstance(node := ast.parse(text).body[0], ast.FunctionDef):
            return "".join(text.splitlines(keepends=True)[node.lineno - 1 :])
    return text


def _instructions(code: CodeType) -> Iterator[dis.Instruction]:
    yield from dis.get_instructions(code)
    for inner in (one for one in code.co_consts if isinstance(one, CodeType)):
        yield from _instructions(inner)


class Source:
    def __init__(self, function: FunctionType) -> None:
        self._home = function.__module__
        self._seen: dict[str, Any] = {}
        self._opened: dict[int, str] = {}
        self.statements: list[str] = []  # what is named stands before what names it
        self.modules: set[str] = set()  # the user's, which a worker may be unable to import
        self.unwritten: list[str] = []  # names whose statements would not rebuild them
        self._libraries: set[str] = set()
        self._places: list[tuple[str, int]] = []  # which errors in compiled code name
        self._add(function.__name__, function, ())

    def __str__(self) -> str:
        return "\n".join(self.statements)

    @property
    def build(self) -> str:
        """Empty if its machine code could change while its source does not."""
        libraries = {name.partition(".")[0] for name in self._libraries}
        is_known = not self.unwritten and libraries <= _BUILT_INTO_NUMBA
        return joblib.hash(repr((self.statements, self._places))) if is_known else ""

    def _is_users(self, module: str | None) -> bool:
        if found := _is_users(module, self._home):
            self.modules.add(str(module))
        return found

    def _add(self, name: str, value: Any, attributes: tuple[str, ...]) -> None:
        """`attributes` are the names that may be looked up in it."""
        if isinstance(value, ModuleType) and self._is_users(value.__name__):
            self.unwritten.append(name)
            for key in (key for key in attributes if key in vars(value)):
                others = tuple(one for one in attributes if one != key)
                self._add(f"{name}.{key}", vars(value)[key], others)
        elif name not in self._seen or self._seen[name] is not value:
            self._seen[name] = value
            self.statements.append(self._statement(name, getattr(value, "py_func", value)))

    def _statement(self, name: str, value: Any) -> str:
        if isinstance(value, ModuleType):
            self._libraries.add(value.__name__)
            return f"import {value.__name__}" + f" as {name}" * (name != value.__name__)
        if isinstance(value, FunctionType) and self._is_users(value.__module__):
            return self._function(name, value)
        if isinstance(value, np.ndarray | np.generic) and value.size <= _MOST_ITEMS:
            with suppress(ValueError, SyntaxError):
                self._add("np", np, ())
                return f"{name} = np.array({_literal(value.tolist())}, '{value.dtype}')[()]"
        with suppress(ValueError, SyntaxError):
            return f"{name} = {_literal(value)}"
        module = "numpy" if isinstance(value, np.ufunc) else getattr(value, "__module__", None)
        if module and hasattr(value, "__name__") and not self._is_users(module):
            self._libraries.add(module)
            return f"from {module} import {value.__name__} as {name}"
        self.unwritten.append(name)
        return f"{name} = ...  # {self._object(name, value)}"

    def _object(self, name: str, value: Any) -> str:
        """Code inside it gets statements of its own, and data a digest."""
        if self._opened.setdefault(id(value), name) != name:
            return self._opened[id(value)]
        if isinstance(value, type):
            parts = {key: one for key, one in vars(value).items() if key not in _CLASS_UPKEEP}
            parts |= {f"base{number}": one for number, one in enumerate(value.__bases__)}
        elif isinstance(value, dict | list | tuple) and len(value) <= _MOST_ITEMS:
            pairs = value.items() if isinstance(value, dict) else enumerate(value)
            parts = {repr(key): one for key, one in pairs}
        elif isinstance(value, partial):
            parts = {"func": value.func, "args": value.args, "keywords": value.keywords}
        elif isinstance(value, staticmethod | classmethod | property):
            parts = {"function": value.fget if isinstance(value, property) else value.__func__}
        elif self._is_users(type(value).__module__):
            parts = {"class": type(value), **getattr(value, "__dict__", {})}
        else:
            try:
                return f"{type(value).__name__} with the digest {joblib.hash(value)}"
            except Exception as error:
                raise InputError(
                    f"a plug-in uses '{name}', which cannot be kept: {error}"
                ) from None
        for key, part in parts.items():
            self._add(f"{name}.{key}", part, ())
        return f"{type(value).__name__} of the above"

    def _refuse_own_imports(self, code: CodeType, used: list[dis.Instruction]) -> None:
        for level, one in zip(used, used[2:], strict=False):
            if one.opname == "IMPORT_NAME" and (level.argval or _is_users(one.argval, self._home)):
                place = f"{code.co_filename}, line {one.positions and one.positions.lineno}"
                cause = "at the top of the file, so that it is recorded and reaches the workers"
                raise InputError(f"{place}: import your module '{one.argval}' {cause}")

    def _function(self, name: str, function: FunctionType) -> str:
        code, used = function.__code__, list(_instructions(function.__code__))
        self._refuse_own_imports(code, used)
        names = [one.argval for one in used if one.opname == "LOAD_GLOBAL"]
        known = {key: function.__globals__[key] for key in names if key in function.__globals__}
        for key, cell in zip(code.co_freevars, function.__closure__ or (), strict=True):
            with suppress(ValueError):  # it is not defined yet
                known[key] = cell.cell_contents
        attributes = tuple(one.argval for one in used if one.opname in ("LOAD_ATTR", "LOAD_METHOD"))
        for key, value in known.items():
            self._add(key, value, attributes)
        for key, parameter in inspect.signature(function, follow_wrapped=False).parameters.items():
            if parameter.default is not parameter.empty:
                self._add(f"{code.co_name}_default_{key}", parameter.default, ())
        self._places.append((code.co_filename, code.co_firstlineno))
        if name != code.co_name:
            self.unwritten.append(name)
        return _text_of(function, code)


def _literal(value: Any) -> str:
    """Sets have no fixed order, and so no fixed text."""
    text = repr(value) if isinstance(value, bool | int | float | str | tuple | list | None) else ""
    if "{" in text and not isinstance(value, str):
        raise ValueError
    ast.literal_eval(text)
    return text
