"""What a study is expected to take. docs/performance.md says how the figures were measured."""

import itertools
import math
from typing import NamedTuple

from ..data.dataset import Dataset
from ..data.memory import size_text
from ..data.redundancy import count_added
from ..learners.settings import CgpSettings, Settings, TreeSettings
from .grid import Grid
from .identity import FINAL, TUNING, Config, Design
from .splits import TUNING_PARTS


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
MUTATION_MICROSECONDS = 0.35  # the part of an evaluation that does not grow with the rows
PROCESS_BYTES = 200e6  # Python, NumPy and numba


def count_inputs(dataset: Dataset, percent: int) -> int:
    levels = [len(column.categories) * dataset.one_hot for column in dataset.columns]
    originals = sum(count if count > 2 else 1 for count in levels)
    return originals + count_added(originals, percent)


def _cgp_seconds(
    design: Design, name: str, settings: CgpSettings, dataset: Dataset, share: float
) -> float:
    n_classes = len(dataset.classes)
    guess = Pace(
        MUTATION_MICROSECONDS + 4.5e-4 * len(dataset.labels) * (n_classes / 2) ** 0.35, 0.25
    )
    pace = MEASURED.get(name, guess)
    iterations: float = settings.generations
    never_solved = design.protocol == "published" and n_classes > 2  # a class has no output
    if pace.iterations_to_solve < math.inf and settings.solved_error and not never_solved:
        iterations = -pace.iterations_to_solve * math.expm1(-iterations / pace.iterations_to_solve)
    microseconds = share * pace.microseconds + (1 - share) * MUTATION_MICROSECONDS
    microseconds *= (settings.nodes / 1000) ** pace.growth
    if settings.mutation != "single":
        microseconds += 0.05 * settings.nodes * settings.mutation_rate
    if settings.reorder:
        microseconds += 0.02 * settings.nodes * settings.parents / settings.offspring
    return 1e-6 * settings.offspring * (iterations * microseconds + 0.2 * settings.nodes)


def run_seconds(design: Design, config: Config, stage: str, dataset: Dataset) -> float:
    condition, settings, tuning_apart = config
    rows: float = len(dataset.labels)
    if tuning_apart and stage == TUNING and not (dataset.holdout and dataset.holdout.in_order):
        rows /= TUNING_PARTS
    cells = rows * count_inputs(dataset, condition.percent)
    if isinstance(settings, CgpSettings):
        learning = _cgp_seconds(
            design, condition.dataset, settings, dataset, rows / len(dataset.labels)
        )
    elif isinstance(settings, TreeSettings):
        learning = settings.population * settings.generations * (1.5e-5 + 1e-8 * rows)
    else:
        learning = 1e-6 * cells * (1 + getattr(settings, "trees", 0) / 25)
    return 0.004 + 6e-8 * cells + learning


def _active_nodes(settings: Settings, dataset: Dataset) -> float:
    nodes = getattr(settings, "nodes", 0)
    return min(nodes, 1.5 * math.sqrt(nodes * len(dataset.classes)))


def run_bytes(config: Config, dataset: Dataset) -> float:
    inputs, settings = count_inputs(dataset, config.condition.percent), config.settings
    columns, other = 4.0 * inputs + 2 * len(dataset.classes) + 30, 100e6
    if isinstance(settings, CgpSettings):
        columns += 1.5 * settings.parents * _active_nodes(settings, dataset)
        other = settings.nodes * (110 * settings.parents + 30 * settings.offspring)
    elif isinstance(settings, TreeSettings):
        columns, other = columns + 100, 300e6  # scratch columns, and the cache
    return 4 * len(dataset.labels) * columns + other


def _stored_bytes(config: Config, dataset: Dataset) -> float:
    """As in the journal; results.h5 takes under half."""
    settings, inputs = config.settings, count_inputs(dataset, config.condition.percent)
    if isinstance(settings, TreeSettings):
        return 100_000 + 1500 * settings.generations
    improvements = min(
        getattr(settings, "generations", 0) / 3, 20 * len(dataset.classes) ** 0.5 + 150
    )
    return 150 + 16 * improvements + 21 * _active_nodes(settings, dataset) + 43 * inputs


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


def estimate(grid: Grid, datasets: dict[str, Dataset]) -> Estimate:
    seconds = memory = 0.0
    data = disk = float(sum(dataset.values.nbytes for dataset in datasets.values()))
    for condition, candidates in grid.candidates.items():
        dataset = datasets[condition.dataset]
        # Any candidate may be selected, so each stands for an equal share of the final runs.
        stages = {
            TUNING: grid.instances[TUNING] * grid.is_tuned(condition),
            FINAL: grid.instances[FINAL] / len(candidates),
        }
        for config, (stage, runs) in itertools.product(candidates, stages.items()):
            seconds += runs * run_seconds(grid.study.design, config, stage, dataset)
            disk += 1.6 * runs * _stored_bytes(config, dataset)
        memory = max(memory, run_bytes(candidates[-1], dataset))
    return Estimate(grid.study.count_runs(), seconds / 3600, PROCESS_BYTES + data + memory, disk)
