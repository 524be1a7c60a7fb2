"""CGP as a scikit-learn classifier."""

import re
import warnings
from collections.abc import Iterable, Sequence
from dataclasses import fields
from typing import Any, Self

import numpy as np
from joblib import Parallel, delayed
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import check_random_state, check_X_y
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from ..data.dataset import Column, Dataset
from ..data.folds import Split
from ..data.inputs import fit_inputs
from ..data.leaks import FEW
from ..data.reading.spelling import quantity
from ..data.redundancy import BASELINE, input_values
from ..errors import InputError
from ..learners import Watch, cgp
from ..learners.parsing import parse_value
from ..learners.settings import CgpSettings
from ..tasks.task import Problem
from .assemble import assemble, describe_inputs

_DEFAULT = CgpSettings()
BEYOND_FLOAT32 = 1e39  # stands for infinity, which scikit-learn's metrics refuse


def _warn(notes: Iterable[str]) -> None:
    for note in notes:
        warnings.warn(note, stacklevel=4)


def _read_frame(frame: Any, names: list[str]) -> tuple[np.ndarray, tuple[Column, ...], dict]:
    """As a study reads a table, except that text with a few bare numbers in it is codes."""
    from ..data.reading.attributes import read_attributes, unnamed_indices
    from ..data.reading.cells import distinct, from_frame, is_text

    def is_coded(index: int) -> bool:
        kind, column = frame.dtypes.iloc[index], cells.columns[index]
        if kind == "category" or kind.kind == "m" or not is_text(column):
            return bool(kind == "category")
        texts = distinct(column)[1]
        return sum(bool(re.fullmatch(r"[\d.,eE+-]*\d\.?", t)) for t in texts) <= FEW and all(
            not (read := quantity(text, ".", "day_first") or quantity(text, ",", "month_first"))
            or not read[1]
            for text in texts[: 2 * FEW]
        )

    cells = from_frame(frame, "X")._replace(titles=names)
    indices = unnamed_indices(cells) if len(names) > 1 else []
    _warn(f"left out '{names[index]}', an unnamed index" for index in indices)
    kept = [index for index in range(len(names)) if index not in indices]
    wanted = [index for index in kept if not is_coded(index)]
    found = read_attributes(cells, kept, wanted, set(kept))
    _warn(
        f"column '{names[index]}' only counts the rows, so the model may learn their order"
        for index in found.counters
    )
    return found.values, found.columns, found.reading


