"""The node functions. Each is declared here once, for every engine and export."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from ..compiler.lanes import Block, square_root, where
from ..registry import FUNCTIONS
from .elementary import cosine, exponential, logarithm, magnitude, sine

GUARD = 1e-4  # division and logarithm give 1 for an argument this close to zero


class Gate(NamedTuple):
    """What a function does to zeros and ones, if it can be part of a circuit."""

    truth: str  # its values, with the arguments counting up in binary: "0001" for and
    verilog: str


class Scalar(NamedTuple):
    """A plug-in's function of numbers. Its NumPy form calls it by `symbol`."""

    symbol: str
    compiled: Callable[..., float]
    statements: tuple[str, ...]  # that define it; none if its source would not run by itself


class Function(NamedTuple):
    """The printed forms name their arguments {0} to {3}."""

    name: str
    arity: int
    kernel: Callable[[Block, Block, Block, Block], Block]  # it ignores what it does not need
    numpy: str
    sympy: str
    latex: str
    gate: Gate | None = None
    scalar: Scalar | None = None


def _operator(name: str, kernel: Any, symbol: str, latex: str) -> Function:
    form = f"{{0}} {symbol} {{1}}"
    return Function(name, 2, kernel, form, form, f"{{0}} {latex} {{1}}")


def _elementary(name: str, kernel: Any) -> Function:
    # Rounding from float64 gives the same float32 on every machine; NumPy's own does not.
    return Function(
        name, 1, kernel, f"np.{name}({{0}}, dtype=float)", f"sp.{name}({{0}})", f"\\{name} {{0}}"
    )


def _extreme(name: str, sign: str, kernel: Any) -> Function:
    forms = f"np.where({{0}} {sign} {{1}}, {{0}}, {{1}})", f"sp.{name.title()}({{0}}, {{1}})"
    return Function(f"{name}imum", 2, kernel, *forms, f"\\{name}({{0}}, {{1}})")


def _test(name: str, arity: int, kernel: Any, condition: str, sympy: str = "") -> Function:
    """A function that gives 1 or 0. Above zero counts as true."""
    piecewise = f"sp.Piecewise((1, {sympy or condition}), (0, True))"
    return Function(name, arity, kernel, condition, piecewise, latex_call(name, arity))


