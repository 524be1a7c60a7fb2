"""What every learner's settings have, and how a setting is declared.

A run's identity lists only the settings that differ from their defaults, so those are frozen.
"""

from collections.abc import Callable, Collection, Iterator, Mapping
from dataclasses import Field, dataclass, field, fields, replace
from functools import cache
from typing import Any, ClassVar, NamedTuple, Self

from ...data.dataset import Dataset
from ...registry import FILTERS, LEARNERS, METRICS, TASKS, Registry

DEFAULT_LEARNER = "cgp"


class Limits(NamedTuple):
    kind: type
    low: float = 0
    high: float = 2**62
    names: Callable[[], Collection[str]] | None = None
    many: bool = False  # one value of the setting is a whole list
    zero_means: str = ""  # a word that may be typed for 0
    registry: Registry[Any] | None = None  # where its names come from


def setting(default: Any, low: float = 0, high: float = 2**62, *, unlisted: Any = None) -> Any:
    """A default that changes old results needs `unlisted`: the value that old runs had."""
    metadata = {"limits": Limits(type(default), low, high), "unlisted": unlisted}
    return field(default=default, metadata=metadata)


def limit(zero_means: str = "none", high: float = 2**62) -> Any:
    """A count that by default is not set."""
    return field(default=0, metadata={"limits": Limits(int, 0, high, zero_means=zero_means)})


def choice(default: Any, names: Callable[[], Collection[str]]) -> Any:
    limits = Limits(str, names=names, many=isinstance(default, tuple))
    return field(default=default, metadata={"limits": limits})


def named(default: Any, registry: Registry[Any], suits: Callable[[Any], object] = bool) -> Any:
    """One or several of the things in a registry."""

    def names() -> list[str]:
        return [name for name, thing in registry.items() if suits(thing)]

    limits = Limits(str, names=names, many=isinstance(default, tuple), registry=registry)
    return field(default=default, metadata={"limits": limits})


def numbers() -> Any:
    return field(default=(), metadata={"limits": Limits(float, -3e38, 3e38, many=True)})


def _own_field(name: str, default: Any) -> Field[Any]:
    """A plug-in's setting has its default's type, and no range."""
    kind = type(default) if isinstance(default, bool | int | float) else object
    most = 2**53 if kind is int else float("inf")  # compiled code gets them all as float64
    one: Field[Any] = field(default=default, metadata={"limits": Limits(kind, -most, most)})
    one.name = name
    return one


def unlisted_value(one: Field[Any]) -> Any:
    """What a setting is in a run whose identity does not list it."""
    return one.default if one.metadata.get("unlisted") is None else one.metadata["unlisted"]


class Workload(NamedTuple):
    """What a cost is judged from. The data set's name is no part of it."""

    rows: int
    inputs: int
    outputs: int
    difficulty: float  # the share of rows that the best constant answer gets wrong


