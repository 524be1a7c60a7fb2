import operator

import numpy as np
import plain
import pytest
from decisions import STRATEGY, Case, assert_decides_like_the_plain_search, finish, new_search
from sklearn import metrics

from cgp_hpc.errors import InputError
from cgp_hpc.objectives.residuals import POWERS, Residuals

METRICS = {
    "absolute": lambda *both: -metrics.mean_absolute_error(*both),
    "squared": lambda *both: -metrics.mean_squared_error(*both),
    "r2": metrics.r2_score,
}


def regression(inputs, targets, kind):
    power, scale = POWERS[kind], Residuals(targets, kind).new_state(1, 1).loss.scale

    def mean_error(outputs):
        return plain.fixed_point_error(outputs, targets, power, scale) / scale**power / targets.size

    return Case(np.float32(inputs), lambda: Residuals(targets, kind), mean_error, operator.neg)


@pytest.mark.parametrize("kind", ["absolute", "squared"])
@pytest.mark.parametrize(
    ("n_outputs", "n_rows", "size", "variant"),
    [(1, 20, 1, {}), (1, 700, 100, {}), (3, 64, 1, {"parents": 3}), (2, 97, 1e-6, {})],
)
def test_decisions(kind, n_outputs, n_rows, size, variant):
    """Large inputs overflow and give NaN, and small targets saturate the errors."""
    inputs = np.random.default_rng(n_rows).normal(size=(3, n_rows)) * max(size, 1)
    targets = size * (inputs**2 + inputs[::-1])[:n_outputs]
    strategy = STRATEGY._replace(solved_error=0.01 * min(size, 1) ** 2, **variant)
    assert_decides_like_the_plain_search(regression(inputs, targets, kind), strategy, 0)


@pytest.mark.parametrize("kind", METRICS)
@pytest.mark.parametrize(("size", "offset"), [(1, 0), (1e-30, 0), (1e30, 0), (1, 1000)])
def test_the_score_is_the_metric_at_any_scale(kind, size, offset):
    rng = np.random.default_rng(0)
    targets = np.float32(size * rng.normal(size=5000) + offset)
    inputs = targets + size * rng.normal(size=(3, 5000)) * [[1], [0.1], [3]]
    case = regression(inputs, targets, kind)
    search = finish(
        new_search(case, STRATEGY._replace(nodes=3, functions=[0, 1], solved_error=0), 0)
    )
    [found] = plain.all_outputs(search.last_generation()[0], case.inputs).astype(float)
    assert metrics.r2_score(targets.astype(float), found) > 0.98
    expected = METRICS[kind](targets.astype(float), found)
    assert search.trace()[1][-1] == pytest.approx(expected, rel=1e-4 if offset else 1e-6, abs=0)


@pytest.mark.parametrize("bad", [np.nan, np.inf, -np.inf])
@pytest.mark.parametrize("kind", METRICS)
def test_one_row_that_is_not_finite_is_the_worst_error(bad, kind):
    targets = np.arange(100.0)
    case = regression([[*targets[:-1], bad]], targets, kind)
    search = finish(new_search(case, STRATEGY._replace(functions=[0], solved_error=1e300), 0))
    assert not search.solved
    assert search.trace()[1].tolist() == [-np.inf]


@pytest.mark.parametrize("target", [0, 5])
def test_constant_targets_are_met_exactly(target):
    inputs = [np.arange(9), np.full(9, 5)]
    case = regression(inputs, np.full(9, target), "squared")
    assert finish(new_search(case, STRATEGY._replace(solved_error=0), 0)).trace()[1][-1] == 0


def test_targets_beyond_float32_are_refused():
    with pytest.raises(InputError, match="finite"):
        Residuals(np.array([0, 1e39]), "absolute")
