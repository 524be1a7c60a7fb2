"""The settings of scikit-learn's learners."""

import json
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, ClassVar

from ...data.dataset import Dataset
from ...registry import METRICS, TASKS
from .base import Settings, Workload, limit, named, setting
from .stored import restore


@dataclass(frozen=True)
class ScikitSettings(Settings):
    module = ".scikit"
    sliced = False

    tasks: ClassVar[tuple[str, ...]] = ("classification", "regression")

    score: str = named("balanced_accuracy", METRICS, lambda metric: metric.objective)

    def unsuitable(self, dataset: Dataset) -> str | None:
        if (task := TASKS[dataset.task].scored_as) not in self.tasks:
            return f"its task is {task}, and {self.learner} is for {' and '.join(self.tasks)}"
        return super().unsuitable(dataset)

    @property
    def libraries(self) -> tuple[str, ...]:
        return ("scikit-learn",)

    def seconds(self, work: Workload) -> float:
        return super().seconds(work) * (1 + getattr(self, "trees", 0) / 25)


@dataclass(frozen=True)
class LogisticSettings(ScikitSettings):
    learner = "logistic_regression"
    tasks = ("classification",)
    c: float = setting(1.0, 1e-12)


@dataclass(frozen=True)
class RidgeSettings(ScikitSettings):
    learner = "ridge"
    tasks = ("regression",)
    alpha: float = setting(1.0, 1e-12)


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


@dataclass(frozen=True)
class PlugInSettings(ScikitSettings):
    """Each plug-in's estimator gets a subclass."""

    make: ClassVar[Callable[..., Any]]
    uses: ClassVar[tuple[str, ...]]

    @property
    def libraries(self) -> tuple[str, ...]:
        return self.uses

    def __reduce__(self) -> tuple[Any, ...]:
        """A worker has a subclass of its own."""
        return restore, (json.dumps(self.beyond_defaults()),)


ALL = (
    LogisticSettings,
    RidgeSettings,
    NeighboursSettings,
    DecisionTreeSettings,
    ForestSettings,
    BoostingSettings,
)