@dataclass(frozen=True)
class Settings:
    learner: ClassVar[str]
    module: ClassVar[str]  # it has `load` and `fit`
    # Goes up whenever the same seed would give another result. The golden results enforce it.
    version: ClassVar[int] = 1
    decoder: ClassVar[str] = "largest"  # unless the score has its own
    sliced: ClassVar[bool] = True  # whether `fit` checks its watch often

    score: str = named("balanced_accuracy", METRICS)
    filter: str = named("none", FILTERS)
    max_correlation: float = setting(0.95, 0, 1)
    significance: float = setting(0.01, 0, 1)
    scale: bool = setting(True)  # whether inputs, and a numeric target, are standardised
    own: tuple[tuple[str, Any], ...] = field(default=(), kw_only=True)  # of the plug-ins in use

    @classmethod
    @cache
    def _built_in(cls) -> dict[str, Field[Any]]:
        return {one.name: one for one in fields(cls) if "limits" in one.metadata}

    @classmethod
    @cache
    def _naming(cls) -> dict[str, Registry[Any]]:
        """The settings whose values stand for things that plug-ins may add."""
        found = {name: one.metadata["limits"].registry for name, one in cls._built_in().items()}
        return {name: registry for name, registry in found.items() if registry is not None}

    @classmethod
    def offered(cls) -> Iterator[tuple[str, Any, str]]:
        """Each setting that a loaded plug-in adds: its name, default, and what brings it in."""
        plugins = [(f"learner: {cls.learner}", LEARNERS.settings.get(cls.learner, {}))]
        for key, registry in cls._naming().items():
            plugins += [(f"{key}: {name}", own) for name, own in registry.settings.items()]
        for need, own in plugins:
            yield from ((key, own[key], need) for key in own if key not in cls._built_in())

    @classmethod
    def declared(cls) -> dict[str, Field[Any]]:
        """Every setting that a study may give."""
        return cls._built_in() | {
            key: _own_field(key, default) for key, default, _ in cls.offered()
        }

    @classmethod
    def of(cls, values: Mapping[str, Any]) -> Self:
        """The settings of plug-ins that are not in use are passed over."""
        settings = cls(**{key: values[key] for key in values if key in cls._built_in()})
        own = {key: values.get(key, usual) for key, usual in settings.own_defaults().items()}
        return replace(settings, own=tuple(sorted(own.items()))) if own else settings

    def own_defaults(self) -> dict[str, Any]:
        return {
            key: default
            for registry, name in self.named_things()
            for key, default in registry.settings.get(name, {}).items()
            if key not in self._built_in()
        }

    def arguments(self, registry: Registry[Any], name: str) -> list[Any]:
        """What a plug-in is called with."""
        values = self.values()
        return [values.get(key, usual) for key, usual in registry.settings.get(name, {}).items()]

    @property
    def rule(self) -> str:
        """The name of the decoder that turns outputs into predictions."""
        return METRICS[self.score].decoder or self.decoder

    @property
    def node_count(self) -> int:
        return int(self.values().get("nodes", 0))

    @property
    def can_solve(self) -> bool:
        """Whether its runs stop at a solution, so that they have a cost."""
        return "solved_error" in self.values()

    @property
    def libraries(self) -> tuple[str, ...]:
        """Those that do some of the learning, so that their versions affect a result."""
        return ()

    def named_things(self) -> Iterator[tuple[Registry[Any], str]]:
        yield LEARNERS, self.learner
        for key, registry in self._naming().items():
            value = getattr(self, key)
            yield from ((registry, name) for name in ([value] if isinstance(value, str) else value))

    def unsuitable(self, dataset: Dataset) -> str | None:
        """Why these settings cannot be used on a data set, if they cannot."""
        task = TASKS[dataset.task]
        own = [name for name, metric in METRICS.items() if metric.task == task.scored_as]
        if self.score not in own:
            return f"its task is {dataset.task}, which needs the score {' or '.join(own)}"
        if self.filter != "none" and task.inputs != "attributes":
            return f"its task is {dataset.task}, whose inputs cannot be filtered"
        cause = task.unlearnable(dataset) or task.unsuitable(self.values())
        return cause and f"its task is {dataset.task}, {cause}"

    def without_effect(self) -> dict[str, str]:
        """The settings that do nothing in this combination, each with what it would need."""
        needs = {"max_correlation": "correlation", "significance": "mutual_information"}
        idle = {key: f"filter: {name}" for key, name in needs.items() if self.filter != name}
        return idle | {key: need for key, _, need in self.offered() if key not in dict(self.own)}

    def conflict(self) -> str | None:
        """Why these settings cannot go together, if they cannot."""
        return None

    def seconds(self, work: Workload) -> float:
        """For a fit that uses its whole budget. docs/performance.md names the CPU."""
        return 1e-6 * work.rows * work.inputs

    def memory(self, work: Workload) -> float:
        """Bytes that a fit needs beyond its inputs."""
        return 100e6

    def stored(self, work: Workload) -> float:
        """Bytes of its trace and program in the journal."""
        return 0

    def values(self) -> dict[str, Any]:
        built_in = {name: getattr(self, name) for name in self._built_in()}
        return {"learner": self.learner} | built_in | dict(self.own)

    def as_written(self) -> dict[str, Any]:
        """`values`, with its word for a count that is not set."""
        words = {key: one.metadata["limits"].zero_means for key, one in self._built_in().items()}
        return {key: value or words.get(key) or value for key, value in self.values().items()}

    def beyond_defaults(self) -> dict[str, Any]:
        """What names these settings in a run's identity. `nodes` is always listed.

        So are plug-ins' settings, whose defaults are not frozen.
        """
        values = {} if self.learner == DEFAULT_LEARNER else {"learner": self.learner}
        values |= {
            name: getattr(self, name)
            for name, one in self._built_in().items()
            if getattr(self, name) != unlisted_value(one) or name == "nodes"
        }
        return values | dict(self.own)
