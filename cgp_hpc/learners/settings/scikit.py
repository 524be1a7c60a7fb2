"""The settings of scikit-learn's learners."""

from dataclasses import dataclass

from .base import Settings, Workload, choice, limit, setting


@dataclass(frozen=True)
class ScikitSettings(Settings):
    module = ".scikit"
    sliced = False

    score: str = choice("balanced_accuracy", lambda: ("balanced_accuracy", "accuracy"))

    @property
    def libraries(self) -> tuple[str, ...]:
        return ("scikit-learn",)

    def seconds(self, work: Workload) -> float:
        return super().seconds(work) * (1 + getattr(self, "trees", 0) / 25)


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


ALL = LogisticSettings, NeighboursSettings, DecisionTreeSettings, ForestSettings, BoostingSettings
