import numpy as np
import pytest

from cgp_hpc.formula.conversion import as_formula, as_program
from cgp_hpc.formula.expression import Sum, add, alone, call, scaled, substituted
from cgp_hpc.formula.rows import Rows
from cgp_hpc.formula.tuning import Scale, bowl_of, changed, moved, on_rows
from cgp_hpc.formula.units import EXACT, Columns, Unit
from cgp_hpc.programs.evaluate import evaluate

INPUTS = np.float32(np.random.default_rng(0).uniform(-2, 2, size=(3, 200)))
LIMITS = dict.fromkeys(range(3), (-2.0, 2.0))
MEANINGS = {
    "add": np.add,
    "sub": np.subtract,
    "mul": np.multiply,
    "maximum": np.maximum,
    "minimum": np.minimum,
    "absolute": np.abs,
    "soft_step": np.tanh,
    "hinge": lambda a: np.maximum(a, 0),
}


def random_sum(rng, depth):
    """Simplified, and the values of what was written."""
    index, (weight, shift) = int(rng.integers(3)), rng.normal(size=2).round(1).tolist()
    if depth:
        name = str(rng.choice(list(MEANINGS)))
        arity = 1 if name in ("absolute", "soft_step", "hinge") else 2
        sums, values = zip(
            *(random_sum(rng, rng.integers(depth)) for _ in range(arity)), strict=True
        )
        one, value = call(name, *sums), MEANINGS[name](*values)
    elif rng.random() < 0.2:
        name = str(rng.choice(["log", "reciprocal"]))
        one, value = (
            call(name, scaled(alone(index), 2, 5)),
            getattr(np, name)(2 * INPUTS[index] + 5),
        )
    else:
        one, value = alone(index), INPUTS[index].astype(float)
    return scaled(one, weight, shift), weight * value + shift


def values_of(formula):
    return evaluate(as_program(formula, 3, LIMITS), INPUTS)


def test_simplifying_and_converting_keep_the_values():
    rng = np.random.default_rng(0)
    for _ in range(300):
        one, expected = random_sum(rng, 4)
        assert values_of((one,))[0] == pytest.approx(expected, abs=1e-4)
        formula, _ = as_formula(as_program((one,), 3, LIMITS))
        assert values_of(formula)[0] == pytest.approx(expected, abs=1e-4)


def test_like_terms_are_gathered():
    x, y = alone(0), alone(1)
    assert call("sub", add(x, y), y) == x
    assert call("maximum", add(x, Sum(1)), x) == add(x, Sum(1))
    assert call("hinge", scaled(call("hinge", x), 2, -2)) == scaled(
        call("hinge", add(x, Sum(-1))), 2
    )


def test_rounding_keeps_the_values_of_columns_far_from_zero():
    rng, units = np.random.default_rng(1), [Unit(1.7e9, 310.0), Unit(-2e-7, 3e-9), Unit(0, 1)]
    columns = Columns(dict(enumerate(units)), LIMITS)
    for _ in range(100):
        one, expected = random_sum(rng, 3)
        for tolerance in (EXACT, 1e-3):
            short = columns.rounded(columns.from_inputs((one,)), tolerance)
            found = values_of(columns.to_inputs(short))[0]
            assert found == pytest.approx(
                expected, abs=50 * tolerance * float(1 + abs(expected).max())
            )


@pytest.mark.parametrize(("n_outputs", "has_classes"), [(1, False), (1, True), (3, True)])
def test_slopes_are_those_of_the_cost(n_outputs, has_classes):
    rng, scale = np.random.default_rng(n_outputs + has_classes), Scale(1, 1, 1)
    wanted = rng.integers(3, size=200) == np.arange(n_outputs)[:, None]
    rows = Rows.of(INPUTS, wanted, rng.uniform(size=200), np.ones(200), has_classes, np.zeros(3))
    sums = (add(*(random_sum(rng, 2)[0] for _ in range(8))) for _ in range(n_outputs))
    fit = on_rows(rows, tuple(scaled(one, 0.3) for one in sums))
    loose = dict.fromkeys(range(n_outputs), range(99))
    bowl = bowl_of(fit, loose, scale)

    def cost(step):
        return changed(fit, moved(fit, loose, bowl.numbers + step), in_place=True).cost(scale)

    slopes = [(cost(-step) - cost(step)) / 4e-3 for step in 1e-3 * np.eye(len(bowl.numbers))]
    assert bowl.downhill == pytest.approx(slopes, rel=0.01, abs=0.3)


def test_a_faded_weight_inside_a_term_goes():
    faded = call("absolute", add(alone(0), scaled(alone(1), 1e-20)))
    assert substituted(faded, alone) == faded
    assert substituted(faded, alone, least=1e-12) == call("absolute", alone(0))
