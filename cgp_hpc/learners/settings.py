"""Each learner's settings, with their defaults and limits.

The defaults are frozen: a run's identity lists only what differs from them. This module is light,
so that a study is checked without loading an engine.
"""

from collections.abc import Callable, Collection
from dataclasses import dataclass, field, fields
from importlib import import_module
from typing import Any, ClassVar, NamedTuple

from ..registry import FUNCTIONS, MUTATIONS


class Limits(NamedTuple):
    kind: type
    low: float = 0
    high: float = 2**62
    names: Callable[[], Collection[str]] | None = None
    many: bool = False  # one value of the setting is a whole list
    zero_means: str = ""  # a word that may be typed for 0


def setting(default: Any, low: float = 0, high: float = 2**62) -> Any:
    return field(default=default, metadata={"limits": Limits(type(default), low, high)})


def limit(zero_means: str = "none", high: float = 2**62) -> Any:
    """A count that by default is not set."""
    return field(default=0, metadata={"limits": Limits(int, 0, high, zero_means=zero_means)})


def choice(default: Any, names: Callable[[], Collection[str]]) -> Any:
    limits = Limits(str, names=names, many=isinstance(default, tuple))
    return field(default=default, metadata={"limits": limits})


def _constants() -> Any:
    return field(default=(), metadata={"limits": Limits(float, -3e38, 3e38, many=True)})


def _names_in(module: str, table: str) -> Callable[[], Collection[str]]:
    return lambda: getattr(import_module(module, __package__), table)


@dataclass(frozen=True)
class Settings:
    """What every learner has."""

    learner: ClassVar[str]
    module: ClassVar[str]  # it has `load` and `fit`
    standardises: ClassVar[bool] = True
    sliced: ClassVar[bool] = True  # whether `fit` checks its watch often

    score: str = choice("balanced_accuracy", lambda: ("balanced_accuracy", "accuracy"))
    filter: str = choice("none", _names_in("..data.filters", "FILTERS"))
    max_correlation: float = setting(0.95, 0, 1)
    significance: float = setting(0.01, 0, 1)

    @property
    def rule(self) -> str:
        """How outputs become predictions: a key of scores.RULES."""
        return "largest"

    def unsuitable(self, n_classes: int, is_image: bool) -> str | None:
        """Why these settings cannot be used on such a data set, if they cannot."""
        return "an image needs learner: tree, with score: pixels" if is_image else None

    def without_effect(self) -> dict[str, str]:
        """The settings that do nothing in this combination, each with what it would need."""
        needs = {"max_correlation": "correlation", "significance": "mutual_information"}
        return {key: f"filter: {name}" for key, name in needs.items() if self.filter != name}

    def conflict(self) -> str | None:
        """Why these settings cannot go together, if they cannot."""
        return None

    def beyond_defaults(self) -> dict[str, Any]:
        """What names these settings in a run's identity. `nodes` is always listed."""
        values = {} if self.learner == CgpSettings.learner else {"learner": self.learner}
        return values | {
            one.name: getattr(self, one.name)
            for one in fields(self)
            if getattr(self, one.name) != one.default or one.name == "nodes"
        }


@dataclass(frozen=True)
class CgpSettings(Settings):
    learner = "cgp"
    module = ".cgp"

    nodes: int = setting(500, 1, 1_000_000)
    iterations: int = setting(100_000, 1)
    evaluations: int = limit()  # a budget in place of `iterations`
    parents: int = setting(1, 1, 100)
    offspring: int = setting(4, 1, 1000)
    functions: tuple[str, ...] = choice(
        ("add", "cos", "div", "exp", "log", "mul", "sin", "sub"),
        lambda: [name for name, function in FUNCTIONS.items() if function.arity <= 2],
    )
    constants: tuple[float, ...] = _constants()
    levels_back: int = limit(high=1_000_000)
    mutation: str = choice("single", lambda: MUTATIONS)
    mutation_rate: float = setting(0.03, 1e-9, 1)
    neutral_drift: bool = setting(True)
    reorder: bool = setting(False)
    solved_error: float = setting(0.01, 0, 1)

    @property
    def generations(self) -> int:
        """The first parents are the best of `parents + offspring` random genomes, which count."""
        if self.evaluations:
            return (self.evaluations - self.parents - self.offspring) // self.offspring
        return self.iterations

    def without_effect(self) -> dict[str, str]:
        idle = super().without_effect()
        if self.mutation == "single":
            idle["mutation_rate"] = "a mutation other than single"
        if self.evaluations:
            idle["iterations"] = "no budget in evaluations"
        return idle

    def conflict(self) -> str | None:
        if self.reorder and self.levels_back:
            return "reorder would move nodes beyond levels_back; use one or the other"
        if self.generations < 1:
            return f"evaluations must be at least {self.parents + 2 * self.offspring}"
        return None


