"""Grow a formula from a linear model, a round at a time. Each round leaves a whole formula."""

import math
from collections.abc import Hashable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from ..objectives.gain import gains
from .expression import Atom, Sum, count_terms, depth_of, shape_of
from .monomials import best_monomials
from .pieces import MOST_DEPTH, best_of, gather, rank_inputs
from .prices import Prices, regret
from .proposals import propose
from .pruning import compacted, pruned, shortened, tempered
from .rows import Rows
from .scene import Scene
from .tuning import MOST_AT_ONCE, Fitted, Scale, changed, on_rows, scale_of, tuned, tuned_throughout
from .widening import widened

MOST_ROWS = 16_384  # that a formula is grown on; its numbers are then fitted on all
SEARCHED_ROWS = 1024  # at first; twice as many after each round that fails
MOST_LINEAR = 100  # inputs that an output starts with; rounds can add the others
TRIED = 3  # proposals that are tuned in a round
PATIENCE = 4  # rounds in a row that may fail, and some more for numbers or many classes
LEAP = 0.6  # a try that leaves less than this share of the noise changes the scale of all prices
MOST_VOUCHED = 6  # the gain that one row can be evidence for
SLACK = 10  # a try that is this far behind may still win once every number is tuned
ENTRY = 3  # what the evolved terms must earn together, beyond their prices and one more choice
# With more cases in doubt than this, prices rise, so that a term must matter as well as be real.
ENOUGH_CASES = 1000
FOR_NUMBERS = 0.75  # on the prices in regression, where `tempered` shrinks the doubtful terms
UNMISSED = 1e-3  # a share of a numeric target's variance
LEAST_UNIT_SHARE = 3e-5  # of that variance, for a unit of price; a simple term costs about ten


class Effort(NamedTuple):
    """The settings of the same names."""

    rounds: int
    term_evaluations: int
    term_size: int
    penalty: float


def _extended(fit: Fitted, output: int, atoms: Sequence[Atom]) -> Fitted:
    constant, terms = fit.formula[output]
    known = {atom for _, atom in terms}
    new = tuple((0.0, atom) for atom in dict.fromkeys(atoms) if atom not in known)
    return changed(fit, {output: Sum(constant, terms + new)})


def _luck(before: Fitted, after: Fitted, scale: Scale) -> float:
    """The part of a gain that rests on too few rows. It is judged by how it varies among them."""
    falls = (before.losses.by_lane - after.losses.by_lane).astype(float)
    total, squares = max(float(falls.sum()), 0), float((falls * falls / before.rows.cases).sum())
    vouched = MOST_VOUCHED * total * total / squares if squares else 0
    return max(0, (before.cost(scale) - after.cost(scale)) / scale.unit - vouched)


def _is_leap(before: Fitted, after: Fitted) -> bool:
    return scale_of(after).noise < LEAP * scale_of(before).noise


def _last_input(unmissed_gain: float) -> float:
    """An input that is in doubt stays only if it would be missed. By chance, 1 in 20 gains 4."""
    return min(max(unmissed_gain, 1), 4)


