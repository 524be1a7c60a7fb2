"""Tournaments, and the Pareto front of high score and small size."""

import numpy as np

TOURNAMENT, COMPARISON_SET = 7, 81


def scalar_winners(scores: np.ndarray, count: int, rng: np.random.Generator) -> np.ndarray:
    entrants = rng.integers(len(scores), size=(count, TOURNAMENT))
    return entrants[np.arange(count), scores[entrants].argmax(axis=1)]


def _covers(ranks: np.ndarray, these: np.ndarray, those: np.ndarray) -> np.ndarray:
    """[tournament, one of those, one of these]: whether the last dominates or equals."""
    score, size = ranks
    as_good = score[these][:, None] >= score[those][..., None]
    return as_good & (size[these][:, None] <= size[those][..., None])


def pareto_winners(
    scores: np.ndarray, sizes: np.ndarray, count: int, rng: np.random.Generator
) -> np.ndarray:
    """Of the entrants that no other dominates, the one that the fewest of a sample cover.

    Counting equals is what shares fitness: a crowded point of the front wins less often.
    """
    ranks = np.array([np.unique(one, return_inverse=True)[1] for one in (scores, sizes)], np.int32)
    entrants = rng.integers(len(scores), size=(count, TOURNAMENT))
    sample = rng.integers(len(scores), size=(count, COMPARISON_SET))
    covered = _covers(ranks, entrants, entrants)
    dominated = (covered & ~covered.transpose(0, 2, 1)).any(axis=2)
    crowding = _covers(ranks, sample, entrants).sum(axis=2)
    return entrants[
        np.arange(count), np.where(dominated, COMPARISON_SET + 1, crowding).argmin(axis=1)
    ]


def front(scores: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    """The members that nothing dominates, smallest first, and the first of any equals."""
    order = np.lexsort((-scores, sizes))
    best_before = np.maximum.accumulate(np.append(-np.inf, scores[order][:-1]))
    return order[scores[order] > best_before]
