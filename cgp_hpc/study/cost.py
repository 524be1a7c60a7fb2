"""What a study is expected to take. docs/performance.md says how the figures were measured."""

import itertools
from typing import NamedTuple

from ..data.dataset import Dataset
from ..data.memory import size_text
from ..data.redundancy import count_added
from ..learners.settings import Workload
from ..registry import TASKS
from .grid import Grid
from .identity import FINAL, TUNING, Config
from .splits import typical_tuning_rows

SHARED_BYTES = 100e6  # of each process: the libraries' code, which a machine holds once
WORKER_BYTES = 200e6  # Python, NumPy and numba
COMPILER_BYTES = 160e6  # more, for the one worker on a node that compiles
LEADER_BYTES = 360e6  # those, pandas and matplotlib
RECORDED_BYTES = {TUNING: 950, FINAL: 2000}  # of the leader's, for each run
CLASS_PADDING = 16  # rows, since each class fills whole blocks


def count_inputs(dataset: Dataset) -> int:
    levels = [len(column.categories) * dataset.one_hot for column in dataset.columns]
    return sum(count if count > 2 else 1 for count in levels)


class Costs:
    """What one run of a data set takes, going by the data's shape."""

    def __init__(self, dataset: Dataset, folds: int) -> None:
        task, self._rows = TASKS[dataset.task], len(dataset.labels)
        self._inputs = count_inputs(dataset)
        self._outputs, self._difficulty = task.n_outputs(dataset), task.difficulty(dataset)
        self._tuning_rows, self._row_seconds = self._rows, 3e-6 * task.splits_rows
        if task.splits_rows:
            self._tuning_rows = int(typical_tuning_rows(dataset, folds).sum())

    def _workload(self, config: Config, stage: str = FINAL) -> Workload:
        rows = self._tuning_rows if config.tuning_apart and stage == TUNING else self._rows
        inputs = self._inputs + count_added(self._inputs, config.condition.percent)
        return Workload(rows, inputs, self._outputs, self._difficulty)

    def seconds(self, config: Config, stage: str) -> float:
        work = self._workload(config, stage)
        # Fitting the inputs and measuring their influence, and the first generations' many winners.
        around = 0.002 + 7e-5 * work.inputs + work.rows * (self._row_seconds + 4e-8 * work.inputs)
        return around + config.settings.seconds(work)

    def memory(self, config: Config) -> float:
        work = self._workload(config)
        rows = work.rows + CLASS_PADDING * work.outputs
        columns = 4 * (work.inputs + work.outputs) + 30
        return 4 * rows * columns + 1000 * work.inputs + config.settings.memory(work)

    def analysed(self, config: Config) -> float:
        """Bytes for each final run, while the report is at its condition."""
        return 2000 + 90 * self._workload(config).inputs

    def stored(self, config: Config) -> float:
        """As in the journal; results.h5 takes under half."""
        work = self._workload(config)
        return 200 + 43 * work.inputs + config.settings.stored(work)


class Estimate(NamedTuple):
    runs: tuple[int, int]  # tuning and final
    core_hours: float
    memory: float  # bytes, for one worker
    leader_memory: float  # bytes, for the process that hands out the runs and stores them
    disk: float  # bytes, at the peak: the journal, and results.h5 beside its next version
    can_solve: bool = False  # whether runs may end before the budget that `core_hours` counts

    def __str__(self) -> str:
        tuning, final = self.runs
        hours = self.core_hours
        time = f"{hours:,.1f} core-hours" if hours >= 1 else f"{hours:.2g} core-hours"
        time = f"at most about {time} (if none is solved)" if self.can_solve else f"about {time}"
        time = "under a core-minute" if hours < 1 / 60 else time
        return (
            f"{tuning + final:,} runs ({tuning:,} tuning, {final:,} final), {time}, "
            f"{size_text(self.memory)} of memory a worker "
            f"({size_text(self.memory + COMPILER_BYTES)} for one that compiles) and "
            f"{size_text(self.leader_memory)} for rank 0, {size_text(self.disk)} of disk"
        )


def estimate(grid: Grid, datasets: dict[str, Dataset]) -> Estimate:
    seconds = memory = recorded = analysed = 0.0
    data = disk = float(sum(dataset.values.nbytes for dataset in datasets.values()))
    costs = {name: Costs(dataset, grid.design.folds) for name, dataset in datasets.items()}
    for condition, candidates in grid.candidates.items():
        cost = costs[condition.dataset]
        # Any candidate may be selected, so each stands for an equal share of the final runs.
        stages = {
            TUNING: grid.count_tuning(condition) / len(candidates),
            FINAL: grid.instances[FINAL] / len(candidates),
        }
        for config, (stage, runs) in itertools.product(candidates, stages.items()):
            seconds += runs * cost.seconds(config, stage)
            disk += 1.6 * runs * cost.stored(config)
            recorded += runs * RECORDED_BYTES[stage]
        memory = max(memory, *map(cost.memory, candidates))
        analysed = max(analysed, grid.instances[FINAL] * cost.analysed(candidates[0]))
    memory += WORKER_BYTES + data
    reading = 4.5 * data + 6000 * sum(len(dataset.columns) for dataset in datasets.values())
    leader = LEADER_BYTES + reading + recorded + analysed
    can_solve = any(candidates[0].settings.can_solve for candidates in grid.candidates.values())
    return Estimate(grid.count_runs(), seconds / 3600, memory, leader, disk, can_solve)
