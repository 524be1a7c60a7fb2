"""What our scikit-learn estimators share: reading X and y, and running the fitted model."""

import warnings
from collections.abc import Iterable
from dataclasses import replace
from typing import Any, TypeVar

import numpy as np
from sklearn.base import BaseEstimator, is_classifier
from sklearn.utils import check_X_y
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from ..data.dataset import Column, Dataset
from ..errors import InputError
from ..learners.parsing import parse_value
from ..learners.settings import Settings
from ..programs.program import Program
from ..tasks.task import Problem
from .assemble import assemble, describe_inputs, pose
from .model import Model

BEYOND_FLOAT32 = 1e39  # stands for infinity, which scikit-learn's metrics refuse
Kind = TypeVar("Kind", bound=Settings)


def _warn(notes: Iterable[str]) -> None:
    for note in notes:
        warnings.warn(note, stacklevel=5)


def targets_of_classes(dataset: Dataset) -> np.ndarray:
    """Reversed, since the engine takes the last of equal outputs and scikit-learn the first."""
    return np.arange(len(dataset.classes))[:: 1 if len(dataset.classes) == 2 else -1]


class ModelEstimator(BaseEstimator):
    """Its parameters are a learner's settings, with `metric` for `score`."""

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags

    def _settings(self, kind: type[Kind], dataset: Dataset) -> Kind:
        given, values = self.get_params() | {"score": self.metric}, {}
        given |= (own := given.get("plugin_settings") or {})
        for field in (field for field in kind.declared().values() if field.name in given):
            try:
                values[field.name] = parse_value(field, given[field.name])
            except ValueError as error:
                raise InputError(f"{field.name.replace('score', 'metric')}: {error}") from None
        settings = kind.of(values)
        for key in own.keys() - dict(settings.own).keys():
            raise InputError(f"plugin_settings: no plug-in in use has the setting '{key}'")
        if cause := settings.conflict() or settings.unsuitable(dataset):
            raise InputError(cause)
        return settings

    def _names(self) -> list[str]:
        return list(
            getattr(self, "feature_names_in_", map("x{}".format, range(self.n_features_in_)))
        )

    def _read(self, X: Any, y: Any) -> Dataset:
        checks = {"ensure_all_finite": "allow-nan", "y_numeric": not is_classifier(self)}
        if hasattr(X, "iloc") and X.ndim == 2:
            validate_data(self, X, y, skip_check_array=True)
            from ..data.reading.attributes import read_frame

            values, columns, notes, reading, *_ = read_frame(X, self._names())
            _warn(notes)
            X, y = check_X_y(values.T, y, estimator=self, **checks)
        else:
            X, y = validate_data(self, X, y, dtype=float, **checks)
            columns, reading = tuple(map(Column, self._names())), {"decimal": None}
        unnamed = 0 if hasattr(self, "feature_names_in_") else self.n_features_in_
        dataset = Dataset(
            X.T, y, columns, "y", one_hot=True, unnamed_columns=unnamed, reading=reading
        )
        if not is_classifier(self):
            return replace(dataset, labels=y.astype(float), task="regression")
        check_classification_targets(y)
        self.classes_, labels = np.unique(y, return_inverse=True)
        if len(self.classes_) < 2:
            raise InputError("y has one class; at least two are needed")
        return replace(dataset, labels=labels, classes=tuple(map(str, self.classes_)))

    def _pose(self, dataset: Dataset, settings: Settings) -> tuple[Problem, np.ndarray]:
        return pose(dataset, settings, targets_of_classes(dataset))

    def _keep(self, dataset: Dataset, inputs: np.ndarray, program: Program, rule: str) -> None:
        described, targets = describe_inputs(dataset, inputs), targets_of_classes(dataset).tolist()
        self._keep_model(dataset, assemble(dataset, described, program, rule, targets))

    def _keep_model(self, dataset: Dataset, model: Model) -> None:
        if dataset.classes and self.classes_.dtype.kind in "biuf":
            model.classes = self.classes_[targets_of_classes(dataset)].tolist()
        self.model_ = model

    def _largest(self, X: Any) -> np.ndarray:
        scores = self._outputs(X)
        return self.classes_[
            (scores > 0).astype(int) if scores.ndim == 1 else scores.argmax(axis=1)
        ]

    def _outputs(self, X: Any) -> np.ndarray:
        """[row] or [row, class], and finite."""
        check_is_fitted(self)
        from ..data.reading.cells import TableFormat, from_frame
        from .new_rows import run_on

        if hasattr(X, "iloc") and X.ndim == 2:
            validate_data(self, X, skip_check_array=True, reset=False)
        elif self.model_.categories:
            raise InputError("the model has text columns, so it needs a DataFrame")
        else:
            X = validate_data(self, X, dtype=float, ensure_all_finite="allow-nan", reset=False)
        names, needed = self._names(), set(self.model_.columns())
        read = [at for at, name in enumerate(names) if name in needed] or [0]
        cells = from_frame(X.take(read, axis=1), "X")
        cells = cells._replace(titles=[names[at] for at in read], found=TableFormat(header=True))
        outputs, notes = run_on(self.model_, cells)
        _warn(notes)
        outputs = np.fmin(np.fmax(outputs.astype(float), -BEYOND_FLOAT32), BEYOND_FLOAT32)
        return outputs[0] if len(outputs) == 1 else outputs[::-1].T

    def export(self, format: str = "json") -> str:
        """The model as json, python, sympy, latex or dot, or a formula's as formula."""
        check_is_fitted(self)
        return self.model_.export(format)
