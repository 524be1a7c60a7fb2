"""CGP as a scikit-learn classifier."""

import warnings
from collections.abc import Sequence
from dataclasses import fields
from typing import Any, Self

import numpy as np
from joblib import Parallel, delayed
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import check_random_state
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from ..data.dataset import Column, Dataset
from ..data.folds import Split
from ..data.inputs import fit_inputs
from ..data.redundancy import BASELINE, input_values
from ..errors import InputError
from ..learners import Watch, cgp
from ..learners.parsing import parse_value
from ..learners.settings import CgpSettings
from ..tasks.task import Problem
from .assemble import assemble, describe_inputs

_DEFAULT = CgpSettings()
BEYOND_FLOAT32 = 1e39  # stands for infinity, which scikit-learn's metrics refuse


def _find_categories(frame: Any) -> dict[int, tuple[str, ...]]:
    """By position: the values of each column of text, categories or truth values."""
    from ..data.reading.categories import read_categories
    from ..data.reading.cells import from_columns
    from ..data.reading.numbers import looks_numeric
    from ..data.reading.reader import FEW

    found = {}
    for index, (name, dtype) in enumerate(frame.infer_objects().dtypes.items()):
        if dtype.kind in "Ob":
            found[index] = read_categories(from_columns(frame.iloc[:, [index]]).columns[0])[1]
            if dtype != "category" and sum(map(looks_numeric, found[index][: 2 * FEW])) > FEW:
                raise InputError(
                    f"column '{name}' holds numbers as text; convert it with pandas.to_numeric, "
                    "or with astype('category') if they are names"
                )
    return found


class CGPClassifier(ClassifierMixin, BaseEstimator):
    """A classifier evolved by Cartesian genetic programming.

    The parameters are a study's `algorithm` settings, with `metric` for `score`. The best on the
    training rows of `restarts` searches is kept, and `n_jobs` of them run at once. Missing values
    are filled in, and a DataFrame's text and category columns are one-hot encoded.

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

    def _encode(self, X: Any, reset: bool) -> Any:
        """Replace a DataFrame's text by each category's index, as reading a table does."""
        if reset:
            self._categories: dict[int, tuple[str, ...]] = {}
        if not hasattr(X, "iloc"):
            if self._categories:
                raise InputError("the model has text columns, so it needs a DataFrame")
            return X
        from ..data.reading.categories import match_categories
        from ..data.reading.cells import from_columns

        if reset:
            self._categories = _find_categories(X)
        X = X.copy() if self._categories else X
        for index in (index for index in self._categories if index < X.shape[1]):
            cells = from_columns(X.iloc[:, [index]])
            indices, message = match_categories(cells, 0, self._categories[index])
            if message:
                warnings.warn(message, stacklevel=1)
            X.isetitem(index, indices)
        return X

    def _names(self) -> list[str]:
        return list(
            getattr(self, "feature_names_in_", map("x{}".format, range(self.n_features_in_)))
        )

    def fit(self, X: Any, y: Any) -> Self:
        settings = self._settings()
        X, y = validate_data(
            self, self._encode(X, True), y, dtype=float, ensure_all_finite="allow-nan"
        )
        check_classification_targets(y)
        self.classes_, labels = np.unique(y, return_inverse=True)
        if (n_classes := len(self.classes_)) < 2:
            raise InputError("y has one class; at least two are needed")
        columns = [
            Column(name, self._categories.get(i, ())) for i, name in enumerate(self._names())
        ]
        dataset = Dataset(
            X.T, labels, tuple(columns), "y", tuple(map(str, self.classes_)), one_hot=True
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
        self.trace_, self.n_iter_ = tuple(best.trace[:2]), best.iterations
        return self

    def decision_function(self, X: Any) -> np.ndarray:
        """The program's outputs. They are not probabilities, and may be of any size."""
        check_is_fitted(self)
        X = validate_data(
            self, self._encode(X, False), dtype=float, ensure_all_finite="allow-nan", reset=False
        )
        outputs = self.model_.compute(dict(zip(self._names(), X.T, strict=True)), len(X))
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
