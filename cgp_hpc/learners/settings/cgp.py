"""The settings of Cartesian GP, and what a search costs."""

import math
from dataclasses import dataclass

from ...registry import FUNCTIONS, METRICS, MUTATIONS
from .base import Settings, Workload, limit, named, numbers, setting

# Microseconds of an evaluation with 1,000 nodes, fitted to the six built-in tables. Rows of the
# commonest class are nearly free, since a loser is found out on the others.
MUTATION_COST, HARD_ROW_COST = 0.2, 4e-4


@dataclass(frozen=True)
class CgpSettings(Settings):
    learner = "cgp"
    module = ".cgp"

    score: str = named("balanced_accuracy", METRICS, lambda metric: metric.objective)
    nodes: int = setting(500, 1, 1_000_000)
    iterations: int = setting(100_000, 1)
    evaluations: int = limit()  # a budget in place of `iterations`
    parents: int = setting(1, 1, 100)
    offspring: int = setting(4, 1, 1000)
    functions: tuple[str, ...] = named(
        ("add", "cos", "div", "exp", "log", "mul", "sin", "sub"),
        FUNCTIONS,
        lambda function: function.arity <= 2,
    )
    constants: tuple[float, ...] = numbers()
    levels_back: int = limit(high=1_000_000)
    mutation: str = named("single", MUTATIONS)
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

    def _active_nodes(self, work: Workload) -> float:
        return min(self.nodes, 1.5 * math.sqrt(self.nodes * max(2, work.outputs)))

    def seconds(self, work: Workload) -> float:
        hard_rows = work.rows * work.difficulty * max(1, work.outputs / 2) ** 0.25
        microseconds = (MUTATION_COST + HARD_ROW_COST * hard_rows) * (self.nodes / 1000) ** 0.25
        if self.mutation != "single":
            microseconds += 0.03 * self.nodes * self.mutation_rate
        if self.reorder:
            microseconds += 0.012 * self.nodes * self.parents / self.offspring
        return 1e-6 * self.offspring * (self.generations * microseconds + 0.2 * self.nodes)

    def memory(self, work: Workload) -> float:
        columns = 1.5 * self.parents * self._active_nodes(work)
        return 4 * work.rows * columns + self.nodes * (110 * self.parents + 30 * self.offspring)

    def stored(self, work: Workload) -> float:
        improvements = min(self.generations / 3, 20 * work.outputs**0.5 + 150)
        return 24 * improvements + 21 * self._active_nodes(work)
