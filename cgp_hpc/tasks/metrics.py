"""From a program's outputs to predictions, and from predictions to a score.

Rules and scores work along the last axis, which is the rows, so they serve a population too.
"""

from collections.abc import Callable

import numpy as np

from .problem import Problem

WHITE = 255


def _largest(outputs: np.ndarray) -> np.ndarray:
    """The last of equals wins, and NaN is lowest. A lone output gives 1 where it is above zero."""
    if len(outputs) == 1:
        return outputs[0] > 0
    return len(outputs) - 1 - np.fmax(outputs[::-1], -np.inf).argmax(axis=0)


# From outputs [output, ..., row] to predictions [..., row].
RULES: dict[str, Callable[[np.ndarray], np.ndarray]] = {
    "largest": _largest,
    "half": lambda outputs: outputs[0] >= 0.5,
    "rank": lambda outputs: np.fmax(outputs[0], -np.inf),
    "grey_level": lambda outputs: np.fmin(np.fmax(outputs[0], 0), WHITE).round(),
}


def _balanced_accuracy(predicted: np.ndarray, targets: np.ndarray) -> np.ndarray:
    counts = np.bincount(targets)
    counts = counts[counts > 0]
    correct = (predicted == targets)[..., np.argsort(targets, kind="stable")]
    hits = np.add.reduceat(correct, np.cumsum(counts) - counts, axis=-1, dtype=int)
    return (hits / counts).mean(axis=-1)


def _top_fifth(ranks: np.ndarray, targets: np.ndarray) -> np.ndarray:
    """The share of the positives that is in the top fifth of the rows. A tie shares its places."""
    places, positive = max(1, len(targets) // 5), targets == 1
    cut = np.sort(ranks, axis=-1)[..., -places, None]
    above, level = ranks > cut, ranks == cut
    share = (places - above.sum(axis=-1)) / level.sum(axis=-1)
    found = above[..., positive].sum(axis=-1) + share * level[..., positive].sum(axis=-1)
    return found / max(1, positive.sum())


def _pixels(levels: np.ndarray, targets: np.ndarray) -> np.ndarray:
    return 1 - abs(levels - targets.astype(np.float32)).mean(axis=-1, dtype=float) / WHITE


SCORES: dict[str, Callable[[np.ndarray, np.ndarray], np.ndarray]] = {
    "balanced_accuracy": _balanced_accuracy,
    "accuracy": lambda predicted, targets: (predicted == targets).mean(axis=-1),
    "top_fifth": _top_fifth,
    "pixels": _pixels,
}


def score(predicted: np.ndarray, problem: Problem) -> np.ndarray:
    return SCORES[problem.score](predicted, problem.targets)


def count_hits(problem: Problem) -> int:
    """What a perfect score is worth: the rows, or for `top_fifth` the positive ones."""
    return max(1, int(problem.targets.sum())) if problem.score == "top_fifth" else problem.n_rows
