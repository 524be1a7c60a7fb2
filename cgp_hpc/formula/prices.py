"""What a formula's size must earn, in the units in which a useless number gains 1 by chance.

The best of N useless choices gains about 2 ln N, so each choice is charged for its alternatives.
Inside a term the charge is half of that, since its numbers and functions are paid for too.
"""

import math
from collections import Counter
from collections.abc import Hashable, Sequence
from typing import Any, NamedTuple

from .expression import Atom, Call, atoms_in, shape_of
from .tuning import Fitted, Scale, Term

NUMBER = 2  # Akaike's price for a fitted number
FUNCTION = 1


def choices_in(atom: Atom) -> dict[Hashable, int]:
    """For the shape of each call in it, how many inputs that call names itself."""
    return {
        shape_of(one): sum(isinstance(a, int) for each in one.arguments for _, a in each.terms)
        for one in atoms_in(atom)
        if isinstance(one, Call)
    }


class Prices(NamedTuple):
    n_inputs: int
    factor: float  # on the evolved terms
    linear_factor: float
    last_input: float  # the price of a linear term when all the other inputs matter

    @property
    def input(self) -> float:
        """For naming one inside a call. A shape that is used again pays for its inputs once."""
        return self.factor * math.log(self.n_inputs)

    @property
    def call(self) -> float:
        """With one number."""
        return self.factor * (FUNCTION + NUMBER)

    def linear(self, count: int) -> float:
        """For an output's count'th linear term. The more inputs matter, the likelier is another."""
        return self.linear_factor * (self.last_input + 2 * math.log(max(self.n_inputs / count, 1)))

    def monomial(self, size: int, calls: Any) -> Any:
        return size * self.input + self.factor * (NUMBER + FUNCTION * calls)

    def upkeep(self, term: Term) -> float:
        calls = sum(isinstance(one, Call) for one in atoms_in(term.atom))
        return self.factor * (NUMBER * (1 + term.n_numbers) + FUNCTION * calls)


class Bill:
    """The price of a formula, from which terms can be struck."""

    def __init__(self, fit: Fitted, prices: Prices) -> None:
        self._prices = prices
        self._linear = [sum(term.is_linear for term in terms) for terms in fit.terms]
        self._evolved = {
            (output, place): (prices.upkeep(term), choices_in(term.atom))
            for output, terms in enumerate(fit.terms)
            for place, term in enumerate(terms)
            if not term.is_linear
        }
        self._uses = Counter(shape for _, shapes in self._evolved.values() for shape in shapes)

    def total(self) -> float:
        named = {shape: n for _, shapes in self._evolved.values() for shape, n in shapes.items()}
        linear = (self._prices.linear(n + 1) for count in self._linear for n in range(count))
        upkeep = (price for price, _ in self._evolved.values())
        return math.fsum([*linear, *upkeep, self._prices.input * sum(named.values())])

    def savings(self, terms: Sequence[tuple[int, int]]) -> list[float]:
        """Of striking each (output, place) by itself."""
        linear = [self._prices.linear(max(count, 1)) for count in self._linear]
        return [self._saving(one) if one in self._evolved else linear[one[0]] for one in terms]

    def _saving(self, term: tuple[int, int]) -> float:
        upkeep, shapes = self._evolved[term]
        named = sum(count for shape, count in shapes.items() if self._uses[shape] == 1)
        return upkeep + self._prices.input * named

    def strike(self, term: tuple[int, int]) -> None:
        if term in self._evolved:
            self._uses.subtract(self._evolved.pop(term)[1].keys())
        else:
            self._linear[term[0]] -= 1


def regret(fit: Fitted, prices: Prices, scale: Scale) -> float:
    """What growth makes as small as it can."""
    return fit.cost(scale) / scale.unit + Bill(fit, prices).total()
