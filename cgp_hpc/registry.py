"""From the names in a study file to the things that they stand for.

Built-ins and plug-ins are added in the same way. A registry imports the module that adds its
built-ins on first use, so naming a thing loads no engine until the thing is needed.
"""

import inspect
import linecache
from collections.abc import Callable, Iterator, Mapping
from importlib import import_module
from typing import Any, Generic, TypeVar

from .errors import InputError, suggest

Thing = TypeVar("Thing")


def _outside_source() -> str:
    """The file or notebook cell that is adding to a registry, unless it is one of ours."""
    frame = inspect.currentframe()
    while frame and frame.f_globals is globals():
        frame = frame.f_back
    assert frame
    if frame.f_globals.get("__name__", "").partition(".")[0] == __package__:
        return ""
    file = frame.f_code.co_filename
    linecache.checkcache(file)
    if not (source := "".join(linecache.getlines(file, frame.f_globals))):
        raise InputError("a plug-in must be in a file or a notebook, since its source is recorded")
    return source


class Registry(Mapping[str, Thing], Generic[Thing]):
    """Names keep the order in which they were added, with the built-ins first."""

    def __init__(self, what: str, home: str) -> None:
        self.what, self._home = what, home
        self._things: dict[str, Thing] = {}
        self.sources: dict[str, str] = {}  # by name, for plug-ins alone

    @property
    def _loaded(self) -> dict[str, Thing]:
        import_module(self._home, __package__)
        return self._things

    def add(self, name: str, thing: Thing) -> Thing:
        source = _outside_source()
        if name in self._loaded and name not in self.sources:
            raise InputError(f"there is already a built-in {self.what} '{name}'")
        self._things[name] = thing
        if source:
            self.sources[name] = source
        return thing

    def register(self, name: str) -> Callable[[Thing], Thing]:
        """`add`, as a decorator."""
        return lambda thing: self.add(name, thing)

    def require(self, name: str) -> Thing:
        """For a name from a file, which may be mistyped or belong to a plug-in."""
        if name not in self:
            raise InputError(f"unknown {self.what} '{name}'; {suggest(name, self)}")
        return self[name]

    def __getitem__(self, name: str) -> Thing:
        return self._things[name] if name in self._things else self._loaded[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._loaded)

    def __len__(self) -> int:
        return len(self._loaded)


FUNCTIONS: Registry[Any] = Registry("function", ".programs.functions")
DECODERS: Registry[Any] = Registry("decoder", ".tasks.builtin")
MUTATIONS: Registry[Any] = Registry("mutation", ".cartesian.operators.mutation")
CROSSOVERS: Registry[Any] = Registry("crossover", ".cartesian.operators.crossover")
SELECTIONS: Registry[Any] = Registry("selection", ".cartesian.operators.selection")
KINDS: Registry[Any] = Registry("kind", ".data.redundancy")
FILTERS: Registry[Any] = Registry("filter", ".data.filters")
PROBLEMS: Registry[Any] = Registry("data set", ".tasks.builtin")
METRICS: Registry[Any] = Registry("score", ".tasks.builtin")
TASKS: Registry[Any] = Registry("task", ".tasks.builtin")
LEARNERS: Registry[Any] = Registry("learner", ".learners.settings")
