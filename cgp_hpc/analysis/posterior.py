"""Sample a ranking's posterior with either backend, and summarise it."""

import contextlib
import importlib.util
import io
from typing import NamedTuple

import numpy as np

from ..errors import InputError
from ..store.format import POSTERIOR, SELECTION, Batch
from .plackett_luce import DRAWS, sample_weights


def require_backend(backend: str) -> None:
    if backend == "cmpbayes" and not importlib.util.find_spec("cmpbayes"):
        raise InputError(
            "ranking.backend: cmpbayes is not installed, and is not on PyPI. It needs a C++ "
            "compiler and:\n  pip install 'setuptools<81' 'arviz<1' "
            "git+https://github.com/dpaetzel/cmpbayes\n"
            "The default backend, gibbs, samples the same model."
        )


def _cmpbayes_weights(scores: np.ndarray, seed: int) -> np.ndarray:
    import cmpbayes

    # cmpbayes breaks ties by column order, so it is given ranks with the ties shuffled.
    shuffle = np.random.default_rng(seed).random(scores.shape)
    ranks = np.lexsort((shuffle, scores), axis=1).argsort(axis=1)
    with contextlib.redirect_stdout(io.StringIO()), contextlib.redirect_stderr(io.StringIO()):
        model = cmpbayes.Calvo(ranks, algorithm_labels=list(range(scores.shape[1])))
        model.fit(random_seed=seed % (2**31 - 1))
    return np.asarray(model.infdata_.posterior["weights"])


def _diagnose(draws: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Effective sample size, from Geyer's initial positive sequence, and split R-hat."""
    length = draws.shape[1] // 2
    halves = np.concatenate([draws[:, :length], draws[:, length : 2 * length]])
    within = halves.var(axis=1, ddof=1).mean(axis=0)
    pooled = within * (length - 1) / length + halves.mean(axis=1).var(axis=0, ddof=1)
    spectrum = np.fft.rfft(halves - halves.mean(axis=1, keepdims=True), 2 * length, axis=1)
    covariance = np.fft.irfft(abs(spectrum) ** 2, axis=1)[:, :length].mean(axis=0) / (length - 1)
    correlation = 1 - (within - covariance) / pooled
    pairs = correlation[0:-1:2] + correlation[1::2]
    correlation_time = 2 * (pairs * np.cumprod(pairs > 0, axis=0)).sum(axis=0) - 1
    return len(halves) * length / correlation_time, np.sqrt(pooled / within)


def _gibbs_weights(scores: np.ndarray, seed: int, prior: float) -> np.ndarray:
    draws = sample_weights(scores, seed, prior)
    if _diagnose(draws)[1].max() > 1.02:  # many ties for the lead make the chains slow
        return sample_weights(scores, seed, prior, 10 * DRAWS)
    return draws


def summarise(
    scores: np.ndarray, seed: int, backend: str = "gibbs", prior: float = 1.0
) -> np.ndarray:
    """One POSTERIOR row for each column of scores. The interval is the central 90 %."""
    gibbs = backend == "gibbs"
    draws = _gibbs_weights(scores, seed, prior) if gibbs else _cmpbayes_weights(scores, seed)
    weights = draws.reshape(-1, scores.shape[1])
    summary = np.empty(scores.shape[1], POSTERIOR)
    summary["weight"] = weights.mean(axis=0)
    summary["weight_low"], summary["weight_high"] = np.quantile(weights, [0.05, 0.95], axis=0)
    summary["p_top"] = np.bincount(weights.argmax(axis=1), minlength=len(summary)) / len(weights)
    summary["ess"], summary["rhat"] = _diagnose(draws)
    summary["backend"] = backend
    return summary


def as_rows(summary: np.ndarray, dtype: np.dtype, **columns: object) -> np.ndarray:
    rows = np.zeros(len(summary), dtype)
    rows[[name for name, _ in POSTERIOR]] = summary
    for name, values in columns.items():
        rows[name] = values
    return rows


class Contest(NamedTuple):
    """The choice of a condition's settings from its complete tuning runs.

    A race's dropped candidates have NaN on its later instances. They are weighed, but cannot win.
    """

    name: str
    seed: int
    configs: list[int]
    scores: np.ndarray
    backend: str

    def decide(self) -> Batch:
        summary = summarise(self.scores, self.seed, self.backend)
        weights = np.where(np.isnan(self.scores[-1]), 0, summary["weight"])
        selected = np.arange(len(summary)) == weights.argmax()
        columns = {"contest": self.name, "config": self.configs, "selected": selected}
        return {"selections": as_rows(summary, SELECTION, **columns)}
