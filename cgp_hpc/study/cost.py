"""What a study is expected to take. docs/performance.md says how the figures were measured."""

import math
from typing import NamedTuple

from ..data.dataset import Dataset
from ..data.redundancy import count_added
from .grid import Grid
from .identity import FINAL, TUNING, Config, Design


class Pace(NamedTuple):
    microseconds: float  # an evaluation, with 1,000 nodes
    growth: float  # the exponent of the node count in that time
    iterations_to_solve: float = math.inf  # the mean, taking the wait to be exponential


MEASURED = {
    "abalone": Pace(5.1, 0.33),
    "cancer": Pace(0.5, 0.2, 330_000),
    "credit": Pace(0.62, 0.19),
    "page_blocks": Pace(1.28, 0.21),
    "shuttle": Pace(7.2, 0.3, 115_000),
    "waveform": Pace(2.6, 0.19),
}
PROCESS_BYTES = 200e6  # Python, NumPy and numba


def _pace(design: Design, name: str, dataset: Dataset) -> Pace:
    n_classes = len(dataset.classes)
    guess = Pace(0.35 + 4.5e-4 * len(dataset.labels) * (n_classes / 2) ** 0.35, 0.25)
    pace = MEASURED.get(name, guess)
    if design.protocol == "published" and n_classes > 2:  # a class with no output is never solved
        return pace._replace(iterations_to_solve=math.inf)
    return pace


def count_inputs(dataset: Dataset, percent: int) -> int:
    levels = [len(column.categories) * dataset.one_hot for column in dataset.columns]
    originals = sum(count if count > 2 else 1 for count in levels)
    return originals + count_added(originals, percent)


def run_seconds(design: Design, config: Config, dataset: Dataset) -> float:
    settings, pace = config.settings, _pace(design, config.condition.dataset, dataset)
    iterations: float = settings.iterations
    if pace.iterations_to_solve < math.inf and settings.solved_error:
        iterations = -pace.iterations_to_solve * math.expm1(-iterations / pace.iterations_to_solve)
    evaluation = 1e-6 * pace.microseconds * (settings.nodes / 1000) ** pace.growth
    cells = dataset.values.size * (1 + config.condition.percent / 100)
    preparation = 0.004 + 6e-8 * cells + 2e-7 * settings.nodes * settings.offspring
    return preparation + iterations * settings.offspring * evaluation


def _active_nodes(config: Config, dataset: Dataset) -> float:
    nodes = config.settings.nodes
    return min(nodes, 1.5 * math.sqrt(nodes * len(dataset.classes)))


def run_bytes(config: Config, dataset: Dataset) -> float:
    inputs, settings = count_inputs(dataset, config.condition.percent), config.settings
    columns = 4 * inputs + 1.5 * _active_nodes(config, dataset) + 2 * len(dataset.classes) + 30
    return 4 * len(dataset.labels) * columns + settings.nodes * (100 + 30 * settings.offspring)


def _stored_bytes(config: Config, dataset: Dataset) -> float:
    """As in the journal; results.h5 takes about half."""
    improvements = min(config.settings.iterations / 3, 20 * len(dataset.classes) ** 0.5 + 150)
    inputs = count_inputs(dataset, config.condition.percent)
    return 150 + 16 * improvements + 9 * _active_nodes(config, dataset) + 42 * inputs


class Estimate(NamedTuple):
    runs: tuple[int, int]  # tuning and final
    core_hours: float
    memory: float  # bytes, for one worker
    disk: float  # bytes, at the peak: the journal, and results.h5 beside its next version

    def __str__(self) -> str:
        tuning, final = self.runs
        hours = self.core_hours
        time = f"{hours:,.1f} core-hours" if hours >= 1 else f"{hours:.2g} core-hours"
        return (
            f"{tuning + final:,} runs ({tuning:,} tuning, {final:,} final), about {time}, "
            f"{size_text(self.memory)} of memory a worker, {size_text(self.disk)} of disk"
        )


def size_text(size: float) -> str:
    return f"{size / 1e9:,.1f} GB" if size >= 1e9 else f"{math.ceil(size / 1e6)} MB"


def estimate(grid: Grid, datasets: dict[str, Dataset]) -> Estimate:
    seconds = memory = 0.0
    data = disk = float(sum(dataset.values.nbytes for dataset in datasets.values()))
    for condition, candidates in grid.candidates.items():
        dataset = datasets[condition.dataset]
        # Any candidate may be selected, so each stands for an equal share of the final runs.
        runs = grid.instances[FINAL] / len(candidates)
        runs += grid.instances[TUNING] * grid.is_tuned(condition)
        for config in candidates:
            seconds += runs * run_seconds(grid.study.design, config, dataset)
            disk += 2 * runs * _stored_bytes(config, dataset)
        memory = max(memory, run_bytes(candidates[-1], dataset))
    return Estimate(grid.study.count_runs(), seconds / 3600, PROCESS_BYTES + data + memory, disk)
