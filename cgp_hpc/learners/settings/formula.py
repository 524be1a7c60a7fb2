"""The settings of the formula learner, and what a fit costs."""

from dataclasses import dataclass

from ...data.dataset import Dataset
from ...registry import METRICS, TASKS
from .base import Settings, Workload, limit, named, setting


@dataclass(frozen=True)
class FormulaSettings(Settings):
    learner = "formula"
    module = ".formula"
    version = 2
    decoder = "log_odds"

    score: str = named("balanced_accuracy", METRICS, lambda metric: metric.objective)
    max_terms: int = limit(high=10_000)  # of each output, with the linear ones
    term_size: int = setting(4, 1, 8)  # how many times a term may name a column
    penalty: float = setting(1.0, 0.01, 1e6)  # times the usual price of size
    rounds: int = setting(50, 0, 10_000)
    term_evaluations: int = setting(4000, 1)  # a round

    def unsuitable(self, dataset: Dataset) -> str | None:
        if (task := TASKS[dataset.task].scored_as) not in ("classification", "regression"):
            return f"its task is {task}, and a formula is for classification and regression"
        return super().unsuitable(dataset)

    def seconds(self, work: Workload) -> float:
        tuning = 3e-6 * min(work.rows, 16_384) * work.outputs
        each = 0.015 + 1.5e-6 * self.term_evaluations + tuning
        return (1 + min(self.rounds, 20)) * each + 1e-5 * work.rows * work.outputs

    def memory(self, work: Workload) -> float:
        return 30e6 + work.rows * (40 * work.inputs + 1500 * work.outputs**0.5)

    def stored(self, work: Workload) -> float:
        return 500 + 3000 * work.outputs
