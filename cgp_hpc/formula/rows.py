"""The training rows of a formula, and its loss on them: deviance, or squared error."""

from typing import NamedTuple, Self

import numpy as np

from ..compiler.lanes import WIDTH
from ..data import leaks
from ..objectives.objective import in_blocks
from ..programs.algebra import exp, log, products

# Smaller odds change nothing, and products of them would be denormal, which is slow.
LEAST_LOG_ODDS = -25


def distinct_rows(
    values: np.ndarray, targets: np.ndarray, weights: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """One of each row that has weight, in an order of their own, and the weight of all its copies.

    So neither the order of the rows matters, nor whether a row is repeated or weighed.
    """
    rows = np.flatnonzero(weights)
    whole = np.ascontiguousarray(np.vstack([values, targets]).T[rows])
    keys = whole.view(f"V{whole.strides[0]}").ravel()
    _, first, copy_of = np.unique(keys, return_index=True, return_inverse=True)
    return rows[first], np.bincount(copy_of, weights[rows])


def distinct_inputs(standardised: np.ndarray) -> np.ndarray:
    """The first of each set that differ only in units or sign. Copies would share a weight."""
    # Such inputs have the same sums, up to sign, under any weights. Two irregular ones settle it.
    waves = np.random.default_rng(0).random((2, standardised.shape[1]), np.float32) - 0.5
    sums = products(in_blocks(standardised, 0), in_blocks(waves, 0)) / np.sqrt(waves.shape[1])
    order = np.argsort(abs(sums[:, 0]), kind="stable")
    sums = (sums * np.sign(sums[:, :1]))[order]
    starts = np.flatnonzero(np.append(True, abs(np.diff(sums, axis=0)).max(axis=1) > 1e-6))
    return np.sort(np.minimum.reduceat(order, starts))


def count_cases(values: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """How many independent cases each distinct row stands for.

    Copies are no new evidence, except in a table of so few values that cases must coincide.
    """
    if (weights % 1 == 0).all() and (weights > 1).any():
        copies = leaks.find_copies(
            twice := np.hstack([values, values[:, weights > 1]], dtype=float)
        )
        if copies is not None and leaks.repeat_naturally(twice, copies):
            return weights
    return np.ones(len(weights))


def draw(masses: np.ndarray, count: int, rng: np.random.Generator) -> np.ndarray:
    """Indices in proportion to these, at even steps."""
    reached = masses.cumsum(dtype=float)
    return reached.searchsorted((np.arange(count) + rng.uniform(0.01, 0.99)) * reached[-1] / count)


def _whole_blocks(values: np.ndarray) -> np.ndarray:
    """The last row is repeated, so that no lane is out of range."""
    lanes = np.arange(values.shape[-1] + -values.shape[-1] % WIDTH)
    return values.take(lanes, axis=-1, mode="clip").astype(np.float32)


class Losses(NamedTuple):
    by_lane: np.ndarray  # weighted
    errors: np.ndarray  # [output, lane]: what is wanted less what is expected
    chances: np.ndarray | None  # [output, lane], for classes

    @property
    def variances(self) -> np.ndarray:
        """[output, lane], up to the noise."""
        return (
            np.ones_like(self.errors) if self.chances is None else self.chances * (1 - self.chances)
        )


class Rows(NamedTuple):
    """The first four are float32, by lane. Weights add up to the number of cases."""

    inputs: np.ndarray
    wanted: np.ndarray  # [output, lane]: the number, or 1 for the row's class
    weights: np.ndarray
    cases: np.ndarray  # at least 1
    has_classes: bool
    limits: np.ndarray  # [input, lowest and highest]
    zeros: np.ndarray  # by input: what its column's 0 has become
    groups: np.ndarray | None  # by row, numbered from 0; None if no two rows share one

    @classmethod
    def of(
        cls,
        inputs: np.ndarray,
        wanted: np.ndarray,
        weights: np.ndarray,
        cases: np.ndarray,
        has_classes: bool,
        zeros: np.ndarray,
        groups: np.ndarray | None = None,
    ) -> Self:
        if groups is not None:
            names, groups = np.unique(groups, return_inverse=True)
            groups = groups if len(names) < len(groups) else None
        weights = in_blocks((weights * (cases.sum() / weights.sum())).astype(np.float32), 0)
        inputs = _whole_blocks(inputs)
        limits = np.column_stack([inputs.min(axis=1), inputs.max(axis=1)]).astype(float)
        wanted, cases = _whole_blocks(wanted), _whole_blocks(cases)
        return cls(inputs, wanted, weights, cases, has_classes, limits, zeros, groups)

    @property
    def n_cases(self) -> float:
        return float(self.weights.sum(dtype=float))

    def sample(self, count: int, rng: np.random.Generator) -> Self:
        """Heavy rows are the likelier to be taken, and then weigh no more than others."""
        if len(self.weights) <= count:
            return self
        rows, weights = np.unique(draw(self.weights, count, rng), return_counts=True)
        cases = np.minimum(self.cases[rows], weights)
        inputs, wanted = self.inputs[:, rows], self.wanted[:, rows]
        groups = None if self.groups is None else self.groups[rows]
        some = self.of(inputs, wanted, weights, cases, self.has_classes, self.zeros, groups)
        return some._replace(limits=self.limits)

    def score(self, outputs: np.ndarray) -> float:
        """Weighted: accuracy, or R^2."""
        if self.has_classes:
            hits = (outputs[0] > 0) == self.wanted[0]
            hits = hits if len(outputs) == 1 else outputs.argmax(0) == self.wanted.argmax(0)
            return float(np.average(hits, weights=self.weights))
        mean = np.average(self.wanted[0], weights=self.weights)
        left, whole = (float(self.losses(one).by_lane.sum()) for one in (outputs, mean))
        return 1 - left / whole if whole else 1.0

    def losses(self, outputs: np.ndarray) -> Losses:
        if not self.has_classes:
            errors = self.wanted - outputs
            return Losses(self.weights * errors[0] * errors[0], errors, None)
        # A lone output is the second class's, against 0 for the first.
        top = outputs.max(axis=0) if len(outputs) > 1 else np.maximum(outputs[0], 0)
        odds = exp(np.maximum(outputs - top, LEAST_LOG_ODDS))
        total = (
            odds.sum(axis=0)
            if len(outputs) > 1
            else odds[0] + exp(np.maximum(-top, LEAST_LOG_ODDS))
        )
        surprise = log(total) + (top - (outputs * self.wanted).sum(axis=0))
        chances = odds / total
        return Losses(2 * self.weights * surprise, self.wanted - chances, chances)
