"""Rank the columns of any table of scores."""

import numpy as np
import pandas as pd

from ..errors import InputError, suggest
from ..study.backends import BACKENDS
from .posterior import require_backend, summarise


def rank(
    scores: pd.DataFrame, *, seed: int = 0, prior: float = 1.0, backend: str = "gibbs"
) -> pd.DataFrame:
    """Plackett-Luce weights. Rows are instances, columns are candidates, and higher is better.

    `weight` is the posterior mean, and `p_top` the probability that a weight is the largest.
    `prior` is the Dirichlet's concentration; 1 is flat.
    """
    scores = pd.DataFrame(scores)
    values = scores.to_numpy(float, na_value=np.nan)
    if len(scores) < 1 or len(scores.columns) < 2:
        raise InputError("a ranking needs at least one instance and two candidates")
    for row, column in np.argwhere(np.isnan(values))[:1]:
        raise InputError(
            f"candidate {scores.columns[column]} has no score in row {scores.index[row]}"
        )
    if backend not in BACKENDS:
        raise InputError(f"unknown backend '{backend}'; {suggest(backend, BACKENDS)}")
    if not 0 < prior < np.inf or (backend == "cmpbayes" and prior != 1):
        raise InputError("prior must be positive, and 1 with cmpbayes")
    require_backend(backend)
    summary = summarise(values, seed, backend, prior)
    return pd.DataFrame(summary, index=scores.columns).drop(columns="backend")
