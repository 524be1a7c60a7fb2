"""The seam between studies and what they learn. A task's module registers all that it adds."""

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, ClassVar, NamedTuple, Protocol

import numpy as np

from ..data.dataset import Dataset
from ..registry import METRICS

# A score from the hits, rows and predictions of each class, which are [..., class].
Pool = Callable[[np.ndarray, np.ndarray, np.ndarray], np.ndarray]


class Problem(NamedTuple):
    """Rows as a learner sees them."""

    inputs: np.ndarray  # float32 [input, row]
    targets: np.ndarray  # by row: what the decoder should give
    n_outputs: int
    score: str = "balanced_accuracy"
    spread: tuple[float, float] = 0, 1  # the mean and scale that were taken out of the targets
    zeros: np.ndarray | float = 0  # by input: what standardising has made of 0
    groups: np.ndarray | None = None  # by row, if some are not independent

    @property
    def metric(self) -> "Metric":
        return METRICS[self.score]

    @property
    def balanced(self) -> bool:
        return self.metric.balanced

    @property
    def n_rows(self) -> int:
        return len(self.targets)

    def objective(self) -> Any:
        """A new one, since it holds a search's order of rows."""
        assert self.metric.objective
        return self.metric.objective(self)

    def score_of(self, predicted: np.ndarray) -> np.ndarray:
        """It works along the last axis, which is the rows, so it serves a population too."""
        if self.metric.stands_in and self.spread != (0, 1):  # it may need the user's own units
            mean, scale = self.spread
            return self.metric.score(predicted * scale + mean, self.targets * scale + mean)
        return self.metric.score(predicted, self.targets)


class Metric(NamedTuple):
    """A score. Higher is better."""

    title: str
    task: str
    score: Callable[[np.ndarray, np.ndarray], np.ndarray]  # from predictions and targets
    chance: Callable[[np.ndarray], float]  # from targets: the best that ignores the inputs
    hits: Callable[[np.ndarray], int] = len  # from targets: what a perfect score is worth
    objective: Callable[[Problem], Any] | None = None  # compiled, for CGP to train on
    decoder: str = ""  # if it needs another than the learner's own
    balanced: bool = False  # whether every class weighs the same, rather than every row
    is_error: bool = False  # whether it is an error, negated
    units: int | None = None  # of a numeric target: the power of its units that the score has
    stands_in: bool = False  # whether `objective` is another score's, for want of its own
    pool: Pool | None = None  # if test rows that lack a class would distort it


class Decoder(NamedTuple):
    """From a program's outputs [output, ..., row] to predictions [..., row].

    Scoring and `predict` call these functions, and the Python export is given their source. So
    each may use only `np`, and its docstring says what a row gets.
    """

    label: Callable[[np.ndarray], np.ndarray]  # an index into a model's classes, if it has any
    n_labels: Callable[[int], int] = lambda _: 0  # its classes, from the number of outputs
    rank: Callable[[np.ndarray], np.ndarray] | None = None  # if rows are scored by their order
    chances: Callable[[np.ndarray], np.ndarray] | None = None  # [class, row], if it has any

    def predict(self, outputs: np.ndarray) -> np.ndarray:
        return (self.rank or self.label)(outputs)

    @property
    def meaning(self) -> str:
        return " ".join((self.label.__doc__ or "").split())


class Builder(Protocol):
    """Makes a program's nodes and returns their positions. The inputs come first."""

    def constant(self, value: float) -> int: ...
    def call(self, name: str, *arguments: int) -> int: ...


class Task:
    splits_rows: ClassVar[bool] = True  # otherwise each run is just another search
    ranks_by: ClassVar[str] = "score"  # or "cost", where runs are expected to solve
    # "attributes" may be added to and filtered, and "coordinates" may not. Nor may "bits", which
    # are not even fitted.
    inputs: ClassVar[str] = "attributes"
    suffixes: ClassVar[tuple[str, ...]] = ()  # of the files that `read` takes; others are tables
    # By a value of `start`: a program that fits a problem exactly.
    seeds: ClassVar[Mapping[str, Callable[[Builder, Problem], int]]] = {}

    def __init__(self, scored_as: str) -> None:
        self.scored_as = scored_as  # the `task` of its metrics

    def defaults(self, learner: str) -> dict[str, Any]:
        """In place of a learner's own. Settings that the learner lacks are passed over."""
        return {}

    def unsuitable(self, settings: dict[str, Any]) -> str | None:
        """What is wrong with these settings, to follow "its task is NAME,"."""
        return None

    def unlearnable(self, dataset: Dataset) -> str | None:
        """Likewise, what is wrong with the data whatever the settings."""
        return None

    def read(self, path: Path) -> Dataset:
        raise NotImplementedError

    def read_target(self, *column: Any) -> tuple[np.ndarray, tuple[str, ...]]:
        """From a table: numbers, unless a task says otherwise. It is a `TargetReader`."""
        from ..data.reading.targets import read_numbers

        return read_numbers(*column)

    def strata(self, dataset: Dataset) -> np.ndarray:
        """By row: what folds should share evenly. For numbers, it is their tenth by size."""
        cuts = np.quantile(dataset.labels, np.arange(1, 10) / 10)
        return np.unique(cuts.searchsorted(dataset.labels), return_inverse=True)[1]

    def summary(self, dataset: Dataset) -> str:
        raise NotImplementedError

    def n_outputs(self, dataset: Dataset) -> int:
        return 1

    def output_names(self, dataset: Dataset) -> list[str]:
        """For a decoder that gives values, and not classes."""
        return [dataset.target]

    def difficulty(self, dataset: Dataset) -> float:
        """The share of rows that the best constant answer gets wrong."""
        return 1.0

    def labels(self, dataset: Dataset) -> tuple[str, ...]:
        """What a model prints for each of the decoder's indices."""
        return dataset.classes


class NamedProblem(NamedTuple):
    """A data set that needs no file."""

    task: str
    load: Callable[..., Dataset]  # it takes a seed if its data set `is_drawn`
