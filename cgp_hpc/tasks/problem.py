"""Rows as a learner sees them."""

from typing import NamedTuple

import numpy as np


class Problem(NamedTuple):
    inputs: np.ndarray  # float32 [input, row]
    targets: np.ndarray  # by row: the output that should win; with one output, 1 means above zero
    n_outputs: int
    score: str = "balanced_accuracy"

    @property
    def balanced(self) -> bool:
        """Whether every class weighs the same, rather than every row."""
        return self.score == "balanced_accuracy"

    @property
    def n_rows(self) -> int:
        return len(self.targets)
