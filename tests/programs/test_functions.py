import numpy as np
import pytest

from cgp_hpc.programs.evaluate import evaluate
from cgp_hpc.programs.functions import CODES
from cgp_hpc.programs.program import NODE, Program

GUARD = np.float32(1e-4)
EDGES = np.array([0, np.inf, np.nan, 1e-45, GUARD, 1, 1e5, 88.72284, 87.33655, 103.97208], "f4")


def apply(name, a, b):
    program = Program(2, np.array([(CODES[name], (0, 1, 1, 0), 0)], NODE), np.array([2]))
    return evaluate(program, np.stack([a, b]))[0]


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
    found, exact = split_by_finiteness(apply(name, numbers, numbers), exact)
    assert abs(found - exact).max() <= 1.5e-7


@pytest.mark.parametrize(
    ("name", "expected"),
    [("exp", np.exp), ("log", lambda a: np.where(abs(a) <= GUARD, 1, np.log(abs(a))))],
)
def test_exp_and_log_are_within_units_in_the_last_place(numbers, name, expected):
    found, exact = split_by_finiteness(
        apply(name, numbers, numbers), expected(numbers.astype(float))
    )
    assert (abs(found - exact) / np.spacing(abs(exact).astype(np.float32))).max() <= 1.5


@pytest.mark.parametrize("name", CODES)
def test_a_value_does_not_depend_on_its_neighbours(numbers, name):
    order = np.random.default_rng(1).permutation(len(numbers))
    shuffled = numbers[order]
    in_place = apply(name, numbers, numbers)[order]
    assert np.array_equal(apply(name, shuffled, shuffled), in_place, equal_nan=True)
