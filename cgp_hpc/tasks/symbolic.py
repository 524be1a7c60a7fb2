"""Symbolic regression: finding a known formula from a few of its points. See docs/regression.md."""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from ..data.dataset import Column, Dataset
from ..registry import PROBLEMS, TASKS
from . import numbers
from .task import NamedProblem

NAME = "symbolic_regression"
Points = Callable[[np.random.Generator], np.ndarray]  # [input, row]


class SymbolicRegression(numbers.Regression):
    splits_rows = False
    ranks_by = "cost"

    def defaults(self, learner: str) -> dict[str, Any]:
        # A tree's node need earn little, and there are no rows to spare for choosing the answer.
        tree = {"size_penalty": 0.001, "validation": 0.0}
        return {
            "score": "mean_absolute_error",
            "functions": numbers.FUNCTIONS,
            "scale": False,
        } | tree


class Formula(NamedTuple):
    value: Callable[..., Any]
    training: Points
    test: Points | None = None


def _uniform(low: float, high: float, rows: int = 20, inputs: int = 1) -> Points:
    return lambda rng: rng.uniform(low, high, (inputs, rows))


def _counting(last: int) -> Points:
    return lambda _: np.arange(1.0, last + 1)[None]


def _square_grid(_: np.random.Generator) -> np.ndarray:
    return np.array(np.meshgrid(*[np.linspace(-5, 5, 26)] * 2, indexing="ij")).reshape(2, -1)


def _harmonic(x: np.ndarray) -> np.ndarray:
    return np.cumsum(1 / np.arange(1, x.max() + 1))[x.astype(int) - 1]


_AROUND_ZERO = _uniform(-1, 1)
FORMULAS = {
    "koza-1": Formula(lambda x: x**4 + x**3 + x**2 + x, _AROUND_ZERO),
    "koza-2": Formula(lambda x: x**5 - 2 * x**3 + x, _AROUND_ZERO),
    "koza-3": Formula(lambda x: x**6 - 2 * x**4 + x**2, _AROUND_ZERO),
    "nguyen-4": Formula(lambda x: x**6 + x**5 + x**4 + x**3 + x**2 + x, _AROUND_ZERO),
    "nguyen-5": Formula(lambda x: np.sin(x**2) * np.cos(x) - 1, _AROUND_ZERO),
    "nguyen-6": Formula(lambda x: np.sin(x) + np.sin(x + x**2), _AROUND_ZERO),
    "nguyen-7": Formula(lambda x: np.log(x + 1) + np.log(x**2 + 1), _uniform(0, 2)),
    "pagie-1": Formula(lambda x, y: 1 / (1 + x**-4) + 1 / (1 + y**-4), _square_grid),
    "keijzer-6": Formula(_harmonic, _counting(50), _counting(120)),
    "vladislavleva-4": Formula(
        lambda *x: 10 / (5 + sum((one - 3) ** 2 for one in x)),
        _uniform(0.05, 6.05, 1024, 5),
        _uniform(-0.25, 6.35, 5000, 5),
    ),
}


def draw(formula: Formula, seed: int = 0) -> Dataset:
    rng = np.random.default_rng(seed)
    training, *test = (points(rng) for points in (formula.training, formula.test) if points)
    # Rounding to float32 hides the last bits of NumPy's functions, which vary with the CPU.
    values = np.hstack([training, *test]).astype(np.float32).astype(float)
    targets = formula.value(*values).astype(np.float32).astype(float)
    names = "xy"[: len(values)] if len(values) < 3 else [f"x{n + 1}" for n in range(len(values))]
    test_rows = len(targets) - training.shape[1]
    columns = tuple(map(Column, names))
    return Dataset(values, targets, columns, "f", task=NAME, test_rows=test_rows, is_drawn=True)


TASKS.add(NAME, SymbolicRegression(numbers.NAME))
for name, formula in FORMULAS.items():
    PROBLEMS.add(name, NamedProblem(NAME, partial(draw, formula)))
