"""Products of columns' powers, as laws of nature and of trade have them.

They are measured from the columns' own zeros, and so hold no number to be fitted.
"""

from functools import partial, reduce
from heapq import nlargest
from itertools import combinations, compress
from typing import NamedTuple

import numpy as np

from ..objectives.gain import gains
from ..programs.algebra import products
from .derivatives import trace
from .expression import Atom, Call, Sum, alone
from .prices import Prices
from .scene import Scene

MOST_INPUTS, BEAM, SHORTLIST = 12, 8, 8
FARTHEST = 30  # deviations from the mean to 0. Beyond, float32 loses a product's curvature
NEAREST = 1e-4  # deviations from 0 to a divisor's nearest value, of which float32 keeps 3 digits
ROUNDING = 1e-6  # deviations by which float32 may put a 0 below 0
# A new row may be extreme in every factor. If that would put the product this many deviations
# out, the product must be the law itself, and explain this share of what is left.
WILD, LAWFUL = 20, 0.5

# By exponent: the parts of a power, each as the calls that its column goes through, inmost first.
_OVER, _ROOT = ("reciprocal",), ("square_root",)
POWERS: dict[float, list[tuple[str, ...]]] = {1: [()], 2: [(), ()], 3: [(), (), ()]}
POWERS |= {-1: [_OVER], -2: [_OVER] * 2, -3: [_OVER] * 3}
POWERS |= {0.5: [_ROOT], -0.5: [_ROOT + _OVER], 1.5: [(), _ROOT]}
POWERS[LOG := 0] = [("log",)]  # it stands alone, since a change of units shifts it
Monomial = tuple[int, ...]  # places among the factors, ascending


class Factor(NamedTuple):
    input: int
    exponent: float
    size: int
    calls: int
    written: Sum


def _pinned(name: str, *arguments: Sum) -> Sum:
    return alone(Call(name, arguments, pinned=True))


def _product(parts: list[Sum]) -> Sum:
    return reduce(partial(_pinned, "mul"), parts)


def _factors(scene: Scene, inputs: list[int]) -> list[Factor]:
    zeros, limits, found = scene.fit.rows.zeros, scene.fit.rows.limits, []
    for index in sorted([one for one in inputs if abs(zeros[one]) < FARTHEST][:MOST_INPUTS]):
        sign = 1.0 if zeros[index] < 0 else -1.0  # so that its mean is positive
        column = Sum(-sign * float(zeros[index]), ((sign, index),))
        least = (sign * (limits[index] - zeros[index])).min()
        for exponent, power in POWERS.items():
            if not any(power) or least > (-ROUNDING if exponent > 0 else NEAREST):
                parts = [reduce(lambda one, name: _pinned(name, one), way, column) for way in power]
                calls = len(power) - 1 + sum(map(len, power))
                found.append(Factor(index, exponent, len(power), calls, _product(parts)))
    return found


def _neighbours(monomial: Monomial, factors: list[Factor], largest: int) -> list[Monomial]:
    """Its square; or with a factor fewer, one more, or one column to another power."""
    doubled = [(factors[at].input, 2 * factors[at].exponent) for at in monomial]
    found = [tuple(at for at, one in enumerate(factors) if one[:2] in doubled)]
    found += (tuple(one for one in monomial if one != at) for at in monomial)
    for at, factor in enumerate(factors):
        others = [one for one in monomial if factors[one].input != factor.input]
        if not others or LOG not in (factor.exponent, factors[others[0]].exponent):
            found.append(tuple(sorted([*others, at])))
    return [one for one in found if 0 < sum(factors[at].size for at in one) <= largest]


class _Judge:
    def __init__(self, scene: Scene, factors: list[Factor], prices: Prices) -> None:
        self._left, self._prices = scene.left, prices
        self._shares = (scene.curvatures / scene.curvatures.sum())[None]
        # The last is 1, to fill up the shorter monomials.
        written = [*(one.written for one in factors), Sum(1.0)]
        self._values = np.array([trace(one, scene.inputs).values for one in written])
        self._reaches = abs(self._values).max(axis=1)
        self._counts = np.array([*((one.size, one.calls + 1) for one in factors), (0, 0)])

    @np.errstate(all="ignore")  # a product that overflows gains nothing
    def promises(self, monomials: list[Monomial]) -> tuple[np.ndarray, np.ndarray]:
        """Each one's gain less its price, and whether it may be proposed."""
        longest = max(map(len, monomials))
        places = np.array([one + (-1,) * (longest - len(one)) for one in monomials])
        columns = reduce(np.multiply, (self._values[some] for some in places.T))
        columns -= products(columns, self._shares).astype(np.float32)
        found, (sizes, calls) = gains(self._left, columns), self._counts[places].sum(axis=1).T
        spreads = np.sqrt(products(columns * columns, self._shares)[:, 0])
        is_safe = self._reaches[places].prod(axis=1) < WILD * spreads
        is_safe |= found > LAWFUL * self._left.most_gain
        return found - self._prices.monomial(sizes, calls - 1), is_safe & (calls > 1)


def best_monomials(scene: Scene, inputs: list[int], prices: Prices, largest: int) -> list[Atom]:
    """A beam search. The inputs and the result have the likeliest first."""
    factors = _factors(scene, inputs)
    judge, proposable = _Judge(scene, factors, prices), set[Monomial]()
    promises: dict[Monomial, float] = {}
    # A plain column is a linear term, and so shows nothing until it has a partner.
    plain = [at for at, one in enumerate(factors) if not one.calls]
    fresh = _neighbours((), factors, largest) + list(combinations(plain, 2)) * (largest > 1)
    while fresh:
        found, allowed = judge.promises(fresh)
        promises |= dict(zip(fresh, found.tolist(), strict=True))
        proposable.update(compress(fresh, allowed & (found > 0)))
        beam = nlargest(BEAM, promises, key=promises.__getitem__)
        near = {one for each in beam for one in _neighbours(each, factors, largest)}
        fresh = sorted(near - promises.keys())
    best = nlargest(SHORTLIST, sorted(proposable), key=promises.__getitem__)
    return [_product([factors[at].written for at in one]).terms[0][1] for one in best]