class CGPClassifier(ClassifierMixin, BaseEstimator):
    """A classifier evolved by Cartesian genetic programming.

    The parameters are a study's `algorithm` settings, with `metric` for `score`. The best on the
    training rows of `restarts` searches is kept, and `n_jobs` of them run at once. Missing values
    are filled in, and a DataFrame's columns are read as a study reads a table's.

    After fitting, `model_` is the model, and `trace_` holds the iterations and training scores
    of its improvements.
    """

    def __init__(
        self,
        *,
        nodes: int = _DEFAULT.nodes,
        iterations: int = _DEFAULT.iterations,
        parents: int = _DEFAULT.parents,
        offspring: int = _DEFAULT.offspring,
        functions: Sequence[str] = _DEFAULT.functions,
        constants: Sequence[float] = _DEFAULT.constants,
        levels_back: int = _DEFAULT.levels_back,
        mutation: str = _DEFAULT.mutation,
        mutation_rate: float = _DEFAULT.mutation_rate,
        neutral_drift: bool = _DEFAULT.neutral_drift,
        reorder: bool = _DEFAULT.reorder,
        solved_error: float = _DEFAULT.solved_error,
        metric: str = _DEFAULT.score,
        restarts: int = 1,
        n_jobs: int | None = None,
        random_state: Any = None,
    ) -> None:
        for name, value in list(locals().items()):
            if name != "self":
                setattr(self, name, value)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags

    def _settings(self) -> CgpSettings:
        given, values = self.get_params() | {"score": self.metric}, {}
        for field in (field for field in fields(CgpSettings) if field.name in given):
            try:
                values[field.name] = parse_value(field, given[field.name])
            except ValueError as error:
                raise InputError(f"{field.name.replace('score', 'metric')}: {error}") from None
        settings = CgpSettings(**values)
        if cause := settings.conflict() or (self.restarts < 1 and "restarts: should be at least 1"):
            raise InputError(cause)
        return settings

    def _names(self) -> list[str]:
        return list(
            getattr(self, "feature_names_in_", map("x{}".format, range(self.n_features_in_)))
        )

    def fit(self, X: Any, y: Any) -> Self:
        settings = self._settings()
        if hasattr(X, "iloc") and X.ndim == 2:
            validate_data(self, X, y, skip_check_array=True)
            values, columns, reading = _read_frame(X, self._names())
            X, y = check_X_y(values.T, y, ensure_all_finite="allow-nan", estimator=self)
        else:
            X, y = validate_data(self, X, y, dtype=float, ensure_all_finite="allow-nan")
            columns, reading = tuple(map(Column, self._names())), {"decimal": None}
        check_classification_targets(y)
        self.classes_, labels = np.unique(y, return_inverse=True)
        if (n_classes := len(self.classes_)) < 2:
            raise InputError("y has one class; at least two are needed")
        dataset = Dataset(
            X.T,
            labels,
            columns,
            "y",
            tuple(map(str, self.classes_)),
            one_hot=True,
            unnamed_columns=0 if hasattr(self, "feature_names_in_") else self.n_features_in_,
            reading=reading,
        )
        inputs = fit_inputs(dataset, np.arange(len(y)))
        every = np.ones(len(y), np.bool_)
        values = input_values(dataset, inputs, BASELINE, 0, Split(every, ~every))
        # Reversed, since the engine takes the last of equal outputs and scikit-learn the first.
        targets = np.arange(n_classes)[:: 1 if n_classes == 2 else -1]
        problem = Problem(
            values, targets[labels], 1 if n_classes == 2 else n_classes, settings.score
        )

        cgp.load()
        seeds = check_random_state(self.random_state).randint(2**31, size=self.restarts).tolist()
        fits = Parallel(self.n_jobs, require="sharedmem")(
            delayed(cgp.fit)(problem, settings, seed, Watch()) for seed in seeds
        )
        best = max(fits, key=lambda fit: fit.train_score)
        program, described = best.candidates[0].program, describe_inputs(dataset, inputs)
        self.model_ = assemble(dataset, described, program, settings.rule, targets.tolist())
        if self.classes_.dtype.kind in "biuf":
            self.model_.classes = self.classes_[targets].tolist()
        self.trace_, self.n_iter_ = tuple(best.trace[:2]), best.iterations
        return self

    def decision_function(self, X: Any) -> np.ndarray:
        """The program's outputs. They are not probabilities, and may be of any size."""
        check_is_fitted(self)
        from ..data.reading.cells import TableFormat, from_frame
        from .new_rows import run_on

        if hasattr(X, "iloc") and X.ndim == 2:
            validate_data(self, X, skip_check_array=True, reset=False)
        elif self.model_.categories:
            raise InputError("the model has text columns, so it needs a DataFrame")
        else:
            X = validate_data(self, X, dtype=float, ensure_all_finite="allow-nan", reset=False)
        cells = from_frame(X, "X")._replace(titles=self._names(), found=TableFormat(header=True))
        outputs, notes = run_on(self.model_, cells)
        _warn(notes)
        outputs = np.fmin(np.fmax(outputs.astype(float), -BEYOND_FLOAT32), BEYOND_FLOAT32)
        return outputs[0] if len(outputs) == 1 else outputs[::-1].T

    def predict(self, X: Any) -> np.ndarray:
        scores = self.decision_function(X)
        return self.classes_[
            (scores > 0).astype(int) if scores.ndim == 1 else scores.argmax(axis=1)
        ]

    def export(self, format: str = "json") -> str:
        """The model as json, python, sympy, latex or dot."""
        check_is_fitted(self)
        return self.model_.export(format)
