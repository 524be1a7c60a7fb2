"""CGP as scikit-learn estimators."""

import warnings
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from joblib import Parallel, delayed
from sklearn.base import ClassifierMixin, RegressorMixin
from sklearn.utils import check_random_state

from ..errors import InputError
from ..learners import Watch, fitting
from ..learners.settings import CgpSettings
from ..registry import TASKS
from .scikit import ModelEstimator

_DEFAULT = CgpSettings()
_FOR_NUMBERS = TASKS["regression"].defaults(CgpSettings.learner)


@dataclass(kw_only=True, repr=False, eq=False)
class _CGP(ModelEstimator):
    nodes: int = _DEFAULT.nodes
    iterations: int = _DEFAULT.iterations
    evaluations: int = _DEFAULT.evaluations
    parents: int = _DEFAULT.parents
    offspring: int = _DEFAULT.offspring
    functions: Sequence[str] = _DEFAULT.functions
    constants: Sequence[float] = _DEFAULT.constants
    levels_back: int = _DEFAULT.levels_back
    mutation: str = _DEFAULT.mutation
    mutation_rate: float = _DEFAULT.mutation_rate
    neutral_drift: bool = _DEFAULT.neutral_drift
    reorder: bool = _DEFAULT.reorder
    solved_error: float = _DEFAULT.solved_error
    dag: bool = _DEFAULT.dag
    selection: str = _DEFAULT.selection
    population: int = _DEFAULT.population
    elites: int = _DEFAULT.elites
    tournament_size: int = _DEFAULT.tournament_size
    crossover: str = _DEFAULT.crossover
    crossover_rate: float = _DEFAULT.crossover_rate
    crossover_points: int = _DEFAULT.crossover_points
    loss: str = _DEFAULT.loss
    plugin_settings: Mapping[str, Any] | None = None
    scale: bool = _DEFAULT.scale
    metric: str = _DEFAULT.score
    restarts: int = 1
    n_jobs: int | None = None
    random_state: Any = None

    def fit(self, X: Any, y: Any) -> Self:
        settings = self._settings(CgpSettings, dataset := self._read(X, y))
        if self.restarts < 1:
            raise InputError("restarts: should be at least 1")
        for key, need in settings.without_effect().items():
            # Not an error, since a parameter search may well try such a combination.
            if getattr(settings, key) != getattr(_DEFAULT, key):
                warnings.warn(f"{key} has no effect, since it needs {need}", stacklevel=2)
        problem, inputs = self._pose(dataset, settings)
        seeds = check_random_state(self.random_state).randint(2**31, size=self.restarts).tolist()
        fits = Parallel(self.n_jobs, require="sharedmem")(
            delayed(fitting.fit)(problem, settings, seed, Watch()) for seed in seeds
        )
        best = max(fits, key=lambda fit: fit.train_score)
        self._keep(dataset, inputs, best.candidates[0].program, settings.rule)
        self.trace_, self.n_iter_ = (best.trace.iterations, best.trace.scores), best.iterations
        return self


class CGPClassifier(ClassifierMixin, _CGP):
    """A classifier evolved by Cartesian genetic programming.

    The parameters are a study's `algorithm` settings, with `metric` for `score`. The best on the
    training rows of `restarts` searches is kept, and `n_jobs` of them run at once. Missing values
    are filled in, and a DataFrame's columns are read as a study reads a table's.

    After fitting, `model_` is the model, and `trace_` holds the iterations and training scores
    of its improvements.
    """

    def decision_function(self, X: Any) -> np.ndarray:
        """The program's outputs. They are not probabilities, and may be of any size."""
        return self._outputs(X)

    def predict(self, X: Any) -> np.ndarray:
        return self._largest(X)


@dataclass(kw_only=True, repr=False, eq=False)
class CGPRegressor(RegressorMixin, _CGP):
    """A regressor evolved by Cartesian genetic programming. It is used as CGPClassifier is."""

    constants: Sequence[float] = _FOR_NUMBERS["constants"]
    solved_error: float = _FOR_NUMBERS["solved_error"]
    metric: str = _FOR_NUMBERS["score"]

    def predict(self, X: Any) -> np.ndarray:
        """Where the program overflows, the prediction is 1e39 or -1e39: the worst of errors."""
        return self._outputs(X)
