"""The Plackett-Luce posterior under a symmetric Dirichlet prior, by Gibbs sampling.

A ranking is the finishing order of a race in which each candidate's time is exponential, with its
weight as the rate (Caron and Doucet, 2012). Given the times, weights are Gamma, and normalised
Gamma variables are Dirichlet. Tied candidates finish in an unknown order, which is sampled too.
Those in or tied for last place only outlast the rest, so they get no time of their own.
A candidate may be absent from a ranking, which then says nothing of it.

Only NumPy is imported here, since workers make the selections.
"""

from typing import NamedTuple

import numpy as np

CHAINS, DRAWS = 16, 500


class Ties(NamedTuple):
    """Places that are tied with a neighbour, in flat [instance, place] order."""

    places: np.ndarray
    before: np.ndarray  # the last place before each one's tie, or -1
    after: np.ndarray  # the first place after it


def _find_ties(ranked: np.ndarray, finishes: np.ndarray) -> list[Ties]:
    """Two sets, in each of which no tie borders another, so that a set is redrawn at once."""
    n_candidates = ranked.shape[1]
    starts = np.ones(ranked.shape, np.bool_)
    starts[:, 1:] = ranked[:, 1:] != ranked[:, :-1]
    group, first = np.cumsum(starts) - 1, np.flatnonzero(starts)
    first, after = first[group], np.append(first[1:], ranked.size)[group]
    sets = []
    for parity in range(2):
        places = np.flatnonzero((after - first > 1) & finishes.ravel() & (group % 2 == parity))
        before = np.where(first[places] % n_candidates, first[places] - 1, -1)
        sets.append(Ties(places, before, after[places]))
    return [ties for ties in sets if len(ties.places)]


def _redraw(times: np.ndarray, rates: np.ndarray, ties: Ties, rng: np.random.Generator) -> None:
    """Between their neighbours' times, tied candidates are independent truncated exponentials."""
    earliest = np.where(ties.before < 0, 0, times[:, ties.before])
    latest = times[:, ties.after]
    rate = rates[:, ties.places]
    share = rng.random(rate.shape) * np.expm1(-rate * (latest - earliest))
    times[:, ties.places] = earliest - np.log1p(share) / rate


def sample_weights(
    scores: np.ndarray, seed: int, prior: float = 1.0, draws: int = DRAWS
) -> np.ndarray:
    """From scores [instance, candidate], higher better, to weights [chain, draw, candidate].

    NaN stands for absence.
    """
    rng = np.random.default_rng(seed)
    n_candidates = scores.shape[1]
    best_first = np.argsort(-scores, axis=1, kind="stable")
    ranked = np.take_along_axis(scores, best_first, axis=1)
    last, is_in = np.nanmin(scores, axis=1, keepdims=True), 1.0 - np.isnan(ranked)
    finishes, wins = ranked > last, (scores > last).sum(axis=0)
    tie_sets, is_out = _find_ties(ranked, finishes), 1 - is_in
    # [chain, instance, place]: who finished there, as an index into all the chains' weights.
    order = best_first + n_candidates * np.arange(CHAINS)[:, None, None]
    race_start = np.arange(0, order.size, n_candidates).reshape(CHAINS, -1, 1)
    weights = rng.gamma(prior + 1, size=(CHAINS, n_candidates))
    kept = np.empty((CHAINS, draws, n_candidates))
    for sweep in range(-draws // 5, draws):
        rates = weights.take(order) * is_in
        still_racing = np.cumsum(rates[..., ::-1], axis=-1)[..., ::-1] + is_out
        times = np.cumsum(rng.standard_exponential(order.shape) / still_racing, axis=-1)
        if tie_sets:
            ties = tie_sets[sweep % len(tie_sets)]
            _redraw(times.reshape(CHAINS, -1), rates.reshape(CHAINS, -1), ties, rng)
        race_end = (times * finishes).max(axis=-1, keepdims=True)
        racing = np.minimum(times, race_end) * is_in
        total_time = np.bincount(order.ravel(), racing.ravel()).reshape(weights.shape)
        if tie_sets:
            order = order.take(np.argsort(times, axis=-1, kind="stable") + race_start)
        weights = rng.standard_gamma(prior + wins, weights.shape) / (1 + total_time)
        weights += 1e-200  # under a weak prior a draw can underflow
        weights /= weights.sum(axis=1, keepdims=True)
        if sweep >= 0:
            kept[:, sweep] = weights
        # The data say nothing about the weights' sum, so it is drawn afresh from the prior.
        weights *= rng.standard_gamma(prior * n_candidates, (CHAINS, 1))
    return kept
