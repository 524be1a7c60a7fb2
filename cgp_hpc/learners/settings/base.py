"""What every learner's settings have, and how a setting is declared.

A run's identity lists only the settings that differ from their defaults, so those are frozen.
"""

from collections.abc import Callable, Collection, Iterator
from dataclasses import Field, dataclass, field, fields
from typing import Any, ClassVar, NamedTuple

from ...data.dataset import Dataset
from ...registry import FILTERS, METRICS, TASKS, Registry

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
        for one in fields(self):
            if (limits := one.metadata["limits"]).registry is not None:
                value = getattr(self, one.name)
                yield from ((limits.registry, name) for name in (value if limits.many else [value]))

    def unsuitable(self, dataset: Dataset) -> str | None:
        """Why these settings cannot be used on a data set, if they cannot."""
        task = TASKS[dataset.task]
        own = [name for name, metric in METRICS.items() if metric.task == task.scored_as]
        if self.score not in own:
            return f"its task is {dataset.task}, which needs the score {' or '.join(own)}"
        if self.filter != "none" and task.inputs != "attributes":
            return f"its task is {dataset.task}, whose inputs cannot be filtered"
        cause = task.unsuitable(self.values())
        return cause and f"its task is {dataset.task}, {cause}"

    def without_effect(self) -> dict[str, str]:
        """The settings that do nothing in this combination, each with what it would need."""
        needs = {"max_correlation": "correlation", "significance": "mutual_information"}
        return {key: f"filter: {name}" for key, name in needs.items() if self.filter != name}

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
        own = {one.name: getattr(self, one.name) for one in fields(self)}
        return {"learner": self.learner} | own

    def beyond_defaults(self) -> dict[str, Any]:
        """What names these settings in a run's identity. `nodes` is always listed."""
        values = {} if self.learner == DEFAULT_LEARNER else {"learner": self.learner}
        return values | {
            one.name: getattr(self, one.name)
            for one in fields(self)
            if getattr(self, one.name) != unlisted_value(one) or one.name == "nodes"
        }
