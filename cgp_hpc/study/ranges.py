"""A range of a setting's values: listed for a grid, or drawn from for a race.

The arithmetic is decimal, so that every machine gets the same values, and 0.1 + 0.2 is 0.3.
"""

import itertools
import math
from collections.abc import Iterator, Sequence
from decimal import Decimal, InvalidOperation
from functools import cache
from typing import Any, NamedTuple

from ..errors import suggest
from ..learners.parsing import whole_number
from .fields import MOST_CANDIDATES, KeyProblem, as_list
from .identity import digest

KEYS, SCALES = ("from", "to", "step", "count", "scale"), ("linear", "log")
DIGITS = 3  # a point is rounded to about a thousandth of its range
FINEST = 2**40  # the parts into which a draw divides a range, at least


def _number(value: Any) -> Decimal:
    try:
        if (number := Decimal(str(value))).is_finite() and abs(number.adjusted()) < 300:
            return number
    except InvalidOperation:
        pass
    raise ValueError(f"expected a number, not {value!r}")


def _plain(number: Decimal) -> int | float:
    return int(number) if number == int(number) else float(number)


class Range(NamedTuple):
    first: Decimal
    last: Decimal
    step: Decimal | None
    points: int | None  # typed as `count`
    is_log: bool
    is_whole: bool = False  # whether its setting takes only whole numbers

    @classmethod
    def read(cls, given: dict[str, Any]) -> "Range":
        for key in given.keys() - set(KEYS):
            raise KeyProblem((str(key),), f"unknown key; {suggest(key, KEYS)}")
        if not {"from", "to"} <= given.keys():
            raise ValueError("a range needs 'from' and 'to'")
        if (scale := given.get("scale", "linear")) not in SCALES:
            raise KeyProblem(("scale",), f"unknown scale '{scale}'; {suggest(scale, SCALES)}")
        first, last = _number(given["from"]), _number(given["to"])
        step = _number(given["step"]) if "step" in given else None
        points = whole_number(given["count"]) if "count" in given else None
        if first > last or (step is not None and step <= 0):
            raise ValueError(f"'from' ({first}) is above 'to' ({last}), or 'step' is not above 0")
        if points is not None and (step or points < 2):
            raise KeyProblem(("count",), "should be at least 2, and cannot go with 'step'")
        if scale == "log" and (step or first <= 0):
            raise KeyProblem(("scale",), "log needs 'from' above 0, and 'count' in place of 'step'")
        return cls(first, last, step, points, scale == "log")

    def of(self, kind: type) -> "Range":
        """For a setting of this type. One that may be of any goes by what was typed."""
        numbers = self.first, self.last, self.step or 1
        if kind is float or (kind is not int and any(one != int(one) for one in numbers)):
            return self
        for number in numbers:
            whole_number(str(number))
        return self.in_steps()._replace(is_whole=True)

    def ends(self) -> list[int | float]:
        return [_plain(self.first), _plain(self.last)]

    def in_steps(self) -> "Range":
        """Between whole numbers, the usual step is 1."""
        is_whole = self.first == int(self.first) and self.last == int(self.last)
        has_none = not (self.step or self.points or self.is_log)
        return self._replace(step=Decimal(1)) if is_whole and has_none else self

    @property
    def size(self) -> float:
        if self.step:
            return int((self.last - self.first) / self.step) + 1
        return self.points or (math.inf if self.first < self.last else 1)

    def _point(self, share: Decimal) -> int | float:
        if share in (0, 1) or self.first == self.last:
            return _plain(self.last if share else self.first)
        slope = self.last - self.first
        number = self.first + share * slope
        if self.is_log:
            span = (self.last / self.first).ln()
            number = self.first * (share * span).exp()
            slope = number * span
        unit = Decimal(1).scaleb(0 if self.is_whole else slope.adjusted() - DIGITS)
        return _plain(min(max(round(number / unit) * unit, self.first), self.last))

    def _item(self, place: int) -> int | float:
        if self.step:
            return _plain(self.first + place * self.step)
        return self._point(Decimal(place) / max(1, int(self.size) - 1))

    def at(self, share: Decimal) -> int | float:
        """The value that lies this share of the way along."""
        is_listed = self.size < math.inf
        return self._item(int(share * int(self.size))) if is_listed else self._point(share)

    def listed(self) -> list[Any]:
        if (whole := self.in_steps()).size == math.inf:
            needs = "'count'" if self.is_log else "'step' or 'count'"
            raise ValueError(f"this range needs {needs}, unless it is tuned by strategy: race")
        if whole.size > MOST_CANDIDATES:
            raise ValueError(
                f"it has {whole.size:,} values, and the limit is {MOST_CANDIDATES:,}, unless it is "
                "tuned by strategy: race"
            )
        return list(dict.fromkeys(map(whole._item, range(int(whole.size)))))


Axis = list[Any] | Range


def read_axis(value: Any) -> Axis:
    """One value, a list, or a range."""
    if isinstance(value, dict):
        return Range.read(value)
    if not 0 < len(values := as_list(value)) <= MOST_CANDIDATES:
        raise ValueError(f"list at least 1 value; the limit is {MOST_CANDIDATES:,}")
    return values


def expand(value: Any) -> list[Any]:
    """For what takes whole numbers alone."""
    axis = read_axis(value)
    return axis.of(int).listed() if isinstance(axis, Range) else axis


def size_of(axis: Axis) -> float:
    return axis.size if isinstance(axis, Range) else len(axis)


def _primes() -> Iterator[int]:
    return (n for n in itertools.count(2) if all(n % one for one in range(2, n)))


@cache
def _scrambles(seed: int, key: str, base: int) -> list[list[int]]:
    """For each digit of a draw, a permutation."""
    places = itertools.takewhile(lambda place: base**place < FINEST, itertools.count())
    return [
        sorted(range(base), key=lambda digit: digest("draw", seed, key, place, digit))
        for place in places
    ]


def _share(index: int, base: int, scrambles: Sequence[list[int]]) -> Decimal:
    mirrored = 0
    for scramble in scrambles:
        index, digit = divmod(index, base)
        mirrored = mirrored * base + scramble[digit]
    return Decimal(mirrored) / base ** len(scrambles)


def draws(axes: dict[str, Axis], seed: int) -> Iterator[tuple[Any, ...]]:
    """A scrambled Halton sequence: its first points, however many, are spread evenly."""
    varied = (key for key, axis in axes.items() if size_of(axis) > 1)
    bases = dict.fromkeys(axes, 2) | dict(zip(varied, _primes(), strict=False))
    for index in itertools.count():
        shares = (_share(index, base, _scrambles(seed, key, base)) for key, base in bases.items())
        yield tuple(
            axis.at(share) if isinstance(axis, Range) else axis[int(share * len(axis))]
            for axis, share in zip(axes.values(), shares, strict=True)
        )
