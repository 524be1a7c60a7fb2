"""How long users wait for a formula, and what it makes of a hidden product and of pure noise."""

import os
import tempfile
from argparse import Namespace
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from cgp_hpc import FormulaClassifier, FormulaRegressor

from . import command, seconds

COLUMNS, NULL_FITS = 20, 25


def _table(n_rows: int) -> tuple[pd.DataFrame, np.ndarray]:
    rng = np.random.default_rng(0)
    x = rng.normal(size=(COLUMNS, n_rows))
    y = x[0] * x[1] + np.sin(2 * x[2]) + abs(x[3] - x[4]) + x[5:10].sum(axis=0) / 2
    return pd.DataFrame(x.T.round(4)).add_prefix("x"), y + rng.normal(size=n_rows) / 2


def _sign_of_a_product(seed: int) -> float:
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(21_000, COLUMNS))
    y = (X[:, 3] * X[:, 11] > 0) ^ (rng.random(len(X)) < 0.1)
    return FormulaClassifier(random_state=seed).fit(X[:1000], y[:1000]).score(X[1000:], y[1000:])


def _stays_linear(seed: int, has_classes: bool) -> bool:
    rng = np.random.default_rng(seed)
    X, y = rng.normal(size=(1000, COLUMNS)), rng.normal(size=1000)
    estimator = (FormulaClassifier if has_classes else FormulaRegressor)(random_state=seed)
    terms = estimator.fit(X, y > 0 if has_classes else y).formula_.split("\n\n")[0]
    return (
        "(" not in terms
        and "**" not in terms
        and all(one.count("x") < 2 for one in terms.split("\n"))
    )


def measure(options: Namespace) -> pd.DataFrame:
    found = {"sign of a product, least accuracy of 10": min(map(_sign_of_a_product, range(10)))}
    for kind, has_classes in (("classes", True), ("numbers", False)):
        linear = [_stays_linear(seed, has_classes) for seed in range(NULL_FITS)]
        found[f"noise, {kind}: fits of {NULL_FITS} with no evolved term"] = sum(linear)
    for n_rows in (100_000, 1000):
        X, y = _table(n_rows)
        classifier, regressor = FormulaClassifier(random_state=0), FormulaRegressor(random_state=0)
        found[f"{n_rows:,} rows: classifier, s"] = seconds(partial(classifier.fit, X, y > 1))
        found[f"{n_rows:,} rows: regressor, s"] = seconds(partial(regressor.fit, X, y))
        found[f"{n_rows:,} rows: predict, s"] = seconds(partial(regressor.predict, X), 3)
        with tempfile.TemporaryDirectory() as scratch:
            X.assign(y=y).to_csv(path := Path(scratch, "table.csv"), index=False)
            fit = partial(command, "fit", path, "--target", "y")
            found[f"{n_rows:,} rows: the fit command, s"] = seconds(fit())
            if n_rows == 1000:
                fresh = os.environ | {"NUMBA_CACHE_DIR": scratch, "TMPDIR": scratch}
                found["the same on first use, s"] = seconds(fit(env=fresh))
    return pd.DataFrame({"": found})
