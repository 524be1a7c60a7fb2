import itertools

import numpy as np
import pytest

from cgp_hpc.programs.evaluate import evaluate
from cgp_hpc.programs.functions import code_of
from cgp_hpc.programs.program import NODE, Program
from cgp_hpc.registry import FUNCTIONS

GUARD = np.float32(1e-4)
EDGES = np.array([0, np.inf, np.nan, 1e-45, GUARD, 1, 1e5, 88.72284, 87.33655, 103.97208], "f4")


def apply(name, *arguments):
    count = len(arguments)
    node = code_of(name), np.arange(4) % count, 0
    return evaluate(Program(count, np.array([node], NODE), np.array([count])), np.stack(arguments))[
        0
    ]


@pytest.fixture(scope="module")
def numbers():
    """Every sign and exponent, the range where values are usual, and both sides of each edge."""
    rng = np.random.default_rng(0)
    any_bits = rng.integers(2**32, size=2_000_000, dtype=np.uint32).view(np.float32)
    usual = rng.normal(size=1_000_000) * rng.choice([1, 50, 1e5], 1_000_000)
    edges = np.concatenate([EDGES, np.nextafter(EDGES, 0), np.nextafter(EDGES, np.inf)])
    return np.concatenate([edges, -edges, any_bits, usual.astype(np.float32)])


@pytest.fixture(autouse=True)
def quiet_arithmetic():
    with np.errstate(all="ignore"):
        yield


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("add", np.add),
        ("sub", np.subtract),
        ("mul", np.multiply),
        ("div", lambda a, b: np.where(abs(b) <= GUARD, np.float32(1), a / b)),
    ],
)
def test_arithmetic_is_exactly_ieee(numbers, name, expected):
    edges = numbers[: 6 * len(EDGES)]
    a = np.concatenate([numbers, np.repeat(edges, len(edges))])
    b = np.concatenate([numbers[::-1], np.tile(edges, len(edges))])
    assert np.array_equal(apply(name, a, b), expected(a, b), equal_nan=True)


def split_by_finiteness(found, exact):
    finite = np.isfinite(exact.astype(np.float32))
    assert np.array_equal(found[~finite], exact[~finite].astype(np.float32), equal_nan=True)
    return found[finite], exact[finite]


@pytest.mark.parametrize("name", ["sin", "cos"])
def test_waves_are_within_an_absolute_error(numbers, name):
    exact = getattr(np, name)(numbers.astype(float))
    found, exact = split_by_finiteness(apply(name, numbers), exact)
    assert abs(found - exact).max() <= 1.5e-7


@pytest.mark.parametrize(
    ("name", "expected"),
    [("exp", np.exp), ("log", lambda a: np.where(abs(a) <= GUARD, 1, np.log(abs(a))))],
)
def test_exp_and_log_are_within_units_in_the_last_place(numbers, name, expected):
    found, exact = split_by_finiteness(apply(name, numbers), expected(numbers.astype(float)))
    assert (abs(found - exact) / np.spacing(abs(exact).astype(np.float32))).max() <= 1.5


@pytest.mark.parametrize("name", FUNCTIONS)
def test_a_value_does_not_depend_on_its_neighbours(numbers, name):
    rng = np.random.default_rng(1)
    arguments, order = rng.choice(numbers, (4, 300_000)), rng.permutation(300_000)
    in_place = apply(name, *arguments)[order]
    assert np.array_equal(apply(name, *arguments[:, order]), in_place, equal_nan=True)


def near(a, b):
    return abs(a - b) <= np.float32(0.1) * max(abs(a), abs(b))


MEANINGS = {
    "quotient": lambda a, b, c, d: a / b if b else 1,
    "if": lambda a, b, c, d: b if a > 0 else c,
    "iflte": lambda a, b, c, d: c if a <= b else d,
    "and": lambda a, b, c, d: a > 0 and b > 0,
    "or": lambda a, b, c, d: a > 0 or b > 0,
    "nand": lambda a, b, c, d: not (a > 0 and b > 0),
    "nor": lambda a, b, c, d: not (a > 0 or b > 0),
    "xor": lambda a, b, c, d: (a > 0) != (b > 0),
    "not": lambda a, b, c, d: not a > 0,
    "xnor": lambda a, b, c, d: (a > 0) == (b > 0),
    "and_not": lambda a, b, c, d: a > 0 and not b > 0,
    "eq": lambda a, b, c, d: a == b,
    "approx": lambda a, b, c, d: near(a, b),
}


@pytest.mark.parametrize("name", MEANINGS)
def test_each_argument_has_its_own_meaning(name):
    rows = np.float32(list(itertools.product([-2, 0, 1, 1.05, 3, np.nan], repeat=4)))
    expected = np.float32([MEANINGS[name](*row) for row in rows])
    assert np.array_equal(apply(name, *rows.T), expected, equal_nan=True)


@pytest.mark.parametrize("function", [one for one in FUNCTIONS.values() if one.gate])
def test_a_gate_is_its_function_on_zeros_and_ones(function):
    rows = np.float32(list(itertools.product([0, 1], repeat=function.arity)))
    assert apply(function.name, *rows.T).tolist() == [int(bit) for bit in function.gate.truth]
