"""From a formula to an ordinary program, and back.

The program holds each input within limits before it uses it, which keeps every value finite.
"""

from collections.abc import Mapping

import numpy as np

from ..programs.functions import code_of, function_at
from ..programs.program import CONSTANT, MOST_ARGUMENTS, NODE, UNUSED, Program
from .expression import FUNCTIONS, Atom, Formula, Sum, alone, call

Limits = Mapping[int, tuple[float, float]]  # by input
MOST_WRITTEN = 10**5  # symbols; shared nodes could make an expression of any length


class _Builder:
    """Makes each distinct node once."""

    def __init__(self, n_inputs: int, limits: Limits) -> None:
        self._n_inputs, self._limits = n_inputs, limits
        self.nodes: dict[tuple[int, tuple[int, ...], float], int] = {}

    def _node(self, code: int, arguments: tuple[int, ...], value: float) -> int:
        key = code, (arguments + (UNUSED,) * MOST_ARGUMENTS)[:MOST_ARGUMENTS], value
        return self.nodes.setdefault(key, self._n_inputs + len(self.nodes))

    def _constant(self, value: float) -> int:
        return self._node(CONSTANT, (), value)

    def _call(self, name: str, *arguments: int) -> int:
        return self._node(code_of(name), arguments, 0.0)

    def _atom(self, atom: Atom) -> int:
        if isinstance(atom, int):
            low, high = map(self._constant, self._limits[atom])
            return self._call("minimum", self._call("maximum", atom, low), high)
        arguments = [self.sum(argument) for argument in atom.arguments]
        if atom.name == "hinge":
            return self._call("maximum", *arguments, self._constant(0.0))
        if atom.name == "reciprocal":
            return self._call("quotient", self._constant(1.0), *arguments)
        return self._call(atom.name, *arguments)

    def sum(self, one: Sum) -> int:
        parts = [
            self._atom(atom)
            if weight == 1
            else self._call("mul", self._constant(weight), self._atom(atom))
            for weight, atom in one.terms
        ]
        if one.constant or not parts:
            parts.append(self._constant(one.constant))
        total, *others = parts
        for part in others:
            total = self._call("add", total, part)
        return total


def as_program(formula: Formula, n_inputs: int, limits: Limits) -> Program:
    builder = _Builder(n_inputs, limits)
    outputs = np.array([builder.sum(one) for one in formula])
    return Program(n_inputs, np.array(list(builder.nodes), NODE), outputs)


def as_formula(program: Program) -> tuple[Formula, Limits] | None:
    """None unless the program is a formula's."""
    sums: dict[int, Sum] = {}
    floors: dict[int, tuple[int, float]] = {}  # by position: an input that has its lower limit
    limits: dict[int, tuple[float, float]] = {}
    written = [1] * program.n_inputs
    for position, (code, arguments, value) in enumerate(program.nodes.tolist(), program.n_inputs):
        arguments = arguments[arguments != UNUSED].tolist()
        written.append(1 + sum(written[one] for one in arguments))
        if code == CONSTANT:
            sums[position] = Sum(value)
            continue
        name, first, last = function_at(code).name, arguments[0], sums.get(arguments[-1])
        is_limit = last is not None and not last.terms
        if last and is_limit and name == "maximum" and first < program.n_inputs:
            floors[position] = first, last.constant
        elif last and is_limit and name == "minimum" and first in floors:
            index, low = floors[first]
            if limits.setdefault(index, (low, last.constant)) != (low, last.constant):
                return None
            sums[position] = alone(index)
        elif name in FUNCTIONS and sums.keys() >= {*arguments} and written[-1] < MOST_WRITTEN:
            if name in ("log", "quotient") and is_limit:  # no formula has such a protected value
                return None
            sums[position] = call(name, *(sums[one] for one in arguments))
        else:
            return None
    if not sums.keys() >= {*(outputs := program.outputs.tolist())}:
        return None
    return tuple(sums[one] for one in outputs), limits
