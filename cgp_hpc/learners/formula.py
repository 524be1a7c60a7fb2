"""A formula as a learner."""

from collections.abc import Iterator, Mapping
from functools import cache
from typing import NamedTuple

import numpy as np

from ..data.inputs import spread
from ..formula.conversion import as_program
from ..formula.expression import Formula, Sum, count_terms, scaled, substituted
from ..formula.growth import Growth
from ..formula.round import Effort
from ..formula.rows import Rows, count_cases, distinct_inputs, distinct_rows
from ..formula.tuning import Fitted, on_rows
from ..formula.units import Unit
from ..tasks.task import Problem
from . import Candidate, Fit, Trace, Watch
from .evolved import as_candidate, load_evaluator
from .settings import FormulaSettings

ENOUGH_IN_A_CLASS = 30  # cases
LEAST_WEIGHT = 1e-12  # inside a term. One that no row depends on fades, but never quite to 0


class Point(NamedTuple):
    """On the front of size against accuracy. Its figures are weighted as the training rows are."""

    formula: Formula
    terms: int  # of its longest output
    train_score: float  # accuracy, or R^2
    train_loss: float  # log loss, or squared error


def _boosts(cases: np.ndarray) -> np.ndarray:
    """By class: the factor of its weight that is withheld during growth, and added to its odds.

    A few rows that weighed as much as a large class would make every term look like luck.
    """
    enough = min(ENOUGH_IN_A_CLASS, cases[cases > 0].mean())
    return np.where(cases > 0, np.maximum(enough / np.maximum(cases, 1), 1), 1)


class Grower(Growth):
    """A growth that takes and gives what a problem's inputs and targets are measured in."""

    def __init__(
        self,
        problem: Problem,
        settings: FormulaSettings,
        seed: int,
        weights: np.ndarray | None = None,
        by_target: Mapping[int, float] | None = None,
    ) -> None:
        """Rows may have weights. So may classes, unless the problem's score balances them."""
        self.settings, has_classes = settings, problem.metric.units is None
        weights = np.ones(problem.n_rows) if weights is None else weights
        kept, weights = distinct_rows(problem.inputs, problem.targets, weights)
        inputs, targets = np.nan_to_num(problem.inputs[:, kept]), problem.targets[kept]
        cases = count_cases(inputs, weights)
        self.limits = dict(
            enumerate(zip(inputs.min(1).tolist(), inputs.max(1).tolist(), strict=True))
        )
        self._units = [Unit(*spread(values.astype(float))) for values in inputs]
        for values, (mean, scale) in zip(inputs, self._units, strict=True):
            values[:] = (values.astype(float) - mean) / scale
        self._target = Unit(0.0, 1.0) if has_classes else Unit(*spread(targets))
        self._boosts = np.ones(1)
        if has_classes:
            wanted = targets == (np.arange(problem.n_outputs) + (problem.n_outputs == 1))[:, None]
            if problem.balanced:
                self._boosts = _boosts(np.bincount(targets, cases, max(2, problem.n_outputs)))
                weights = weights / np.bincount(targets, weights)[targets] / self._boosts[targets]
            for target, factor in (by_target or {}).items():
                weights[targets == target] *= factor
        else:
            wanted = (targets[None] - self._target.mean) / self._target.scale
        effort = Effort._make(getattr(settings, name) for name in Effort._fields)
        self._read = distinct_inputs(inputs).tolist()
        means, scales = np.transpose(self._units)
        zeros = ((problem.zeros - means) / scales)[self._read]
        groups = None if problem.groups is None else problem.groups[kept]
        rows = Rows.of(inputs[self._read], wanted, weights, cases, has_classes, zeros, groups)
        super().__init__(rows, effort, np.random.default_rng(seed))

    def _input(self, place: int) -> Sum:
        return self._units[self._read[place]].of_column(self._read[place])

    def _boosted(self, fit: Fitted) -> Fitted:
        """With every class at its whole weight."""
        if (self._boosts == 1).all():
            return fit
        rows, shifts = fit.rows, np.log(self._boosts).astype(np.float32)
        if len(fit.formula) == 1:
            classes, shifts = rows.wanted[0].astype(int), np.diff(shifts)
        else:
            classes = rows.wanted.argmax(axis=0)
        weights = rows.weights * self._boosts[classes]
        rows = rows._replace(weights=(weights * rows.n_cases / weights.sum()).astype(np.float32))
        sums = zip(fit.formula, shifts.tolist(), strict=True)
        return on_rows(rows, tuple(scaled(one, 1.0, shift) for one, shift in sums))

    def point_of(self, fit: Fitted) -> Point:
        fit = self._boosted(fit)
        (mean, scale), rows = self._target, fit.rows
        sums = (substituted(one, self._input, LEAST_WEIGHT) for one in fit.formula)
        formula = tuple(scaled(one, scale, mean) for one in sums)
        loss = (0.5 if rows.has_classes else scale * scale) * fit.loss / rows.n_cases
        return Point(formula, count_terms(formula), rows.score(fit.outputs), loss)

    def points(self, *, hurried: bool = False) -> Iterator[Point]:
        """The front from `max_terms` down. One that was cut short is not fitted on further rows."""
        for fit in self.front(on_all_rows=self.finished and not hurried):
            if count_terms(fit.formula) <= (self.settings.max_terms or np.inf):
                yield self.point_of(fit)

    def candidate_of(self, formula: Formula) -> Candidate:
        return as_candidate(as_program(formula, len(self._units), self.limits), self.settings)


def fit(problem: Problem, settings: FormulaSettings, seed: int, watch: Watch) -> Fit:
    grower, scores = Grower(problem, settings, seed), {}

    def record(point: Point) -> Candidate:
        candidate = grower.candidate_of(point.formula)
        scores[grower.rounds] = float(problem.score_of(candidate.predict(problem.inputs)))
        return candidate

    record(grower.point_of(latest := grower.best))
    while not grower.finished:
        watch.check()
        grower.advance()
        if (best := grower.best) is not latest:
            record(grower.point_of(latest := best))
    answer, rounds = record(next(grower.points())), np.array(list(scores))
    spent = 1 + rounds * settings.term_evaluations  # the linear model counts as one
    trace = Trace(rounds, np.array(list(scores.values())), spent)
    return Fit([answer], trace, trace.scores[-1], grower.rounds, int(spent[-1]), False)


@cache
def load() -> None:
    load_evaluator()
    inputs = np.arange(16, dtype=np.float32).reshape(2, 8) ** 2 % 7
    settings = FormulaSettings(rounds=1, term_evaluations=1)
    fit(Problem(inputs, np.arange(8) % 2, 1), settings, 0, Watch())
