"""What candidates and conditions are ranked by. Higher is better."""

import numpy as np


def worst_if_nan(scores: object) -> np.ndarray:
    return np.fmax(np.array(scores), -np.inf)


def merits_by_cost(scores: np.ndarray, evaluations: np.ndarray, solved: np.ndarray) -> np.ndarray:
    """How many runs each one beats on its instance. All are [candidate, instance].

    The first to solve is best. After those that solve within the shortest budget, score decides.
    """
    budget = evaluations[~solved].min(initial=evaluations.max())
    times = np.where(solved & (evaluations <= budget), evaluations, np.inf)
    scores = np.where(np.isinf(times), worst_if_nan(scores), 0)
    beaten = [
        ((time < times) | ((time == times) & (score > scores))).sum(axis=0)
        for time, score in zip(times, scores, strict=True)
    ]
    return np.array(beaten, float)


def merits_of(runs: np.ndarray, by_cost: bool) -> np.ndarray:
    """From runs [candidate, instance]."""
    if by_cost:
        return merits_by_cost(runs["test_score"], runs["evaluations"], runs["solved"])
    return worst_if_nan(runs["test_score"])