class Growth:
    def __init__(self, rows: Rows, effort: Effort, rng: np.random.Generator) -> None:
        self._all_rows, self._effort, self._rng = rows, effort, rng
        self.rounds = self._fruitless = 0
        # By output, since it last grew: the rounds that failed, and the shapes that they tried.
        self._failures = np.zeros(len(rows.wanted), int)
        self._spent: list[set[Hashable]] = [set() for _ in rows.wanted]
        self._grown = self._linear = self._fit_linear(rows.sample(MOST_ROWS, rng))

    @property
    def finished(self) -> bool:
        more = min(len(self._failures) // 2, 4) if self._all_rows.has_classes else 2
        return self.rounds >= self._effort.rounds or self._fruitless >= PATIENCE + more

    @property
    def best(self) -> Fitted:
        """Many tries will find something, so the linear model stands unless clearly beaten."""
        if all(term.is_linear for terms in self._grown.terms for term in terms):
            return self._grown
        has_classes, scale = self._grown.rows.has_classes, scale_of(self._grown)
        # As noise vanishes, the price of mattering grows beyond what any rows could vouch for.
        prices = self._prices(self._grown, must_matter=has_classes)
        if has_classes:  # fitting noise makes the classes look further apart
            scale = max(scale, scale_of(self._linear), key=lambda one: one.unit)
        lead = regret(self._linear, prices, scale) - regret(self._grown, prices, scale)
        entry = (ENTRY + 2 * math.log(prices.n_inputs)) * self._effort.penalty
        return (
            self._grown if lead - _luck(self._linear, self._grown, scale) > entry else self._linear
        )

    def _prices(self, fit: Fitted, *, must_matter: bool = True) -> Prices:
        """Unless a term must matter too, it need only be real."""
        scale, penalty, n_inputs = scale_of(fit), self._effort.penalty, len(fit.rows.inputs)
        in_doubt = fit.loss / scale.unit
        factor = max(1, must_matter * in_doubt / ENOUGH_CASES)
        if fit.rows.has_classes:
            return Prices(n_inputs, penalty * factor, penalty, _last_input(in_doubt / 200))
        # Where many terms have proved real and little noise is left, the next is likely real.
        found = sum(not term.is_linear for term in fit.terms[0])
        factor *= FOR_NUMBERS * min(1.5, max(0.3 + 3 * scale.noise, 1.5 - found / 5))
        factor = max(factor, must_matter * LEAST_UNIT_SHARE * fit.rows.n_cases / scale.unit)
        return Prices(n_inputs, penalty * factor, penalty, 1)

    def _tidied(self, fit: Fitted) -> Fitted:
        prices, scale = self._prices(fit), scale_of(fit)
        if not fit.rows.has_classes:  # doubtful inputs help growth, so they go only now
            last_input = _last_input(UNMISSED * fit.rows.n_cases / scale.unit)
            fit = pruned(fit, prices._replace(last_input=last_input), scale)
        return tuned_throughout(compacted(fit, prices, scale), scale, 4)

    def _fit_linear(self, rows: Rows) -> Fitted:
        """Begin with every input, or the most promising of too many, and drop the useless."""
        fit = on_rows(rows, (Sum(0.0),) * len(rows.wanted))
        fit = blank = tuned_throughout(fit, scale_of(fit), 20)
        room = max(4, min(MOST_AT_ONCE // len(fit.formula) - 1, MOST_LINEAR, int(rows.n_cases / 2)))
        for output in range(len(fit.formula)):
            scene = Scene(blank, output, scale_of(blank), MOST_ROWS, self._rng)
            found = gains(scene.left, scene.inputs)
            fit = _extended(fit, output, sorted(best_of(found, room)))
        for _ in range(3):  # the noise is known only once the signal is fitted
            fit = tuned_throughout(fit, scale_of(fit), 8)
        # The noise looks too small while useless inputs are still fitting it.
        while (fewer := pruned(fit, self._prices(fit), scale_of(fit))) is not fit:
            fit = fewer
        return fit

    def _ready_made(self, scene: Scene, prices: Prices) -> list[Atom]:
        """The inputs, and the other outputs' terms, that this one would gain from."""
        terms = [term for own in scene.fit.terms for term in own if not term.is_linear]
        n_inputs, own = len(scene.inputs), scene.fit.terms[scene.output]
        asked = [prices.linear(1 + sum(term.is_linear for term in own))] * n_inputs
        columns = np.vstack([scene.inputs, *(term.traced.values[scene.lanes] for term in terms)])
        worth = gains(scene.left, columns) - [*asked, *map(prices.upkeep, terms)]
        atoms = [*range(n_inputs), *(term.atom for term in terms)]
        return [atoms[index] for index in best_of(worth, 10) if worth[index] > 0]

    def _sifted(self, output: int, atoms: list[Atom]) -> Fitted:
        """With all of these terms, and then without any that is not needed."""
        fit, scale = self._grown, scale_of(self._grown)
        tried = tuned(_extended(fit, output, atoms), {output: ()}, scale, 3)
        return tried if _is_leap(fit, tried) else pruned(tried, self._prices(fit), scale)

    def _settled(self, tried: Fitted) -> Fitted:
        """After a leap, the prior is weaker, and what had only imitated the new term can go."""
        before = self._grown
        while _is_leap(before, tried):
            before, tried = tried, tuned_throughout(tried, scale_of(tried), 3)
        return (
            tried if before is self._grown else pruned(tried, self._prices(tried), scale_of(tried))
        )

    def _tries(self, scene: Scene, prices: Prices, scale: Scale) -> Iterator[Fitted]:
        fit, output, (_, evaluations, largest, _) = scene.fit, scene.output, self._effort
        if ready := self._ready_made(scene, prices):
            yield self._sifted(output, ready)
        inputs = rank_inputs(scene, self._rng)
        # A law with a long tail shows in the very rows that the usual scene is wary of.
        plain = Scene(fit, output, scale, SEARCHED_ROWS, self._rng, wary=fit.rows.has_classes)
        if monomials := best_monomials(plain, inputs, prices, largest):
            yield (alone := self._sifted(output, monomials[:1]))
            if _is_leap(fit, alone):  # then it matters which is exactly right
                yield from (self._sifted(output, [one]) for one in monomials[1:TRIED])
                yield self._sifted(output, monomials)
        pieces, fresh = gather(scene, inputs, prices, self._rng), 0
        wider = widened(scene, pieces, largest)
        if wider and depth_of(wider[1].terms[wider[0]][1]) <= MOST_DEPTH:
            yield tuned(changed(fit, {output: wider[1]}), {output: wider[:1]}, scale, 4, 1)
        for _, atoms in propose(scene.left, pieces, prices, largest, evaluations, self._rng):
            shape, depth = frozenset(map(shape_of, atoms)), max(map(depth_of, atoms))
            if fresh < TRIED and depth <= MOST_DEPTH and shape not in self._spent[output]:
                self._spent[output].add(shape)
                fresh, first = fresh + 1, len(fit.terms[output])
                tried = tuned(_extended(fit, output, atoms), {output: ()}, scale, 1)
                yield tuned(tried, {output: range(first, first + len(atoms))}, scale, 4, 1)

    def _choose(self, tries: list[Fitted]) -> Fitted:
        """Against the present noise, an exact law would gain little over a close one."""
        fit, tries = self._grown, list(map(self._settled, tries))
        standard = (
            closest if _is_leap(fit, closest := min(tries, key=lambda one: one.loss)) else fit
        )
        prices, scale = self._prices(standard), scale_of(standard)
        return min(
            tries, key=lambda one: regret(one, prices, scale) + _luck(fit, one, scale_of(fit))
        )

    def advance(self) -> None:
        """Try to improve the output that errs most, unless that has failed too often."""
        fit, errors = self._grown, self._grown.losses.errors
        prices, scale = self._prices(fit), scale_of(fit)
        output = int(
            ((errors * errors * fit.rows.weights).sum(axis=1) / 4.0**self._failures).argmax()
        )
        searched = SEARCHED_ROWS << min(int(self._failures[output]), 3)

        def judged(tried: Fitted) -> float:
            return regret(tried, prices, scale) + _luck(fit, tried, scale)

        tries = self._tries(Scene(fit, output, scale, searched, self._rng), prices, scale)
        best, to_beat = self._choose(list(tries) or [fit]), judged(fit) - 1
        if judged(best) < to_beat + SLACK:
            enough = max(0.5, 1e-3 * best.loss / scale.unit)
            best = pruned(tuned_throughout(best, scale, 3, enough), prices, scale)
        self.rounds += 1
        if judged(best) < to_beat:
            self._grown, self._fruitless, self._failures[output] = best, 0, 0
            self._spent[output].clear()
        else:
            self._fruitless += 1
            self._failures[output] += 1

    def front(self, on_all_rows: bool = True) -> Iterator[Fitted]:
        """The best formula, and then ever shorter ones."""
        fit = self.best
        if on_all_rows and fit.rows is not self._all_rows:
            fit = on_rows(self._all_rows, fit.formula)
        fit = self._tidied(fit)
        yield tempered(fit, self._prices(fit, must_matter=False), scale_of(fit))
        while count_terms(fit.formula):
            fit = shortened(fit, scale_of(fit))
            yield tempered(fit, self._prices(fit, must_matter=False), scale_of(fit))
