"""From the names in a study file to the things that they stand for.

A registry imports the module that adds its built-ins on first use, so naming a thing loads no
engine until the thing is needed.
"""

import hashlib
from collections.abc import Callable, Iterator, Mapping, ValuesView
from functools import cache
from importlib import import_module
from typing import Any, Generic, TypeVar

from .errors import InputError

Thing = TypeVar("Thing")


@cache
def source_digest(source: str) -> str:
    return hashlib.blake2b(source.encode(), digest_size=8).hexdigest()


@cache
def load_installed() -> None:
    """A package offers plug-ins by naming their module in an entry point."""
    from importlib.metadata import entry_points

    for entry in entry_points(group="cgp_hpc.plugins"):
        try:
            entry.load()
        except Exception as error:
            raise InputError(f"the installed plug-in {entry.value} fails: {error}") from error


class Registry(Mapping[str, Thing], Generic[Thing]):
    """Built-ins keep their order. Plug-ins follow by name, whichever was loaded first."""

    def __init__(self, what: str, home: str) -> None:
        self.what, self._home = what, home
        self._things: dict[str, Thing] = {}
        self.sources: dict[str, str] = {}  # by name, for plug-ins alone
        self.settings: dict[str, dict[str, Any]] = {}  # likewise: their own, with the defaults
        self.builds: dict[str, str] = {}  # for those that are compiled: what `link` takes

    @property
    def _loaded(self) -> dict[str, Thing]:
        import_module(self._home, __package__)
        return self._things

    def add(self, name: str, thing: Thing) -> Thing:
        self._loaded[name] = thing
        return thing

    def plug_in(self, name: str, thing: Thing, source: str, settings: dict[str, Any]) -> None:
        """It replaces an earlier plug-in of that name, as when a notebook's cell is run again."""
        if name in self._loaded and name not in self.sources:
            raise InputError(f"there is already a built-in {self.what} '{name}'; rename yours")
        self._things[name], self.sources[name], self.settings[name] = thing, source, settings
        for one in sorted(self.sources):
            self._things[one] = self._things.pop(one)

    def register(self, name: str) -> Callable[[Thing], Thing]:
        """`add`, as a decorator."""
        return lambda thing: self.add(name, thing)

    def require(self, name: str) -> Thing:
        """For a name from stored results."""
        if name not in self:
            cause = "needs the plug-in that added it; give --plugin FILE, or import it first"
            raise InputError(f"the {self.what} '{name}' {cause}")
        return self[name]

    def digest(self, name: str) -> str:
        """Of a plug-in's source."""
        return source_digest(self.sources[name])

    def require_as_it_was(self, name: str, digest: str) -> None:
        self.require(name)
        if name not in self.sources or self.digest(name) != digest:
            cause = "has been edited since it was used here; results.h5 keeps its earlier source"
            raise InputError(f"the {self.what} '{name}' {cause}")

    def __getitem__(self, name: str) -> Thing:
        return self._things[name] if name in self._things else self._loaded[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._loaded)

    def values(self) -> ValuesView[Thing]:
        """Mapping's own would look each name up, and every evaluation of a program asks."""
        return self._loaded.values()

    def __len__(self) -> int:
        return len(self._loaded)


FUNCTIONS: Registry[Any] = Registry("function", ".programs.functions")
DECODERS: Registry[Any] = Registry("decoder", ".tasks.builtin")
MUTATIONS: Registry[Any] = Registry("mutation", ".cartesian.operators.mutation")
CROSSOVERS: Registry[Any] = Registry("crossover", ".cartesian.operators.crossover")
SELECTIONS: Registry[Any] = Registry("selection", ".cartesian.operators.selection")
LOSSES: Registry[Any] = Registry("loss", ".tasks.builtin")
KINDS: Registry[Any] = Registry("kind", ".data.redundancy")
FILTERS: Registry[Any] = Registry("filter", ".data.filters")
PROBLEMS: Registry[Any] = Registry("data set", ".tasks.builtin")
METRICS: Registry[Any] = Registry("score", ".tasks.builtin")
TASKS: Registry[Any] = Registry("task", ".tasks.builtin")
LEARNERS: Registry[Any] = Registry("learner", ".learners.settings")