@dataclass(frozen=True)
class TreeSettings(Settings):
    learner = "tree"
    module = ".tree"
    standardises = False

    score: str = choice(
        "accuracy", lambda: ("accuracy", "balanced_accuracy", "top_fifth", "pixels")
    )
    population: int = setting(500, 2, 100_000)
    generations: int = setting(50, 1, 1_000_000)
    selection: str = choice("pareto", lambda: ("pareto", "scalar"))
    start: str = choice("random", lambda: ("random", "records", "decision_tree", "image"))
    records: int = limit("all")  # how many the seed fits
    leaves: int = setting(16, 2, 100_000)  # of the decision tree
    functions: tuple[str, ...] = choice(
        (
            *("add", "and", "approx", "eq", "if", "iflte", "mul", "nand", "nor", "not", "or"),
            *("quotient", "sub", "xor"),
        ),
        lambda: FUNCTIONS,
    )
    constants: tuple[float, ...] = _constants()  # none: draw them from the attributes' ranges
    size_penalty: float = setting(0.25)  # the hits that a node must earn, when choosing the answer
    memory_mb: int = setting(1024, 1, 65_536)

    @property
    def rule(self) -> str:
        return {"pixels": "grey_level", "top_fifth": "rank"}.get(self.score, "half")

    def unsuitable(self, n_classes: int, is_image: bool) -> str | None:
        if is_image != (self.score == "pixels"):
            return "score: pixels is for images, and images need it"
        return None if is_image or n_classes == 2 else "the tree learner needs two classes"

    def without_effect(self) -> dict[str, str]:
        needs = {"records": "records", "leaves": "decision_tree"}
        idle = {key: f"start: {name}" for key, name in needs.items() if self.start != name}
        return super().without_effect() | idle

    def conflict(self) -> str | None:
        if self.start != "random" and (self.start == "image") != (self.score == "pixels"):
            return "start: image and score: pixels go together"
        if self.score == "pixels" and self.filter != "none":
            return "an image's coordinates cannot be filtered"
        return None


@dataclass(frozen=True)
class ScikitSettings(Settings):
    module = ".scikit"
    sliced = False


@dataclass(frozen=True)
class LogisticSettings(ScikitSettings):
    learner = "logistic_regression"
    c: float = setting(1.0, 1e-12)


@dataclass(frozen=True)
class NeighboursSettings(ScikitSettings):
    learner = "nearest_neighbours"
    neighbours: int = setting(5, 1)


@dataclass(frozen=True)
class DecisionTreeSettings(ScikitSettings):
    learner = "decision_tree"
    max_depth: int = limit(high=10_000)
    min_leaf: int = setting(1, 1, 10**9)


@dataclass(frozen=True)
class ForestSettings(DecisionTreeSettings):
    learner = "random_forest"
    trees: int = setting(100, 1, 100_000)


@dataclass(frozen=True)
class BoostingSettings(ScikitSettings):
    learner = "gradient_boosting"
    trees: int = setting(100, 1, 100_000)
    learning_rate: float = setting(0.1, 1e-9, 1)


LEARNERS: dict[str, type[Settings]] = {
    kind.learner: kind
    for kind in (
        CgpSettings,
        TreeSettings,
        LogisticSettings,
        NeighboursSettings,
        DecisionTreeSettings,
        ForestSettings,
        BoostingSettings,
    )
}


def restore(values: dict[str, Any]) -> Settings:
    """The inverse of `beyond_defaults`, also after a trip through JSON."""
    given: dict[str, Any] = {
        key: tuple(value) if isinstance(value, list) else value for key, value in values.items()
    }
    return LEARNERS[given.pop("learner", CgpSettings.learner)](**given)
