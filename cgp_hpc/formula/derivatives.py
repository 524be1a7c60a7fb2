"""An expression's values on the rows, and their slopes in each of its free numbers.

The numbers go in one order: a sum's constant, then each term's weight and the numbers inside it.
Those that simplifying has fixed at 0 or 1 are not among them.
"""

from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np

from ..programs.algebra import exp, log
from .expression import OF_POSITIVES, Atom, Call, Sum

MARGIN = 1e-3  # how far a tuned logarithm's or reciprocal's argument stays above 0
FLAT = 9  # from here on, tanh is 1 in float32


class Traced(NamedTuple):
    """A sum's values and then its atoms', or an atom's and then its arguments'."""

    values: np.ndarray
    inner: list["Traced"]


def _soft_step(a: np.ndarray) -> np.ndarray:
    return 1 - 2 / (exp(2 * np.minimum(np.maximum(a, -FLAT), FLAT)) + 1)


# Each function, and its slopes from its value and its arguments.
_CALCULUS: dict[str, tuple[Callable[..., Any], Callable[..., Any]]] = {
    "mul": (np.multiply, lambda _, a, b: (b, a)),
    "maximum": (np.maximum, lambda _, a, b: (a > b, a <= b)),
    "hinge": (lambda a: np.maximum(a, 0), lambda _, a: (a > 0,)),
    "absolute": (np.abs, lambda _, a: (np.sign(a),)),
    "soft_step": (_soft_step, lambda value, _: (1 - value * value,)),
    "log": (log, lambda _, a: (1 / a,)),
    "square_root": (lambda a: np.sqrt(abs(a)), lambda value, _: (0.5 / value,)),
    "reciprocal": (np.reciprocal, lambda value, _: (-value * value,)),
}


def _fixed(name: str, place: int) -> tuple[bool, bool]:
    """Of an argument: whether its constant is, and whether its first weight is."""
    is_first = place == 0
    return name == "maximum" and is_first, name == "mul" or (name != "soft_step" and is_first)


def trace_atom(atom: Atom, inputs: np.ndarray) -> Traced:
    if isinstance(atom, int):
        return Traced(inputs[atom], [])
    inner = [trace(argument, inputs) for argument in atom.arguments]
    return Traced(_CALCULUS[atom.name][0](*[one.values for one in inner]), inner)


def combine(one: Sum, atoms: list[Traced], n_lanes: int) -> Traced:
    if not atoms:
        return Traced(np.full(n_lanes, one.constant, np.float32), [])
    values: Any = one.constant
    for (weight, _), atom in zip(one.terms, atoms, strict=True):
        values = values + (atom.values if weight == 1 else weight * atom.values)
    return Traced(values, atoms)


def trace(one: Sum, inputs: np.ndarray) -> Traced:
    return combine(one, [trace_atom(atom, inputs) for _, atom in one.terms], inputs.shape[1])


def argument_slopes(atom: Call, traced: Traced, outer: Any) -> list[np.ndarray]:
    """An output's slope in each argument, given that in the call."""
    own = _CALCULUS[atom.name][1](traced.values, *[one.values for one in traced.inner])
    return [np.multiply(outer, one, dtype=np.float32) for one in own]


def inner_slopes(
    atom: Call, traced: Traced, outer: Any, numbers: list[float], slopes: list[np.ndarray]
) -> None:
    """Append each number inside a call and the output's slope in it, given that in the call."""
    for place, slope in enumerate(argument_slopes(atom, traced, outer)):
        argument = atom.arguments[place]
        has_fixed_constant, is_fixed = _fixed(atom.name, place)
        if not has_fixed_constant:
            numbers.append(argument.constant)
            slopes.append(slope)
        for (weight, inner), below in zip(argument.terms, traced.inner[place].inner, strict=True):
            if not is_fixed:
                numbers.append(weight)
                slopes.append(slope * below.values)
            is_fixed = False
            if isinstance(inner, Call) and not inner.pinned:
                inner_slopes(inner, below, slope * weight, numbers, slopes)


def inner_numbers(atom: Atom) -> list[float]:
    if isinstance(atom, int) or atom.pinned:
        return []
    numbers = []
    for place, argument in enumerate(atom.arguments):
        has_fixed_constant, is_fixed = _fixed(atom.name, place)
        numbers += [argument.constant] * (not has_fixed_constant)
        for index, (weight, inner) in enumerate(argument.terms):
            numbers += [weight] * (index > 0 or not is_fixed) + inner_numbers(inner)
    return numbers


def with_numbers(atom: Atom, numbers: Iterator[float], limits: np.ndarray) -> Atom:
    if isinstance(atom, int) or atom.pinned:
        return atom
    arguments = []
    for place, argument in enumerate(atom.arguments):
        has_fixed_constant, is_fixed = _fixed(atom.name, place)
        constant, terms = argument.constant if has_fixed_constant else next(numbers), []
        for weight, inner in argument.terms:
            weight, is_fixed = weight if is_fixed else next(numbers), False
            terms.append((weight, with_numbers(inner, numbers, limits)))
        if atom.name in OF_POSITIVES:  # only ever of one input
            [(weight, inner)] = terms
            constant = max(constant, MARGIN - float((weight * limits[inner]).min()))
        arguments.append(Sum(constant, tuple(terms)))
    return Call(atom.name, tuple(arguments))
