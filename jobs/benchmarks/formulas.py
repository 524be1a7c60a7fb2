"""Formulas beside the linear model, a forest, boosting and pyoperon, on a folder of tables."""

import time
import warnings
from argparse import Namespace
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from sklearn import ensemble, linear_model, metrics
from sklearn.model_selection import KFold, StratifiedKFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.class_weight import compute_sample_weight

from cgp_hpc import FormulaClassifier, FormulaRegressor

FOLDS = 3
BALANCED = {"class_weight": "balanced", "random_state": 0}


def _operon() -> Any:
    from pyoperon.sklearn import SymbolicRegressor

    budget = {"max_evaluations": 500_000, "optimizer_iterations": 1}
    return make_pipeline(StandardScaler(), SymbolicRegressor(n_threads=1, random_state=0, **budget))


LEARNERS: dict[str, dict[str, Callable[[], Any]]] = {
    "classes": {
        "formula": lambda: FormulaClassifier(random_state=0),
        "linear": lambda: make_pipeline(
            StandardScaler(), linear_model.LogisticRegression(max_iter=1000, **BALANCED)
        ),
        "forest": lambda: ensemble.RandomForestClassifier(**BALANCED),
        "boosting": lambda: ensemble.HistGradientBoostingClassifier(**BALANCED),
    },
    "numbers": {
        "formula": lambda: FormulaRegressor(random_state=0),
        "linear": lambda: make_pipeline(StandardScaler(), linear_model.Ridge()),
        "forest": lambda: ensemble.RandomForestRegressor(random_state=0),
        "boosting": lambda: ensemble.HistGradientBoostingRegressor(random_state=0),
        "pyoperon": _operon,
    },
}


def _trial(learner: Any, X: np.ndarray, y: np.ndarray, split: Any) -> dict[str, float]:
    (train, test), started = split, time.process_time()
    learner.fit(X[train], y[train])
    found = {"seconds": time.process_time() - started}
    if hasattr(learner, "front_"):
        found["terms"] = learner.front_.index.max()
    if not hasattr(learner, "classes_"):
        return found | {"score": metrics.r2_score(y[test], learner.predict(X[test]))}
    chances, weights = learner.predict_proba(X[test]), compute_sample_weight("balanced", y[test])
    return found | {
        "score": metrics.balanced_accuracy_score(y[test], learner.predict(X[test])),
        "log loss": metrics.log_loss(y[test], chances, sample_weight=weights),
    }


def _trials(path: Path, names: list[str]) -> list[dict[str, object]]:
    kind, _, name = path.name.partition(".")[0].partition("-")
    table = pd.read_csv(path)
    X, y = table.iloc[:, :-1].to_numpy(float), table.iloc[:, -1].to_numpy()
    y = np.unique(y, return_inverse=True)[1] if kind == "classes" else y.astype(float)
    folds = (StratifiedKFold if kind == "classes" else KFold)(FOLDS, shuffle=True, random_state=0)
    return [
        {"kind": kind, "table": name, "learner": learner, **_trial(make(), X, y, split)}
        for split in folds.split(X, y)
        for learner, make in LEARNERS[kind].items()
        if learner in names
    ]


def measure(options: Namespace) -> pd.DataFrame:
    paths = [path for kind in LEARNERS for path in sorted(options.tables.glob(f"{kind}-*.csv*"))]
    if not paths:
        raise SystemExit("--tables needs a folder with classes-NAME.csv or numbers-NAME.csv")
    warnings.filterwarnings("ignore", ".*far outside the training range")
    FormulaRegressor(rounds=0).fit([[0], [1]], [0, 1])  # compiling is not timed
    trials = pd.DataFrame(trial for path in paths for trial in _trials(path, options.learners))
    by_table = trials.groupby(["kind", "table", "learner"]).mean()
    overall = trials.drop(columns="table").groupby(["kind", "learner"])
    middle = {key: "median" if key in ("seconds", "terms") else "mean" for key in by_table}
    summary = overall.agg(middle).assign(table="(mean; median seconds and terms)")
    whole = pd.concat([by_table.reset_index(), summary.reset_index()])
    wide = whole.pivot(index=["kind", "table"], columns="learner")
    return wide.dropna(axis=1, how="all").map("{:.4f}".format).replace("nan", "")
