"""Redundant attributes. A new kind is one entry in KINDS."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from .dataset import Dataset
from .inputs import INPUT, NONE, standardise

BASELINE = "none"


class Kind(NamedTuple):
    copies: bool  # whether it starts from an original input, or from zeros
    disturb: Callable[[np.ndarray, np.random.Generator], np.ndarray]


KINDS = {
    "duplicate": Kind(True, lambda copy, rng: copy),
    "noisy_duplicate": Kind(True, lambda copy, rng: copy * rng.uniform(0.9, 1.1, len(copy))),
    "noise": Kind(False, lambda zeros, rng: rng.standard_normal(len(zeros))),
}


def count_added(attributes: int, percent: int) -> int:
    return -(-attributes * percent // 100)


def add_inputs(originals: np.ndarray, kind: str, percent: int, seed: int) -> np.ndarray:
    """The fitted inputs, with the added ones at random positions among them."""
    count = count_added(len(originals), percent)
    if not count:
        return originals
    rng = np.random.default_rng([seed, 0])
    inputs = np.empty(len(originals) + count, INPUT)
    added = rng.permutation(len(inputs)) < count
    inputs[~added] = originals
    if KINDS[kind].copies:
        inputs[added] = originals[rng.integers(len(originals), size=count)]
    else:
        inputs[added] = NONE, NONE, True, 0.0, 0.0, 1.0
    inputs["added"] = added
    return inputs


def input_values(dataset: Dataset, inputs: np.ndarray, kind: str, seed: int) -> np.ndarray:
    """float32 [input, row], for every row of the table."""
    rng = np.random.default_rng([seed, 1])
    values = np.empty((len(inputs), len(dataset.labels)), np.float32)
    for column, fitted in zip(values, inputs, strict=True):
        if fitted["source"] == NONE:
            exact = np.zeros(len(column))
        else:
            exact = standardise(dataset.values[fitted["source"]], fitted)
        with np.errstate(over="ignore"):  # a test row far outside the training range is infinite
            column[:] = KINDS[kind].disturb(exact, rng) if fitted["added"] else exact
    return values
