"""Fit a formula's numbers by damped Newton steps, under a weak normal prior."""

import math
from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from ..programs.algebra import inverse, products
from .derivatives import Traced, combine, inner_numbers, inner_slopes, trace_atom, with_numbers
from .expression import Atom, Call, Formula, Sum
from .rows import Losses, Rows

# The precision of the prior on a term's weight, on a number inside a term, and on an intercept.
ON_WEIGHT, ON_INNER, ON_INTERCEPT = 1.0, 1.0, 1e-3
LEAST_DAMPING = 1e-6  # float32 sums leave the curvature about this uncertain
LEAST_NOISE = 1e-7  # as a share of the target's variance; what is left then is rounding
LEAST_UNIT = 0.1  # of the expected one, or classes that can be separated would make all terms free
MOST_AT_ONCE = 400  # numbers, since a step takes time in the cube of them


class Term(NamedTuple):
    atom: Atom
    traced: Traced
    squares: float  # the sum of those of the numbers inside it
    n_numbers: int
    precision: float  # of the prior on its weight

    @property
    def is_linear(self) -> bool:
        return isinstance(self.atom, int)


class Fitted(NamedTuple):
    """A formula, and what it gives on some rows."""

    rows: Rows
    formula: Formula
    terms: tuple[list[Term], ...]  # by output
    outputs: np.ndarray
    losses: Losses
    loss: float
    strain: float  # against the prior

    def count_numbers(self, output: int) -> int:
        return 1 + sum(1 + term.n_numbers for term in self.terms[output])

    def cost(self, scale: "Scale") -> float:
        return self.loss + scale.tension * self.strain


class Scale(NamedTuple):
    noise: float  # the variance of a numeric target about the formula; 1 for classes
    tension: float  # the prior's strength
    unit: float  # the fall in loss that a useless number brings, on average


def scale_of(fit: Fitted) -> Scale:
    rows, losses = fit.rows, fit.losses
    variances = rows.weights * (losses.variances.sum(axis=0) + 1e-6)
    whole = float(variances.sum(dtype=float))
    # Unequal weights make the loss vary more than so many cases would.
    unit = float((variances * rows.weights / rows.cases).sum(dtype=float)) / whole
    if rows.has_classes:  # and classes that lie well apart make it vary less
        pulls = losses.errors * rows.weights
        seen = float((pulls * pulls / rows.cases).sum(dtype=float)) / whole
        return Scale(1.0, 1.0, max(seen, LEAST_UNIT * unit))
    spare = max(rows.n_cases - fit.count_numbers(0), 1)
    noise = max(fit.loss / spare, LEAST_NOISE)
    unit *= rows.n_cases / spare  # numbers that were chosen, and not only fitted, hide more noise
    # The more of the target is noise, the smaller are the true weights likely to be.
    return Scale(noise, noise * (1 + 8 * noise), noise * unit)


def _term(atom: Atom, rows: Rows, precision: float = 0) -> Term:
    numbers, traced = inner_numbers(atom), trace_atom(atom, rows.inputs)
    if not precision:  # the prior is on what a term adds to the output, whatever its own scale
        shares = rows.weights / rows.n_cases
        deviations = traced.values - (traced.values * shares).sum()
        precision = ON_WEIGHT * max(float((deviations * deviations * shares).sum()), 1e-4)
    squares = math.fsum([one * one for one in numbers])
    return Term(atom, traced, squares, len(numbers), precision)


@np.errstate(all="ignore")
def _fitted(
    rows: Rows, formula: Formula, terms: Sequence[list[Term]], outputs: np.ndarray
) -> Fitted:
    strain, losses = 0.0, rows.losses(outputs)
    for one, own in zip(formula, terms, strict=True):
        strain += ON_INTERCEPT * one.constant * one.constant
        for (weight, _), term in zip(one.terms, own, strict=True):
            strain += term.precision * weight * weight + ON_INNER * term.squares
    loss = float(losses.by_lane.sum(dtype=float))
    return Fitted(rows, formula, tuple(terms), outputs, losses, loss, strain)


@np.errstate(all="ignore")
def changed(fit: Fitted, sums: Mapping[int, Sum], in_place: bool = False) -> Fitted:
    """With other sums for some outputs. Terms that they still hold are not worked out again."""
    formula, terms, outputs = list(fit.formula), list(fit.terms), fit.outputs.copy()
    for output, one in sums.items():
        known = {id(term.atom): term for term in terms[output]}
        formula[output] = one
        terms[output] = [
            known.get(id(atom))
            or _term(atom, fit.rows, in_place and fit.terms[output][place].precision)
            for place, (_, atom) in enumerate(one.terms)
        ]
        traces = [term.traced for term in terms[output]]
        outputs[output] = combine(one, traces, outputs.shape[1]).values
    return _fitted(fit.rows, tuple(formula), terms, outputs)


