"""The settings of tree GP, and what a search costs."""

from dataclasses import dataclass

from ...data.dataset import Dataset
from ...registry import FUNCTIONS, METRICS, TASKS
from .base import Settings, Workload, choice, limit, named, numbers, setting

CLASS_SEEDS = ("records", "decision_tree")


def _starts() -> list[str]:
    return ["random", *CLASS_SEEDS, *(name for task in TASKS.values() for name in task.seeds)]


@dataclass(frozen=True)
class TreeSettings(Settings):
    learner = "tree"
    module = ".tree"
    decoder = "half"

    score: str = named("accuracy", METRICS)
    scale: bool = setting(False)
    population: int = setting(500, 2, 100_000)
    generations: int = setting(50, 1, 1_000_000)
    selection: str = choice("pareto", lambda: ("pareto", "scalar"))
    start: str = choice("random", _starts)
    records: int = limit("all")  # how many the seed fits
    leaves: int = setting(16, 2, 100_000)  # of the decision tree
    functions: tuple[str, ...] = named(
        (
            *("add", "and", "approx", "eq", "if", "iflte", "mul", "nand", "nor", "not", "or"),
            *("quotient", "sub", "xor"),
        ),
        FUNCTIONS,
    )
    constants: tuple[float, ...] = numbers()  # none: draw them from the attributes' ranges
    size_penalty: float = setting(0.25)  # the hits that a node must earn, when choosing the answer
    validation: float = setting(0.25, 0, 0.5, unlisted=0.0)  # the share of rows kept for choosing
    memory_mb: int = setting(1024, 1, 65_536)

    @property
    def libraries(self) -> tuple[str, ...]:
        return ("scikit-learn",) * (self.start == "decision_tree")

    def unsuitable(self, dataset: Dataset) -> str | None:
        if cause := super().unsuitable(dataset):
            return cause
        task = TASKS[dataset.task]
        starts = ["random", *task.seeds, *(CLASS_SEEDS if dataset.classes else ())]
        if self.start not in starts:
            return f"its task is {dataset.task}, which needs start: {' or '.join(starts)}"
        if task.n_outputs(dataset) > 1:
            return "a tree has one output, so the tree learner needs two classes"
        return None

    def without_effect(self) -> dict[str, str]:
        needs = {"records": "records", "leaves": "decision_tree"}
        idle = {key: f"start: {name}" for key, name in needs.items() if self.start != name}
        return super().without_effect() | idle

    def seconds(self, work: Workload) -> float:
        return self.population * self.generations * (1e-5 + 6e-9 * work.rows)

    def memory(self, work: Workload) -> float:
        return 400 * work.rows + 300e6  # scratch columns, and the cache

    def stored(self, work: Workload) -> float:
        return 100_000 + 1500 * self.generations
