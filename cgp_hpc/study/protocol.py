"""The two ways to run the study. docs/method.md compares them."""

from typing import NamedTuple

import numpy as np

from ..data.dataset import Dataset
from ..registry import TASKS


class Protocol(NamedTuple):
    paired_folds: bool  # stratified, and the same for everything that is compared
    scales_on_all_rows: bool
    last_class_has_no_output: bool
    balances_two_classes: bool
    picks_on_test_rows: bool
    pools_folds: bool  # whether a repeat is scored and ranked as a whole
    tuning_rows: str  # unless the study says otherwise

    def score(self, dataset: Dataset, asked_for: str) -> str:
        is_unbalanced = len(dataset.classes) == 2 and not self.balances_two_classes
        return "accuracy" if is_unbalanced and asked_for == "balanced_accuracy" else asked_for

    def outputs(self, dataset: Dataset) -> tuple[int, np.ndarray]:
        """The number of outputs, and for each class the prediction that stands for it."""
        task = TASKS[dataset.task]
        targets = np.arange(len(task.labels(dataset)))
        if len(dataset.classes) <= 2 or not self.last_class_has_no_output:
            return task.n_outputs(dataset), targets
        if dataset.numbered_classes:
            targets = np.array([int(label) for label in dataset.classes])
        return int(targets.max()), targets


PROTOCOLS = {
    "corrected": Protocol(
        paired_folds=True,
        scales_on_all_rows=False,
        last_class_has_no_output=False,
        balances_two_classes=True,
        picks_on_test_rows=False,
        pools_folds=True,
        tuning_rows="apart",
    ),
    "published": Protocol(
        paired_folds=False,
        scales_on_all_rows=True,
        last_class_has_no_output=True,
        balances_two_classes=False,
        picks_on_test_rows=True,
        pools_folds=False,
        tuning_rows="shared",
    ),
}
