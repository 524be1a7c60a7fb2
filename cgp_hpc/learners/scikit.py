"""scikit-learn's estimators as learners, for comparison. Their models are not stored."""

import warnings
from typing import Any

import numpy as np
from sklearn import clone, ensemble, linear_model, neighbors, tree
from sklearn.exceptions import ConvergenceWarning

from ..tasks.task import Problem
from . import Candidate, Fit, Predictor, Trace, Watch
from .settings import Settings
from .settings import scikit as kinds

LARGEST = 1e18  # scikit-learn refuses infinity, and squares distances in float32


def _estimator(settings: Settings, problem: Problem, seed: int) -> Any:
    """Each is told to weigh classes as the score does, as CGP is."""
    role = "Classifier" if problem.metric.units is None else "Regressor"
    common: dict[str, Any] = {"random_state": seed % 2**32}
    common |= {"class_weight": "balanced"} if problem.balanced else {}
    match settings:
        case kinds.PlugInSettings():
            estimator = clone(type(settings).make(**dict(settings.own)))
            unset = (key for key, value in estimator.get_params().items() if value is None)
            told = {key: common.get(key.rpartition("__")[2]) for key in unset}
            return estimator.set_params(
                **{key: one for key, one in told.items() if one is not None}
            )
        case kinds.LogisticSettings():
            renamed = "alpha" in linear_model.LogisticRegression().get_params()  # from 1.10
            common |= {"alpha": 1 / settings.c} if renamed else {"C": settings.c}
            return linear_model.LogisticRegression(max_iter=300, **common)
        case kinds.RidgeSettings():
            return linear_model.Ridge(settings.alpha, **common)
        case kinds.NeighboursSettings():
            return getattr(neighbors, f"KNeighbors{role}")(min(settings.neighbours, problem.n_rows))
        case kinds.DecisionTreeSettings():
            common |= {
                "max_depth": settings.max_depth or None,
                "min_samples_leaf": settings.min_leaf,
            }
            if isinstance(settings, kinds.ForestSettings):
                return getattr(ensemble, f"RandomForest{role}")(settings.trees, **common)
            return getattr(tree, f"DecisionTree{role}")(**common)
        case kinds.BoostingSettings():
            # Early stopping would split off rows by class, which fails on a class of one row.
            return getattr(ensemble, f"HistGradientBoosting{role}")(
                learning_rate=settings.learning_rate,
                max_iter=settings.trees,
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
        estimator.fit(problem.inputs.T.clip(-LARGEST, LARGEST), problem.targets)
    # Neighbours cannot be weighed by class when fitting, so their votes are.
    weighs_votes = isinstance(settings, kinds.NeighboursSettings) and problem.balanced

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
