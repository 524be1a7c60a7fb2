"""Expressions as weighted sums of inputs and calls, whose arguments are such sums again.

`add` and `call` keep them simplified. A factor that can stand outside a call does so, which makes
the first weight inside it 1 or -1.
"""

import math
from collections.abc import Callable, Hashable, Iterator
from typing import NamedTuple


class Call(NamedTuple):
    name: str  # a node function's, "reciprocal", or "hinge" for max(argument, 0)
    arguments: tuple["Sum", ...]
    pinned: bool = False  # whether its numbers stay as they are


Atom = int | Call  # a number names an input
OF_POSITIVES = ("log", "reciprocal", "square_root")  # their argument never crosses 0


class Sum(NamedTuple):
    constant: float
    terms: tuple[tuple[float, Atom], ...] = ()

    @property
    def lead(self) -> float:
        return self.terms[0][0]


Formula = tuple[Sum, ...]  # by output


def alone(atom: Atom) -> Sum:
    return Sum(0.0, ((1.0, atom),))


def scaled(one: Sum, factor: float, shift: float = 0.0) -> Sum:
    terms = tuple((weight * factor, atom) for weight, atom in one.terms if factor)
    return Sum(one.constant * factor + shift, terms)


def _divided(one: Sum, divisor: float) -> Sum:
    """Unlike a product with the reciprocal, it makes the divisor itself exactly 1."""
    return Sum(
        one.constant / divisor, tuple((weight / divisor, atom) for weight, atom in one.terms)
    )


def add(*sums: Sum) -> Sum:
    weights: dict[Atom, float] = {}
    for weight, atom in (term for one in sums for term in one.terms):
        weights[atom] = weights.get(atom, 0.0) + weight
    terms = tuple((weight, atom) for atom, weight in weights.items() if weight)
    return Sum(math.fsum(one.constant for one in sums), terms)


def _term(weight: float, name: str, *arguments: Sum, shift: float = 0.0) -> Sum:
    return Sum(shift, ((weight, Call(name, arguments)),))


def _product(a: Sum, b: Sum) -> Sum:
    if not (a.terms and b.terms):
        return scaled(a, b.constant) if a.terms else scaled(b, a.constant)
    return _term(a.lead * b.lead, "mul", _divided(a, a.lead), _divided(b, b.lead))


def _maximum(a: Sum, b: Sum) -> Sum:
    a, b = (a, b) if a.terms else (b, a)
    if len((excess := add(a, scaled(b, -1))).terms) < len(a.terms + b.terms) or not b.terms:
        return add(b, call("hinge", excess))
    inside = (_divided(scaled(one, 1, -a.constant), abs(a.lead)) for one in (a, b))
    return _term(abs(a.lead), "maximum", *inside, shift=a.constant)


def _hinge(a: Sum) -> Sum:
    (weight, inner), *others = a.terms
    if not others and isinstance(inner, Call) and inner.name == "hinge" and weight > 0:
        return a if a.constant >= 0 else _hinge(scaled(inner.arguments[0], weight, a.constant))
    return _term(abs(a.lead), "hinge", _divided(a, abs(a.lead)))


def _soft_step(a: Sum) -> Sum:
    return _term(sign := math.copysign(1, a.lead), "soft_step", scaled(a, sign))


def _reciprocal(a: Sum) -> Sum:
    return _term(1 / a.lead, "reciprocal", _divided(a, a.lead))


_RULES: dict[str, Callable[..., Sum]] = {
    "add": add,
    "sub": lambda a, b: add(a, scaled(b, -1)),
    "mul": _product,
    "quotient": lambda a, b: _product(a, call("reciprocal", b)),
    "reciprocal": _reciprocal,
    "maximum": _maximum,
    "minimum": lambda a, b: scaled(_maximum(scaled(a, -1), scaled(b, -1)), -1),
    "hinge": _hinge,
    "absolute": lambda a: _term(abs(a.lead), "absolute", _divided(a, a.lead)),
    "soft_step": _soft_step,
    "square_root": lambda a: _term(math.sqrt(abs(a.lead)), "square_root", _divided(a, abs(a.lead))),
    "log": lambda a: _term(1.0, "log", _divided(a, abs(a.lead)), shift=math.log(abs(a.lead))),
}
_OF_A_NUMBER: dict[str, Callable[[float], float]] = {
    "hinge": lambda value: max(value, 0.0),
    "absolute": abs,
    "soft_step": math.tanh,
    "square_root": lambda value: math.sqrt(abs(value)),
    "log": lambda value: math.log(abs(value) or math.e),  # protected, as a program's is
    "reciprocal": lambda value: 1 / (value or 1),
}
FUNCTIONS = tuple(_RULES)


def call(name: str, *arguments: Sum) -> Sum:
    if name in _OF_A_NUMBER and not arguments[0].terms:
        return Sum(_OF_A_NUMBER[name](arguments[0].constant))
    return _RULES[name](*arguments)


def substituted(one: Sum, inputs: Callable[[int], Sum], least: float = 0) -> Sum:
    """With a sum in place of each input. Inside a call, weights below `least` go."""

    def inner(argument: Sum) -> Sum:
        terms = tuple(term for term in argument.terms if abs(term[0]) >= least)
        return substituted(Sum(argument.constant, terms), inputs, least)

    def replaced(atom: Atom) -> Sum:
        if isinstance(atom, int):
            return inputs(atom)
        return call(atom.name, *map(inner, atom.arguments))

    return add(Sum(one.constant), *(scaled(replaced(atom), weight) for weight, atom in one.terms))


def atoms_in(atom: Atom) -> Iterator[Atom]:
    """Itself, and all that it is made of."""
    yield atom
    for argument in () if isinstance(atom, int) else atom.arguments:
        for _, inner in argument.terms:
            yield from atoms_in(inner)


def shape_of(atom: Atom) -> Hashable:
    """All of it but its numbers."""
    if isinstance(atom, int) or atom.pinned:
        return atom
    return atom.name, frozenset(
        frozenset(shape_of(a) for _, a in one.terms) for one in atom.arguments
    )


def size_of(atom: Atom) -> int:
    """How many times an input is written in it."""
    return sum(isinstance(one, int) for one in atoms_in(atom))


def depth_of(atom: Atom) -> int:
    """How many calls stand one inside another. A monomial reads as one."""
    if isinstance(atom, int) or atom.pinned:
        return int(isinstance(atom, Call))
    return 1 + max(depth_of(inner) for one in atom.arguments for _, inner in one.terms)


def absorbed(one: Sum) -> Iterator[Sum]:
    """Equal sums with a term fewer: w x + c (x + a) B is c (x + a) (B + w / c) - w a."""
    weights = {atom: weight for weight, atom in one.terms}
    for weight, product in one.terms:
        if isinstance(product, int) or product.name != "mul":
            continue
        for factor, other in (product.arguments, product.arguments[::-1]):
            if len(factor.terms) == 1 and (own := weights.get(atom := factor.terms[0][1])):
                rest = tuple(term for term in one.terms if term[1] not in (atom, product))
                joined = call("mul", factor, scaled(other, weight, own))
                yield add(Sum(one.constant - own * factor.constant, rest), joined)


def count_terms(formula: Formula) -> int:
    """Those of its longest output."""
    return max(len(one.terms) for one in formula)
