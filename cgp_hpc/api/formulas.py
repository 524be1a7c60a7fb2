"""From a table to a formula and an honest estimate of its score, with no study file.

The table is read, checked and split by a study's own code, so it has the same defences.
"""

import time
from collections.abc import Callable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from pydantic import ValidationError

from ..data.dataset import Dataset
from ..data.leaks import FEW
from ..data.memory import require_memory
from ..data.reading.reader import read_table
from ..data.reading.targets import read_classes, read_numbers
from ..errors import InputError
from ..learners import Watch, fitting, formula
from ..learners.settings.scikit import LogisticSettings, RidgeSettings
from ..models.assemble import pose
from ..models.front import Front, grow
from ..registry import METRICS, TASKS
from ..runs.execute import prepare
from ..study.cost import estimate
from ..study.grid import Grid
from ..study.identity import FINAL, Run
from ..study.loader import explain
from ..study.schema import DatasetEntry, Study
from ..study.sources import checked
from ..tasks.builtin import task_of_file

NAME = "table"  # of the data set, which is part of its seeds
FEW_FRACTIONS = 5  # so many values can be classes even if they are not whole numbers


def _read_either(cells: Any, index: int, numbers: Any, options: Any) -> tuple[np.ndarray, Any]:
    """Numbers are classes only if they are few."""
    if index in numbers and not options.labels:
        texts = numbers.distinct(index)[1]
        values = numbers.bare(index, texts) if len(texts) <= FEW else None
        is_whole = values is not None and not (values % 1 > 0).any()
        if len(texts) > max(FEW_FRACTIONS, min(FEW, len(cells.columns[index]) / 2) * is_whole):
            return read_numbers(cells, index, numbers, options)
    return read_classes(cells, index, numbers, options)


def _validated(kind: Any, fields: Mapping[str, Any]) -> Any:
    try:
        return kind.model_validate(fields)
    except ValidationError as error:
        keys, cause = explain(error.errors()[0])
        named = [f"`{key}`" for key in keys if isinstance(key, str)]
        raise InputError(": ".join([*named[-1:], cause])) from None


class Estimate(NamedTuple):
    """Each row's prediction by models that were not trained on it."""

    linear: np.ndarray
    formula: np.ndarray
    shorter: np.ndarray  # [terms, row]: with at most so many. The last stands for any more
    is_complete: bool  # whether no fit ran out of time


class Table:
    def __init__(
        self,
        path: Path,
        reading: Mapping[str, Any],
        algorithm: Mapping[str, Any],
        design: Mapping[str, Any],
    ) -> None:
        """The keys are those of a study's data set, of its `algorithm`, and of its top level."""
        if task := task_of_file(path.name):
            raise InputError(f"{path}: its task is {task}, which needs a study")
        if not path.exists():
            raise InputError(f"{path} does not exist")
        entry = {"name": NAME, "path": str(path), **reading}
        options = _validated(DatasetEntry, entry)
        target = TASKS[options.task].read_target if "task" in reading else _read_either
        dataset = read_table([[path]], options, target)
        entry["task"] = "classification" if dataset.classes else "regression"
        layer = {"learner": "formula", **algorithm}
        study = _validated(Study, {"datasets": [entry], "algorithm": layer, **design})
        dataset = replace(dataset, task=entry["task"])
        self.dataset: Dataset = checked(study.datasets[0], dataset, study, str(path))
        grid = Grid.of(study)
        require_memory(estimate(grid, {NAME: self.dataset}).memory, f"{path}: a fit")
        [config], self._seed = grid.configs(), study.seed
        self._runs = [Run(study.design, config, FINAL, 0, fold) for fold in range(study.folds)]
        self.settings: Any = config.settings
        self.metric, self.folds = METRICS[self.settings.score], study.folds

    def cross_validate(self, seconds: float, after_fold: Callable[[], object]) -> Estimate:
        """Each fit has so many seconds."""
        formula.load()
        plain = (LogisticSettings if self.dataset.classes else RidgeSettings)(self.settings.score)
        linear, fronts, is_complete = np.empty(len(self.dataset.labels)), [], True
        for run in self._runs:
            split, deadline = prepare(run, self.dataset), time.monotonic() + seconds
            seed = run.split_seed(paired=True) + run.fold  # the same whatever `max_terms` is
            grower = formula.Grower(split.train, self.settings, seed)
            points, ending = grow(grower, deadline)
            if ending == "interrupt":
                raise KeyboardInterrupt
            is_complete &= ending == "done"
            predicted = {
                one.terms: grower.candidate_of(one.formula).predict(split.test.inputs)
                for one in reversed(points)
            }
            fronts.append((split.is_test, predicted))
            [candidate] = fitting.fit(split.train, plain, seed, Watch()).candidates
            linear[split.is_test] = candidate.predict(split.test.inputs)
            after_fold()
        shorter = np.empty((1 + max(max(front) for _, front in fronts), len(linear)))
        for is_test, front in fronts:
            for terms, predictions in front.items():
                shorter[terms:, is_test] = predictions
        return Estimate(linear, shorter[-1], shorter, is_complete)

    def refit(self, seconds: float) -> tuple[Front, str]:
        """On all rows. Also return what ended it."""
        deadline, labels = time.monotonic() + seconds, np.arange(len(self.dataset.classes))
        problem, inputs = pose(self.dataset, self.settings, labels)
        grower = formula.Grower(problem, self.settings, self._seed)
        points, ending = grow(grower, deadline)
        return Front(grower, points, self.dataset, inputs, problem, labels.tolist()), ending
