"""The plug-ins that run as plain Python: metrics, problems, kinds of redundancy and estimators."""

import inspect
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from importlib.metadata import packages_distributions
from itertools import compress
from typing import Any

import joblib
import numpy as np

from ..data.dataset import Dataset
from ..data.folds import Split
from ..data.reading.truth_tables import DONT_CARE
from ..data.redundancy import BASELINE, Kind
from ..errors import suggest
from ..learners.settings.scikit import PlugInSettings
from ..registry import KINDS, LEARNERS, METRICS, PROBLEMS
from ..study.grid import VARIANTS
from ..study.loader import FRAME
from ..study.schema import DatasetEntry
from ..study.sources import read_frame
from ..tasks.circuits import circuit_of
from ..tasks.task import Metric, NamedProblem
from .plugin import PlugIn

TABLE_TASKS = ("classification", "regression")
PROBLEM_TASKS = (*TABLE_TASKS, "symbolic_regression", "circuit")


def metric(plugin: PlugIn) -> None:
    plugin.require_parameters("targets", "predicted")
    trains_on, is_error = plugin.options["trains_on"], plugin.options["is_error"]
    usable = [
        name
        for name, one in METRICS.items()
        if one.objective and not one.stands_in and one.task in TABLE_TASKS
    ]
    if trains_on not in usable:
        raise plugin.error(f"trains_on: unknown score '{trains_on}'; {suggest(trains_on, usable)}")
    model = METRICS[trains_on]

    def score(predicted: np.ndarray, targets: np.ndarray) -> np.ndarray:
        def of_one(row: np.ndarray) -> float:
            if not np.isfinite(row).all():
                return -np.inf
            with plugin.blamed():
                value = float(plugin.code(targets.copy(), row.astype(targets.dtype)))
            return -value if is_error else value

        return np.apply_along_axis(of_one, -1, predicted)

    def chance(targets: np.ndarray) -> float:
        is_class = model.units is None
        constants = np.unique(targets) if is_class else [targets.mean(), np.median(targets)]
        return max(float(score(np.full_like(targets, one), targets)) for one in constants)

    thing = Metric(
        plugin.name,
        model.task,
        score,
        chance,
        objective=model.objective,
        decoder=model.decoder,
        balanced=model.balanced,
        is_error=is_error,
        units=model.units and 0,
        stands_in=True,
    )
    METRICS.plug_in(plugin.name, thing, plugin.source, {})


def _circuit(plugin: PlugIn, inputs: np.ndarray, outputs: np.ndarray) -> Dataset:
    inputs, outputs = inputs.reshape(len(inputs), -1), outputs.reshape(len(outputs), -1)
    if not (np.isin(inputs, (0, 1)).all() and np.isin(outputs, (0, 1, DONT_CARE)).all()):
        raise plugin.error(
            f"a circuit's values are 0 and 1, or {DONT_CARE} for a don't-care output"
        )
    if (outputs == DONT_CARE).all():
        raise plugin.error("every output is a don't-care")
    return circuit_of(inputs.T.astype(np.uint8), outputs.T)


def _repeatable(plugin: PlugIn, make: Callable[[], Any]) -> Any:
    """What it makes, which must be the same a second time."""
    with plugin.blamed():
        first, second = make(), make()
    if joblib.hash(first) != joblib.hash(second):
        raise plugin.error("it gives other values each time; draw random numbers only from `rng`")
    return first