def _gate(name: str, truth: str, kernel: Any, verilog: str) -> Function:
    condition = verilog.format("({0} > 0)", "({1} > 0)")
    return _test(name, len(truth) // 2, kernel, condition)._replace(gate=Gate(truth, verilog))


def latex_call(name: str, arity: int) -> str:
    arguments = ", ".join(f"{{{index}}}" for index in range(arity))
    return f"\\mathrm{{{{{name}}}}}({arguments})".replace("_", r"\_")


# A genome lists its functions by code, so the order here is part of what a seed gives.
_BUILT_IN = (
    _operator("add", lambda a, b, c, d: a + b, "+", "+"),
    _operator("sub", lambda a, b, c, d: a - b, "-", "-"),
    _operator("mul", lambda a, b, c, d: a * b, "*", r"\cdot"),
    Function(
        "div",
        2,
        lambda a, b, c, d: where(magnitude(b) <= GUARD, 1, a / b),
        f"np.where(abs({{1}}) <= {GUARD}, 1, {{0}} / {{1}})",
        f"sp.Piecewise((1, abs({{1}}) <= {GUARD}), ({{0}} / {{1}}, True))",
        "{0} / {1}",
    ),
    _elementary("sin", lambda a, b, c, d: sine(a)),
    _elementary("cos", lambda a, b, c, d: cosine(a)),
    Function(
        "log",
        1,
        lambda a, b, c, d: where(magnitude(a) <= GUARD, 1, logarithm(magnitude(a))),
        f"np.where(abs({{0}}) <= {GUARD}, 1, np.log(abs({{0}}), dtype=float))",
        f"sp.Piecewise((1, abs({{0}}) <= {GUARD}), (sp.log(abs({{0}})), True))",
        r"\ln |{0}|",
    ),
    _elementary("exp", lambda a, b, c, d: exponential(a)),
    Function(
        "quotient",
        2,
        lambda a, b, c, d: where(b == 0, 1, a / b),
        "np.where({1} == 0, 1, {0} / {1})",
        "sp.Piecewise((1, sp.Eq({1}, 0)), ({0} / {1}, True))",
        "{0} / {1}",
    ),
    Function(
        "if",
        3,
        lambda a, b, c, d: where(a > 0, b, c),
        "np.where({0} > 0, {1}, {2})",
        "sp.Piecewise(({1}, {0} > 0), ({2}, True))",
        latex_call("if", 3),
    ),
    Function(
        "iflte",
        4,
        lambda a, b, c, d: where(a <= b, c, d),
        "np.where({0} <= {1}, {2}, {3})",
        "sp.Piecewise(({2}, {0} <= {1}), ({3}, True))",
        latex_call("iflte", 4),
    ),
    _gate("and", "0001", lambda a, b, c, d: where((a > 0) & (b > 0), 1, 0), "{0} & {1}"),
    _gate("or", "0111", lambda a, b, c, d: where((a > 0) | (b > 0), 1, 0), "{0} | {1}"),
    _gate("nand", "1110", lambda a, b, c, d: where((a > 0) & (b > 0), 0, 1), "~({0} & {1})"),
    _gate("nor", "1000", lambda a, b, c, d: where((a > 0) | (b > 0), 0, 1), "~({0} | {1})"),
    _gate("xor", "0110", lambda a, b, c, d: where((a > 0) ^ (b > 0), 1, 0), "{0} ^ {1}"),
    _gate("not", "10", lambda a, b, c, d: where(a > 0, 0, 1), "~{0}"),
    _test("eq", 2, lambda a, b, c, d: where(a == b, 1, 0), "{0} == {1}", "sp.Eq({0}, {1})"),
    _test(
        "approx",
        2,
        lambda a, b, c, d: where(
            (magnitude(a - b) <= magnitude(a) * 0.1) | (magnitude(a - b) <= magnitude(b) * 0.1),
            1,
            0,
        ),
        "(abs({0} - {1}) <= abs({0}) * 0.1) | (abs({0} - {1}) <= abs({1}) * 0.1)",
    ),
    _gate("xnor", "1001", lambda a, b, c, d: where((a > 0) ^ (b > 0), 0, 1), "~({0} ^ {1})"),
    _gate("and_not", "0010", lambda a, b, c, d: where(b > 0, 0, where(a > 0, 1, 0)), "{0} & ~{1}"),
    _extreme("max", ">", lambda a, b, c, d: where(a > b, a, b)),
    _extreme("min", "<", lambda a, b, c, d: where(a < b, a, b)),
    Function("absolute", 1, lambda a, b, c, d: magnitude(a), "abs({0})", "abs({0})", "|{0}|"),
    Function(
        "soft_step",
        1,
        lambda a, b, c, d: 1 - 2 / (exponential(a + a) + 1),
        "1 - 2 / (np.exp(2 * {0}, dtype=float) + 1)",
        "sp.tanh({0})",
        r"\tanh {0}",
    ),
    Function(
        "square_root",
        1,
        lambda a, b, c, d: square_root(magnitude(a)),
        "np.sqrt(abs({0}))",
        "sp.sqrt(abs({0}))",
        r"\sqrt{{|{0}|}}",
    ),
)
for _function in _BUILT_IN:
    FUNCTIONS.add(_function.name, _function)


def code_of(name: str) -> int:
    """A function's place among those registered, by which programs name it in this process."""
    return list(FUNCTIONS).index(name)


def function_at(code: int) -> Function:
    return FUNCTIONS[list(FUNCTIONS)[code]]


def arities() -> np.ndarray:
    """By code."""
    return np.array([function.arity for function in FUNCTIONS.values()], np.uint32)
