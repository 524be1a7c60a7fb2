"""Regression. Errors are stored negated, so that higher is better in every score."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from ..data.dataset import Dataset
from ..registry import DECODERS, METRICS, TASKS
from .task import Decoder, Metric, Problem, Task

NAME = "regression"
FUNCTIONS = ("add", "cos", "div", "exp", "log", "mul", "sin", "sub")
LARGEST_TARGET = 1e30  # so that a sum of terms stays well within float32
LEAST_STEPS = 30  # of float32, in the target's deviation: rounding then costs R² under 1e-4


class Regression(Task):
    """On a table, whose units are unknown. So the default score has none, and the goal is 0."""

    def defaults(self, learner: str) -> dict[str, Any]:
        own = {"constants": (0.1, 0.5, 1.0, 2.0)} if learner == "cgp" else {}
        return {"score": "r2", "functions": FUNCTIONS, "scale": True, "solved_error": 0.0} | own

    def unlearnable(self, dataset: Dataset) -> str | None:
        start = f"and programs compute in float32, which cannot hold the target {dataset.target!r}"
        if (largest := abs(dataset.labels).max()) > LARGEST_TARGET:
            return f"{start}: it reaches {largest:.3g}. Give it in larger units"
        if 0 < largest < 1 / LARGEST_TARGET:
            return f"{start}: it reaches only {largest:.3g}. Give it in smaller units"
        mean, deviation = dataset.labels.mean(), dataset.labels.std()
        step = float(np.spacing(np.float32(abs(mean))))
        if 1e-14 * abs(mean) < deviation < LEAST_STEPS * step:  # below that, it is constant
            return f"{start}: it varies by only {deviation:.3g} around {mean:.6g}. Subtract that"
        return None

    def summary(self, dataset: Dataset) -> str:
        return (
            f"{len(dataset.labels):,} rows, {len(dataset.columns):,} attributes, a numeric target"
        )


def number(y: np.ndarray) -> np.ndarray:
    """The output."""
    return y[0].astype(float)


@np.errstate(all="ignore")
def _mean_error(power: int, predicted: np.ndarray, targets: np.ndarray) -> np.ndarray:
    """One row without a number makes it infinite."""
    return np.fmin((abs(predicted - targets) ** power).mean(axis=-1), np.inf)


def _r2(predicted: np.ndarray, targets: np.ndarray) -> np.ndarray:
    """Targets that do not vary count as having a variance of 1."""
    return 1 - _mean_error(2, predicted, targets) / (targets.var() if np.ptp(targets) else 1)


def _residuals(kind: str, problem: Problem) -> Any:
    from ..objectives.residuals import Residuals  # checking a study loads no compiler

    return Residuals(problem.targets, kind)


def _error(kind: str, power: int, centre: Callable[[np.ndarray], Any]) -> Metric:
    return Metric(
        f"mean {kind} error",
        NAME,
        lambda predicted, targets: -_mean_error(power, predicted, targets),
        chance=lambda targets: -float(_mean_error(power, centre(targets), targets)),
        objective=partial(_residuals, kind),
        decoder="number",
        is_error=True,
        units=power,
    )


TASKS.add(NAME, Regression(NAME))
DECODERS.add("number", Decoder(number))
METRICS.add("mean_absolute_error", _error("absolute", 1, np.median))
METRICS.add("mean_squared_error", _error("squared", 2, np.mean))
METRICS.add(
    "r2",
    Metric(
        "R²", NAME, _r2, lambda _: 0, objective=partial(_residuals, "r2"), decoder="number", units=0
    ),
)
