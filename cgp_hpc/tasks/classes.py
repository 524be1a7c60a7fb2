"""Classification. A row's target is an index into the data set's classes."""

from functools import partial
from typing import Any

import numpy as np

from ..data import builtin
from ..data.dataset import Dataset
from ..registry import DECODERS, METRICS, PROBLEMS, TASKS
from .task import Decoder, Metric, NamedProblem, Problem, Task

NAME = "classification"


class Classification(Task):
    def read_target(self, *column: Any) -> tuple[np.ndarray, tuple[str, ...]]:
        from ..data.reading.targets import read_classes

        return read_classes(*column)

    def strata(self, dataset: Dataset) -> np.ndarray:
        return dataset.labels

    def summary(self, dataset: Dataset) -> str:
        attributes, classes = len(dataset.columns), len(dataset.classes)
        return f"{len(dataset.labels):,} rows, {attributes:,} attributes, {classes} classes"

    def n_outputs(self, dataset: Dataset) -> int:
        return 1 if len(dataset.classes) == 2 else len(dataset.classes)

    def difficulty(self, dataset: Dataset) -> float:
        return 1 - float(np.bincount(dataset.labels).max() / len(dataset.labels))


def largest(y: np.ndarray) -> np.ndarray:
    """The class whose output is largest: the last of equals, with NaN lowest.
    A lone output gives the second class where it is above 0."""
    if len(y) == 1:
        return y[0] > 0
    return len(y) - 1 - np.fmax(y[::-1], -np.inf).argmax(axis=0)


def softmax(y: np.ndarray) -> np.ndarray:
    """Each class's probability. A lone output is the second class's log-odds."""
    scores = (np.vstack([np.zeros_like(y), y]) if len(y) == 1 else y).astype(float)
    odds = np.exp(scores - scores.max(axis=0))
    return odds / odds.sum(axis=0)


def half(y: np.ndarray) -> np.ndarray:
    """The second class where the output is at least 0.5."""
    return y[0] >= 0.5


def count_by_class(predicted: np.ndarray, targets: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The hits and the rows of each class that is present."""
    counts = np.bincount(targets)
    counts = counts[counts > 0]
    correct = (predicted == targets)[..., np.argsort(targets, kind="stable")]
    return np.add.reduceat(correct, np.cumsum(counts) - counts, axis=-1, dtype=int), counts


def _balanced_accuracy(predicted: np.ndarray, targets: np.ndarray) -> np.ndarray:
    return np.divide(*count_by_class(predicted, targets)).mean(axis=-1)


def _mean_recall(hits: np.ndarray, rows: np.ndarray, _: np.ndarray) -> np.ndarray:
    return (hits / np.where(rows, rows, 1)).sum(axis=-1) / (rows > 0).sum(axis=-1)


def _correlation(hits: np.ndarray, rows: np.ndarray, predicted: np.ndarray) -> np.ndarray:
    """Matthews's, in Gorodkin's form for any number of classes. Where it is undefined, 0."""
    count = rows.sum(axis=-1, dtype=float)

    def beyond_chance(agreeing: np.ndarray, one: np.ndarray, other: np.ndarray) -> np.ndarray:
        return count * agreeing - (one.astype(float) * other).sum(axis=-1)

    spread = np.sqrt(beyond_chance(count, rows, rows) * beyond_chance(count, predicted, predicted))
    return beyond_chance(hits.sum(axis=-1), rows, predicted) / np.where(spread, spread, np.inf)


def _matthews(predicted: np.ndarray, targets: np.ndarray) -> np.ndarray:
    rows = np.bincount(targets, minlength=int(predicted.max()) + 1)
    chosen = np.stack([(predicted == label).sum(axis=-1) for label in range(len(rows))], axis=-1)
    return _correlation((predicted == targets).sum(axis=-1, keepdims=True), rows, chosen)


def _places(targets: np.ndarray) -> int:
    return max(1, len(targets) // 5)


def _top_fifth(ranks: np.ndarray, targets: np.ndarray) -> np.ndarray:
    """The share of the positives that is in the top fifth of the rows. A tie shares its places."""
    places, positive = _places(targets), targets == 1
    cut = np.sort(ranks, axis=-1)[..., -places, None]
    above, level = ranks > cut, ranks == cut
    share = (places - above.sum(axis=-1)) / level.sum(axis=-1)
    found = above[..., positive].sum(axis=-1) + share * level[..., positive].sum(axis=-1)
    return found / max(1, positive.sum())


def _votes(problem: Problem) -> Any:
    from ..objectives.votes import Votes  # checking a study loads no compiler

    return Votes(problem.targets, problem.n_outputs, problem.balanced)


def _counts(problem: Problem) -> Any:
    from ..objectives.matthews import Matthews

    return Matthews(problem.targets, problem.n_outputs)


TASKS.add(NAME, Classification(NAME))
DECODERS.add("largest", Decoder(largest, lambda outputs: max(2, outputs)))
DECODERS.add("log_odds", DECODERS["largest"]._replace(chances=softmax))
DECODERS.add("half", Decoder(half, lambda _: 2))
DECODERS.add("rank", Decoder(half, lambda _: 2, rank=lambda y: np.fmax(y[0], -np.inf)))
METRICS.add(
    "balanced_accuracy",
    Metric(
        "balanced accuracy",
        NAME,
        _balanced_accuracy,
        chance=lambda targets: 1 / len(np.unique(targets)),
        objective=_votes,
        balanced=True,
        pool=_mean_recall,
    ),
)
METRICS.add(
    "accuracy",
    Metric(
        "accuracy",
        NAME,
        lambda predicted, targets: (predicted == targets).mean(axis=-1),
        chance=lambda targets: np.bincount(targets).max() / len(targets),
        objective=_votes,
    ),
)
METRICS.add(
    "matthews",
    Metric(
        "Matthews correlation", NAME, _matthews, lambda _: 0, objective=_counts, pool=_correlation
    ),
)
METRICS.add(
    "top_fifth",
    Metric(
        "share of positives in the top fifth",
        NAME,
        _top_fifth,
        chance=lambda targets: _places(targets) / len(targets),
        hits=lambda targets: max(1, int(targets.sum())),
        decoder="rank",
    ),
)
for name in builtin.NAMES:
    PROBLEMS.add(name, NamedProblem(NAME, partial(builtin.load, name)))
