"""scikit-learn's classifiers as learners, for comparison. Their models are not stored."""

import warnings
from typing import Any

import numpy as np
from sklearn.ensemble import HistGradientBoostingClassifier, RandomForestClassifier
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression
from sklearn.neighbors import KNeighborsClassifier
from sklearn.tree import DecisionTreeClassifier

from ..tasks.task import Problem
from . import Candidate, Fit, Predictor, Trace, Watch
from .settings import Settings
from .settings import scikit as kinds

LARGEST = 1e18  # scikit-learn refuses infinity, and squares distances in float32


def _estimator(settings: Settings, problem: Problem, seed: int) -> Any:
    """Each is told to weigh classes as the score does, as CGP is."""
    common: dict[str, Any] = {
        "class_weight": "balanced" if problem.balanced else None,
        "random_state": seed % 2**32,
    }
    match settings:
        case kinds.LogisticSettings():
            renamed = "alpha" in LogisticRegression().get_params()  # from scikit-learn 1.10
            common |= {"alpha": 1 / settings.c} if renamed else {"C": settings.c}
            return LogisticRegression(max_iter=300, **common)
        case kinds.NeighboursSettings():
            return KNeighborsClassifier(min(settings.neighbours, problem.n_rows))
        case kinds.DecisionTreeSettings():
            common |= {
                "max_depth": settings.max_depth or None,
                "min_samples_leaf": settings.min_leaf,
            }
            if isinstance(settings, kinds.ForestSettings):
                return RandomForestClassifier(settings.trees, **common)
            return DecisionTreeClassifier(**common)
        case kinds.BoostingSettings():
            # Early stopping would split off rows by class, which fails on a class of one row.
            rate, trees = settings.learning_rate, settings.trees
            return HistGradientBoostingClassifier(
                learning_rate=rate,
                max_iter=trees,
                l2_regularization=1,
                early_stopping=False,
                **common,
            )
    raise TypeError(settings)


def _train(problem: Problem, settings: Settings, seed: int) -> Predictor:
    classes, counts = np.unique(problem.targets, return_counts=True)
    if len(classes) == 1:
        return lambda inputs: np.full(inputs.shape[1], classes[0])
    estimator = _estimator(settings, problem, seed)
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        estimator.fit(problem.inputs.T, problem.targets)
    # Neighbours cannot be weighed by class when fitting, so their votes are.
    weighs_votes = isinstance(estimator, KNeighborsClassifier) and problem.balanced

    def predict(inputs: np.ndarray) -> np.ndarray:
        rows = inputs.T.clip(-LARGEST, LARGEST)
        if weighs_votes:
            return classes[(estimator.predict_proba(rows) / counts).argmax(axis=1)]
        return estimator.predict(rows)

    return predict


def fit(problem: Problem, settings: Settings, seed: int, watch: Watch) -> Fit:
    predict = _train(problem, settings, seed)
    achieved = problem.score_of(predict(problem.inputs))
    candidate = Candidate(predict, np.ones(len(problem.inputs), np.bool_))
    trace = Trace(np.zeros(1, int), np.array([achieved]), np.zeros(1, int))
    return Fit([candidate], trace, float(achieved), 0, 0, False)


def load() -> None:
    """Importing this module was all the preparation."""
