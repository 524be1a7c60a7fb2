"""Grow a formula from a linear model, a round at a time. Each round leaves a whole formula."""

import math
from collections.abc import Hashable, Iterator

import numpy as np

from ..objectives.gain import gains
from .expression import Sum, count_terms
from .pieces import best_of
from .prices import Prices, regret
from .pruning import compacted, pruned, shortened, tempered
from .round import SEARCHED_ROWS, Effort, Round, extended, luck
from .rows import Rows
from .scene import Scene
from .tuning import MOST_AT_ONCE, Fitted, on_rows, scale_of, tuned_throughout

MOST_ROWS = 16_384  # that a formula is grown on; its numbers are then fitted on all
MOST_LINEAR = 100  # inputs that an output starts with; rounds can add the others
PATIENCE = 4  # rounds in a row that may fail, and some more for numbers or many classes
ENTRY = 3  # what the evolved terms must earn together, beyond their prices and one more choice
# With more cases in doubt than this, prices rise, so that a term must matter as well as be real.
ENOUGH_CASES = 1000
FOR_NUMBERS = 0.75  # on the prices in regression, where `tempered` shrinks the doubtful terms
UNMISSED = 1e-3  # a share of a numeric target's variance
LEAST_UNIT_SHARE = 3e-5  # of that variance, for a unit of price; a simple term costs about ten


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
            self._grown if lead - luck(self._linear, self._grown, scale) > entry else self._linear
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
            fit = extended(fit, output, sorted(best_of(found, room)))
        for _ in range(3):  # the noise is known only once the signal is fitted
            fit = tuned_throughout(fit, scale_of(fit), 8)
        # The noise looks too small while useless inputs are still fitting it.
        while (fewer := pruned(fit, self._prices(fit), scale_of(fit))) is not fit:
            fit = fewer
        return fit

    def advance(self) -> None:
        """Try to improve the output that errs most, unless that has failed too often."""
        fit, errors = self._grown, self._grown.losses.errors
        urgency = (errors * errors * fit.rows.weights).sum(axis=1) / 4.0**self._failures
        output = int(urgency.argmax())
        searched = SEARCHED_ROWS << min(int(self._failures[output]), 3)
        scene = Scene(fit, output, scale_of(fit), searched, self._rng)
        best = Round(scene, self._prices, self._effort, self._rng).improve(self._spent[output])
        self.rounds += 1
        if best:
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
