"""Formulas as scikit-learn estimators."""

import copy
import numbers
import sys
import time
import warnings
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import ClassifierMixin, RegressorMixin
from sklearn.utils import check_array, check_random_state
from sklearn.utils.validation import check_is_fitted

from ..data.dataset import Dataset
from ..errors import InputError, suggest
from ..formula.rows import distinct_rows
from ..learners import formula
from ..learners.settings import FormulaSettings
from .front import Front, grow
from .scikit import ModelEstimator, targets_of_classes

_DEFAULT = FormulaSettings()


def _checked_weights(sample_weight: Any, n_rows: int) -> np.ndarray:
    if sample_weight is None or isinstance(sample_weight, numbers.Real):
        sample_weight = np.full(n_rows, 1 if sample_weight is None else sample_weight)
    weights = check_array(sample_weight, ensure_2d=False, dtype=float, input_name="sample_weight")
    if weights.shape != (n_rows,):
        raise InputError(
            f"sample_weight: expected {n_rows:,} numbers, not the shape {weights.shape}"
        )
    if (weights < 0).any():
        raise InputError(f"sample_weight: row {weights.argmin()} has a negative weight")
    return weights


def _checked_groups(groups: Any, n_rows: int) -> np.ndarray:
    if (shape := np.shape(groups)) != (n_rows,):
        raise InputError(f"groups: expected {n_rows:,} labels, not the shape {shape}")
    if (numbers := pd.Series(groups).factorize()[0]).min() < 0:
        raise InputError(f"groups: row {numbers.argmin()} has none")
    return np.asarray(numbers)


def _show_progress(grower: formula.Grower) -> None:
    _, terms, score, loss = grower.point_of(grower.best)
    line = f"round {grower.rounds}: {terms} terms, training score {score:.3f}, loss {loss:.4g}"
    print(line, file=sys.stderr, flush=True)


@dataclass(kw_only=True, repr=False, eq=False)
class _Formula(ModelEstimator):
    max_terms: int | None = None
    term_size: int = _DEFAULT.term_size
    penalty: float = _DEFAULT.penalty
    rounds: int = _DEFAULT.rounds
    term_evaluations: int = _DEFAULT.term_evaluations
    time_limit: float | None = None
    verbose: bool = False
    random_state: Any = None

    def _class_weights(self, dataset: Dataset) -> np.ndarray:
        return np.ones(len(dataset.classes))

    def _seconds_allowed(self) -> float:
        if self.time_limit is None:
            return np.inf
        if not (isinstance(self.time_limit, numbers.Real) and float(self.time_limit) > 0):
            raise InputError(f"time_limit: expected seconds above 0, not {self.time_limit!r}")
        return float(self.time_limit)

    def fit(self, X: Any, y: Any, sample_weight: Any = None, groups: Any = None) -> Self:
        settings = self._settings(FormulaSettings, dataset := self._read(X, y))
        if self.max_terms == 0:
            raise InputError("max_terms: should be at least 1, or None")
        seconds, by_class = self._seconds_allowed(), self._class_weights(dataset)
        weights = _checked_weights(sample_weight, len(dataset.labels))
        groups = None if groups is None else _checked_groups(groups, len(dataset.labels))
        if dataset.classes:
            weights = weights * (by_class > 0)[dataset.labels]
        if not weights.any():
            raise InputError("sample_weight: every row has a weight of zero")
        formula.load()
        deadline = time.monotonic() + seconds
        # Even the scaling must not depend on whether a row is repeated or weighed.
        kept, weights = distinct_rows(dataset.values, dataset.labels, weights)
        distinct = replace(dataset, values=dataset.values[:, kept], labels=dataset.labels[kept])
        problem, inputs = self._pose(distinct, settings)
        problem = problem._replace(groups=None if groups is None else groups[kept])
        seed = check_random_state(self.random_state).randint(2**31)
        stands_for = targets_of_classes(dataset).tolist()
        by_target = dict(zip(stands_for, by_class, strict=True))
        grower = formula.Grower(problem, settings, seed, weights, by_target)
        points, self.ended_by_ = grow(grower, deadline, _show_progress if self.verbose else bool)
        self._front = Front(grower, points, dataset, inputs, problem, stands_for)
        self._keep_model(dataset, self._front.largest)
        self.n_iter_ = grower.rounds
        self.front_ = pd.DataFrame(points[::-1]).drop(columns="formula").set_index("terms")
        if self.ended_by_ == "interrupt":
            warnings.warn("interrupted; the best formula so far was kept", stacklevel=2)
        return self

    @property
    def formula_(self) -> str:
        return self.export("formula")

    def with_terms(self, terms: int) -> Self:
        """A fitted copy at another point of `front_`: the largest with at most so many terms."""
        check_is_fitted(self)
        if not (isinstance(terms, numbers.Integral) and int(terms) >= 1):
            raise InputError(f"terms: expected a whole number above 0, not {terms!r}")
        other = copy.copy(self).set_params(max_terms=min(int(terms), self.max_terms or int(terms)))
        other.model_, other.front_ = (
            self._front.model(other.max_terms),
            self.front_.loc[: int(terms)],
        )
        return other


@dataclass(kw_only=True, repr=False, eq=False)
class FormulaClassifier(ClassifierMixin, _Formula):
    """Logistic regression, grown by the few terms that CGP finds it to lack.

    Classes weigh the same unless `class_weight` is None or a dict, and the probabilities are those
    of classes so weighted. After `time_limit` seconds, or Ctrl-C, the best formula so far is kept.

    After fitting, `formula_` is the formula as text, `model_` is the model, and `front_` lists
    the shorter formulas that `with_terms` gives. docs/formulas.md describes the parameters.
    """

    class_weight: str | Mapping[Any, float] | None = "balanced"

    @property
    def metric(self) -> str:
        return "balanced_accuracy" if self.class_weight == "balanced" else "accuracy"

    def _class_weights(self, dataset: Dataset) -> np.ndarray:
        if self.class_weight in (None, "balanced"):
            return super()._class_weights(dataset)
        if not isinstance(self.class_weight, Mapping):
            raise InputError("class_weight: expected 'balanced', None, or a dict by class")
        labels = self.classes_.tolist()
        # A fold may lack a class, so a stray key is a mistake only while a class has no weight.
        for stray in self.class_weight.keys() - labels if labels - self.class_weight.keys() else ():
            cause = f"there is no class {stray!r}; {suggest(stray, map(str, labels))}"
            raise InputError(f"class_weight: {cause}")
        weights = np.array([self.class_weight.get(label, 1) for label in labels], float)
        if not (np.isfinite(weights).all() and (weights >= 0).all() and weights.any()):
            raise InputError("class_weight: weights must be finite, not negative, and not all zero")
        return weights

    def decision_function(self, X: Any) -> np.ndarray:
        """The second class's log-odds, or with more classes, the score of each."""
        return self._outputs(X)

    def predict_proba(self, X: Any) -> np.ndarray:
        outputs = np.atleast_2d(self._outputs(X).T)
        return self.model_.chances(outputs)

    def predict(self, X: Any) -> np.ndarray:
        return self._largest(X)


@dataclass(kw_only=True, repr=False, eq=False)
class FormulaRegressor(RegressorMixin, _Formula):
    """Linear regression, grown by evolved terms. It is used as FormulaClassifier is."""

    metric = "r2"

    def predict(self, X: Any) -> np.ndarray:
        return self._outputs(X)
