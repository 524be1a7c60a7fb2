import numpy as np
import plain
import pytest
from decisions import STRATEGY, Case, assert_decides_like_the_plain_search

from cgp_hpc.objectives.gain import LEAST_OWN, ONE, Gain, Tariff, gains, shortfall
from cgp_hpc.objectives.objective import MOST_ERROR
from cgp_hpc.programs import algebra
from cgp_hpc.programs.functions import arities, code_of

NAMES = "add", "sub", "mul", "maximum", "minimum", "absolute", "soft_step"


def summed(values):
    """In the engine's order: block by block, and then the lanes by halves."""
    lanes = sum(values.reshape(-1, 32))
    while len(lanes) > 1:
        lanes = sum(np.split(lanes, 2))
    return float(lanes[0])


def posed(n_rows, size=1):
    rng = np.random.default_rng(n_rows)
    inputs = np.float32(rng.normal(size=(4, n_rows)))
    curvatures = np.float32(rng.uniform(size=n_rows) * (np.arange(n_rows) < n_rows - 5))
    wanted = inputs[0] * abs(inputs[1]) + np.float32(rng.normal(size=n_rows))
    columns = np.vstack([np.ones(n_rows, "f4"), inputs[:2], inputs[:1]])  # one is dependent
    return inputs * np.float32(size), columns, wanted, curvatures


def test_a_gain_is_the_fall_in_squared_error_after_refitting():
    inputs, columns, wanted, weights = posed(320)

    def loss(*more):
        design = (np.vstack([columns, *more]) * weights**0.5).T.astype(float)
        fitted = design @ np.linalg.lstsq(design, wanted * weights**0.5)[0]
        return ((fitted - wanted * weights**0.5) ** 2).sum()

    left = shortfall(columns, wanted * weights, weights)
    terms = np.vstack([inputs, inputs[0] * inputs, inputs[0] * abs(inputs), 0 * inputs])
    assert left.most_gain == pytest.approx(loss(), 1e-5)
    assert gains(left, terms) == pytest.approx([loss() - loss(one) for one in terms], 1e-3, 1e-4)


@pytest.mark.parametrize(
    ("n_rows", "size", "variant"),
    [(32, 1, {"offspring": 1}), (736, 1, {}), (96, 1e15, {"parents": 3})],
)
def test_decisions(n_rows, size, variant):
    """Large inputs overflow and give NaN."""
    inputs, columns, wanted, weights = posed(n_rows, size)
    left = shortfall(columns, wanted * weights, weights)
    labels = np.array([[0.5, 1], [0.7, 1], [0.1, 0], [2, 3]])
    tariff = Tariff(labels, np.arange(len(arities())) / 50, largest=5)

    def written_out(genome, position):
        if position < len(inputs):
            return np.float32(labels[position] / [left.most_gain, 1])
        function, *sources = genome.genes[position]
        own = np.float32([tariff.functions[function] / left.most_gain, 0])
        return sum(written_out(genome, one) for one in sources[: arities()[function]]) + own

    class Priced(Case):
        @np.errstate(all="ignore")
        def error(self, genome):
            [term] = plain.all_outputs(genome, inputs)
            price, size = written_out(genome, genome.genes[-1, 1]).tolist()
            whole = own = np.float64(summed(term * term * weights))
            *explained, along = (summed(term * one) for one in left.directions)
            for part in explained:
                own -= part * part
            share = along * along / (max(own, 0) + LEAST_OWN * whole)
            share = min(share, 1) if share > 0 else 0
            return MOST_ERROR if size > 5 else round((1 - share + price) * ONE)

    case = Priced(
        inputs, lambda: Gain(left, tariff), None, lambda e: (1 - e / ONE) * left.most_gain
    )
    functions = list(map(code_of, NAMES))
    strategy = STRATEGY._replace(nodes=8, functions=functions, solved_error=0, **variant)
    search = assert_decides_like_the_plain_search(case, strategy, 0)
    assert search.trace()[1][-1] > search.trace()[1][0]


def test_the_algebra_is_numpys():
    a, b = np.float32(np.random.default_rng(0).normal(size=(2, 7, 2080)))
    square = a.astype(float) @ a.T
    assert algebra.products(a, b[:3]) == pytest.approx(a.astype(float) @ b[:3].T, abs=1e-4)
    assert algebra.products(a, a, symmetric=True) == pytest.approx(square, abs=1e-3)
    assert algebra.inverse(square) == pytest.approx(np.linalg.inv(square), 1e-9)
    assert algebra.exp(a) == pytest.approx(np.exp(a), 1e-6)
    assert algebra.log(abs(a)) == pytest.approx(np.log(abs(a)), 1e-6)
