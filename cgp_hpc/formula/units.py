"""A formula in the units of its columns, with numbers that are no longer than they need be."""

import math
from collections.abc import Mapping
from typing import NamedTuple

from .conversion import Limits
from .expression import OF_POSITIVES, Atom, Call, Formula, Sum, add, alone, scaled, substituted

FLOAT32_ERROR = 2.0**-23
EXACT = 1e-6  # a tolerance that covers the rounding of a program's constants, and little more


class Unit(NamedTuple):
    """An input is its column less `mean`, over `scale`."""

    mean: float
    scale: float

    def of_column(self, index: int) -> Sum:
        return scaled(alone(index), 1 / self.scale, -self.mean / self.scale)

    def of_input(self, index: int) -> Sum:
        return scaled(alone(index), self.scale, self.mean)


def shortest(value: float, tolerance: float) -> float:
    """The number with the fewest digits that is this close."""
    if abs(value) <= tolerance:
        return 0.0
    rounded = (float(f"{value:.{digits}e}") for digits in range(17))
    return next((one for one in rounded if abs(one - value) <= tolerance), value)


class Columns:
    """Those that a formula reads."""

    def __init__(self, units: Mapping[int, Unit], limits: Limits) -> None:
        """The limits are the inputs'."""
        self._units, self.limits = units, {}
        for index, (low, high) in limits.items():
            (mean, scale), slack = units[index], 2 * FLOAT32_ERROR * units[index].scale
            self.limits[index] = (
                shortest(mean + scale * low, slack * abs(low)),
                shortest(mean + scale * high, slack * abs(high)),
            )

    def from_inputs(self, formula: Formula) -> Formula:
        return tuple(substituted(one, lambda at: self._units[at].of_column(at)) for one in formula)

    def to_inputs(self, formula: Formula) -> Formula:
        return tuple(substituted(one, lambda at: self._units[at].of_input(at)) for one in formula)

    def rounded(self, formula: Formula, tolerance: float) -> Formula:
        """Each number may move its sum by this share of the sum's spread."""
        return tuple(self._rounded(one, tolerance) for one in formula)

    def _usual(self, one: Sum) -> float:
        """Its value in the middle of the table."""
        return substituted(one, lambda index: Sum(self._middle(index))).constant

    def _middle(self, index: int) -> float:
        low, high = self.limits[index]
        return min(max(self._units[index].mean, low), high)

    def _spread(self, atom: Atom) -> float:
        """Roughly, its standard deviation."""
        if isinstance(atom, int):
            low, high = self.limits[atom]
            return min(self._units[atom].scale, high - low)
        spreads = [sum(abs(w) * self._spread(a) for w, a in one.terms) for one in atom.arguments]
        if atom.name == "mul":
            first, second = (abs(self._usual(one)) for one in atom.arguments)
            return spreads[0] * spreads[1] + first * spreads[1] + second * spreads[0]
        if atom.name == "reciprocal":
            return spreads[0] / self._usual(atom.arguments[0]) ** 2
        if atom.name == "square_root":
            return spreads[0] / (2 * math.sqrt(abs(self._usual(atom.arguments[0]))))
        return 1.0 if atom.name in ("soft_step", "log") else max(spreads)

    def _rounded(self, one: Sum, tolerance: float, within: str = "") -> Sum:
        constant, terms = [one.constant], []
        for weight, atom in one.terms:
            if isinstance(atom, Call):
                inside = (self._rounded(a, tolerance, atom.name) for a in atom.arguments)
                atom = Call(atom.name, tuple(inside))
            terms.append(Sum(0.0, ((short := shortest(weight, tolerance * abs(weight)), atom),)))
            # A column may be far from 0, where a small change of its weight is a large shift.
            constant.append((weight - short) * self._usual(alone(atom)))
        result = add(Sum(math.fsum(constant)), *terms)
        usual, spread = self._usual(result), sum(abs(w) * self._spread(a) for w, a in result.terms)
        # A logarithm or a ratio is most sensitive where its argument is least.
        slack = tolerance * (
            self._nearest(result) if within in OF_POSITIVES else spread or abs(usual)
        )
        if within in ("", "mul", *OF_POSITIVES):  # their constants are no finer than float32
            slack += 2 * FLOAT32_ERROR * abs(usual)
        return result._replace(constant=shortest(result.constant, slack))

    def _nearest(self, one: Sum) -> float:
        """How near its constant and linear terms come to 0, which they do not cross."""
        ends = [[w * end for end in self.limits[a]] for w, a in one.terms if isinstance(a, int)]
        return min(abs(one.constant + sum(map(side, ends))) for side in (min, max))