def on_rows(rows: Rows, formula: Formula) -> Fitted:
    nothing = (Sum(0.0),) * len(formula)
    empty = _fitted(rows, nothing, [[] for _ in formula], np.zeros_like(rows.wanted))
    return changed(empty, dict(enumerate(formula)))


def groups(fit: Fitted) -> Iterator[list[int]]:
    """The outputs, as many together as a step can afford."""
    group: list[int] = []
    for output in range(len(fit.formula)):
        if group and sum(map(fit.count_numbers, [*group, output])) > MOST_AT_ONCE:
            yield group
            group = []
        group.append(output)
    yield group


class Bowl(NamedTuple):
    """The cost near a fit, as a quadratic in the numbers that may move."""

    numbers: np.ndarray
    downhill: np.ndarray  # minus half the slope
    curvature: np.ndarray  # half of it
    precision: np.ndarray  # the prior's part in that

    def inverse(self, damping: float = LEAST_DAMPING) -> np.ndarray:
        return inverse(self.curvature + np.diag(damping * self.curvature.diagonal()))


Loose = Mapping[int, Collection[int]]  # by output that may move: the terms whose insides may too


def slopes_of(
    fit: Fitted, output: int, loose: Collection[int]
) -> tuple[list[float], list[float], list[np.ndarray]]:
    """An output's numbers that may move, their priors' precisions, and its slope in each."""
    one = fit.formula[output]
    numbers, priors, slopes = [one.constant], [ON_INTERCEPT], [np.ones_like(fit.rows.weights)]
    for place, ((weight, atom), term) in enumerate(zip(one.terms, fit.terms[output], strict=True)):
        numbers.append(weight)
        priors.append(term.precision)
        slopes.append(term.traced.values)
        if place in loose and isinstance(atom, Call) and term.n_numbers:
            inner_slopes(atom, term.traced, weight, numbers, slopes)
            priors += [ON_INNER] * term.n_numbers
    return numbers, priors, slopes


def bowl_of(fit: Fitted, loose: Loose, scale: Scale) -> Bowl:
    rows, losses = fit.rows, fit.losses
    numbers, priors, blocks, downhill, coupled = [], [], [], [], []
    for output, places in loose.items():
        own, precisions, slopes = slopes_of(fit, output, places)
        numbers += own
        priors += precisions
        design, curvatures = np.array(slopes), rows.weights
        if losses.chances is not None:
            chances = losses.chances[output]
            curvatures = curvatures * chances * (1 - chances)
            if len(loose) > 1:
                coupled.append(design * (np.sqrt(rows.weights) * chances))
        blocks.append(products(design * curvatures, design, symmetric=True))
        downhill.append(products(design, losses.errors[output : output + 1] * rows.weights)[:, 0])
    curvature, start = blocks[0], 0
    if coupled:
        stacked = np.vstack(coupled)
        curvature = -products(stacked, stacked, symmetric=True)
        for block in blocks:
            curvature[start : start + len(block), start : start + len(block)] = block
            start += len(block)
    precision, at = scale.tension * np.array(priors), np.array(numbers)
    return Bowl(
        at, np.concatenate(downhill) - precision * at, curvature + np.diag(precision), precision
    )


def moved(fit: Fitted, loose: Loose, to: np.ndarray) -> dict[int, Sum]:
    numbers, limits, sums = iter(to.tolist()), fit.rows.limits, {}
    for output, places in loose.items():
        constant = next(numbers)
        terms = [
            (next(numbers), with_numbers(atom, numbers, limits) if place in places else atom)
            for place, (_, atom) in enumerate(fit.formula[output].terms)
        ]
        sums[output] = Sum(constant, tuple(terms))
    return sums


@np.errstate(all="ignore")
def tuned(fit: Fitted, loose: Loose, scale: Scale, steps: int, enough: float = 0.5) -> Fitted:
    """Stop early once a step gains less than `enough` units. The cost never rises."""
    damping = 1e-3 if any(loose.values()) else LEAST_DAMPING
    for _ in range(steps):
        bowl, cost = bowl_of(fit, loose, scale), fit.cost(scale)
        for _ in range(4):
            step = (bowl.inverse(damping) * bowl.downhill).sum(axis=1)
            if not (step * bowl.downhill).sum() > 0.1 * enough * scale.unit:
                return fit
            tried = changed(fit, moved(fit, loose, bowl.numbers + step), in_place=True)
            if tried.cost(scale) < cost:
                fit, damping = tried, max(damping / 10, LEAST_DAMPING)
                break
            damping = max(10 * damping, 1e-2)
        if cost - fit.cost(scale) < enough * scale.unit:
            break
    return fit


def tuned_throughout(fit: Fitted, scale: Scale, steps: int, enough: float = 0.5) -> Fitted:
    for group in groups(fit):
        loose = {
            output: [place for place, term in enumerate(fit.terms[output]) if term.n_numbers]
            for output in group
        }
        fit = tuned(fit, loose, scale, steps, enough)
    return fit