def _dataset(plugin: PlugIn) -> Dataset:
    import pandas as pd

    takes = len(plugin.parameters)
    given = _repeatable(plugin, lambda: plugin.code(*[np.random.default_rng(0)] * takes))
    if not isinstance(given, tuple) or len(given) != 2:
        raise plugin.error("it should return (inputs, targets)")
    with plugin.blamed():
        inputs, targets = pd.DataFrame(given[0]), np.asarray(given[1])
    if targets.shape[:1] != (len(inputs),) or inputs.empty:
        shapes = f"{inputs.shape} and {targets.shape}"
        raise plugin.error(
            f"inputs and targets need a row for each case, but have the shapes {shapes}"
        )
    if (task := plugin.options["task"]) == "circuit":
        return _circuit(plugin, inputs.to_numpy(), targets)
    if targets.size != len(inputs):
        raise plugin.error("only a circuit may have more than one target")
    if not isinstance(given[0], pd.DataFrame):
        inputs.columns = [f"x{number + 1}" for number in range(inputs.shape[1])]
    kept = list(map(str, inputs.columns))
    entry = DatasetEntry(name=plugin.name, path=[[FRAME]], target="target", task=task, keep=kept)
    if "target" in kept:
        raise plugin.error("no input may be called 'target'")
    return read_frame(inputs.assign(target=targets.ravel()), entry, f"the problem '{plugin.name}'")


def problem(plugin: PlugIn) -> None:
    plugin.require_parameters(*["rng"] * bool(plugin.parameters))
    if (task := plugin.options["task"]) not in PROBLEM_TASKS:
        raise plugin.error(f"unknown task '{task}'; {suggest(task, PROBLEM_TASKS)}")
    PROBLEMS.plug_in(plugin.name, NamedProblem(task, partial(_dataset, plugin)), plugin.source, {})


def redundancy(plugin: PlugIn) -> None:
    plugin.require_parameters("values", "rng")
    if plugin.name in (BASELINE, VARIANTS) or not plugin.name.isidentifier():
        raise plugin.error("its name should be a plain word, and not 'none' or 'variants'")
    if not isinstance(sources := plugin.options["sources"], int) or sources < 0:
        raise plugin.error("sources should be a whole number, at least 0")

    def disturb(total: np.ndarray, rows: Split, rng: np.random.Generator) -> np.ndarray:
        """Training rows are made alone, so that no test value can reach them.

        They lead the second call, with the same random numbers, so that it makes the same choices.
        """
        seed, (training, test) = rng.integers(2**63), map(np.flatnonzero, rows)
        added = np.zeros_like(total)

        def make(order: np.ndarray) -> np.ndarray:
            return np.asarray(plugin.code(total[order], np.random.default_rng(seed)), float)

        for order in (np.concatenate([training, test]), training):
            made = _repeatable(plugin, partial(make, order))
            if made.shape != order.shape or np.isnan(made).any():
                raise plugin.error("it should return a number for each of the values")
            added[order] = made
        return added

    KINDS.plug_in(plugin.name, Kind(sources, disturb, resembles_sources=False), plugin.source, {})


def _tasks_of(estimator: Any) -> tuple[str, ...]:
    from sklearn.base import is_classifier, is_regressor

    if inspect.isclass(estimator) or not hasattr(estimator, "get_params"):
        return ()
    return tuple(compress(TABLE_TASKS, (is_classifier(estimator), is_regressor(estimator))))


def _other_libraries(estimator: Any, plugin: PlugIn) -> list[str]:
    """Those that it, or a step of it, comes from."""
    parts = (one for one in (estimator, *estimator.get_params().values()) if hasattr(one, "fit"))
    packages = {type(one).__module__.partition(".")[0] for one in parts}
    packages -= {"sklearn", *plugin.modules}
    owners: Any = packages_distributions() if packages else {}
    return sorted(name for one in packages for name in owners.get(one, ()))


def learner(plugin: PlugIn) -> None:
    own = plugin.settings(PlugInSettings)
    for key, default in own.items():
        if not isinstance(default, bool | int | float | str | None):
            raise plugin.error(f"the default of '{key}' should be a number, a word or None")
    with plugin.blamed():
        estimator = plugin.code()
    if not (tasks := _tasks_of(estimator)):
        cause = f"it should return a scikit-learn classifier or regressor, not {estimator!r}"
        raise plugin.error(cause)
    uses = ("scikit-learn", *_other_libraries(estimator, plugin))
    members = {"learner": plugin.name, "tasks": tasks, "make": plugin.code, "uses": uses}
    kind: Any = dataclass(frozen=True)(type(plugin.name, (PlugInSettings,), members))
    LEARNERS.plug_in(plugin.name, kind, plugin.source, own)
