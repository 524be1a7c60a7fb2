"""Redundant attributes."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from ..registry import KINDS
from .dataset import Dataset
from .folds import Split
from .inputs import INPUT, NONE, standardise

BASELINE = "none"
Generator = np.random.Generator


class Kind(NamedTuple):
    """An added input is a weighted sum of original inputs, which is then disturbed."""

    sources: int
    # Its arguments are the sum on every row, the training and test rows, and a generator.
    disturb: Callable[[np.ndarray, Split, Generator], np.ndarray] = lambda total, *_: total
    resembles_sources: bool = True  # whether the sum can stand in for it on new rows


def _shuffle(copy: np.ndarray, rows: Split, rng: Generator) -> np.ndarray:
    """Training and test rows are shuffled apart, so that no test value reaches training."""
    for part in rows:
        copy[part] = rng.permutation(copy[part])
    return copy


KINDS.add("duplicate", Kind(1))
KINDS.add("noisy_duplicate", Kind(1, lambda copy, _, rng: copy * rng.uniform(0.9, 1.1, len(copy))))
KINDS.add("noise", Kind(0, lambda zeros, _, rng: rng.standard_normal(len(zeros))))
KINDS.add("shuffled_copy", Kind(1, _shuffle, resembles_sources=False))
KINDS.add("mixture", Kind(3))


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
    if KINDS[kind].sources == 1:
        inputs[added] = originals[rng.integers(len(originals), size=count)]
    else:
        inputs[added] = NONE, NONE, True, 0.0, 0.0, 1.0
    inputs["added"] = added
    return inputs


def ingredients(
    inputs: np.ndarray, index: int, kind: str, seed: int
) -> list[tuple[np.void, float]]:
    """The fitted inputs that one input is the sum of, with their weights."""
    if inputs[index]["source"] != NONE:
        return [(inputs[index], 1.0)]
    rng, originals = np.random.default_rng([seed, 2, index]), inputs[~inputs["added"]]
    mixed = rng.permutation(len(originals))[: KINDS[kind].sources]
    weights = rng.standard_normal(len(mixed))
    return list(
        zip(originals[mixed], (weights / np.sqrt((weights**2).sum())).tolist(), strict=True)
    )


def input_values(
    dataset: Dataset, inputs: np.ndarray, kind: str, seed: int, rows: Split
) -> np.ndarray:
    """float32 [input, row], for the rows that are trained or tested on, in their order."""
    rng = np.random.default_rng([seed, 1])
    count = (is_used := rows.training | rows.test).sum()
    used = slice(None) if count == len(is_used) else np.flatnonzero(is_used)
    values = np.empty((len(inputs), count), np.float32)
    with np.errstate(over="ignore"):  # a test row far outside the training range is infinite
        for index, added in enumerate(inputs["added"]):
            # What a row draws must not depend on which others are used.
            total, needed = (
                np.zeros(len(is_used) if added else count),
                slice(None) if added else used,
            )
            for fitted, weight in ingredients(inputs, index, kind, seed):
                total += weight * standardise(dataset.values[fitted["source"], needed], fitted)
            values[index] = KINDS[kind].disturb(total, rows, rng)[used] if added else total
    return values
