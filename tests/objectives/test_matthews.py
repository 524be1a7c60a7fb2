import numpy as np
import plain
import pytest
from decisions import (
    STRATEGY,
    Case,
    assert_decides_like_the_plain_search,
    finish,
    new_search,
    random_problem,
)
from sklearn.metrics import matthews_corrcoef

from cgp_hpc.objectives.matthews import Matthews


def correlating(seed, n_classes, n_rows):
    problem = random_problem(np.random.default_rng(seed), 4, n_classes, n_rows)
    targets = problem.targets
    return targets, Case(
        problem.inputs,
        lambda: Matthews(targets, problem.n_outputs),
        lambda outputs: 1 - plain.matthews(outputs, targets),
    )


@pytest.mark.parametrize("seed", range(12))
def test_decisions(seed):
    _, case = correlating(seed, [2, 2, 3, 9][seed % 4], [5, 64, 900][seed % 3])
    assert_decides_like_the_plain_search(case, STRATEGY._replace(parents=1 + seed // 8), seed)


@pytest.mark.parametrize("n_classes", [2, 5])
def test_the_score_is_scikit_learns(n_classes):
    targets, case = correlating(0, n_classes, 1000)
    search = finish(new_search(case, STRATEGY, 0))
    predicted = plain.predictions(plain.all_outputs(search.last_generation()[0], case.inputs))
    assert search.trace()[1][-1] == pytest.approx(matthews_corrcoef(targets, predicted), abs=1e-12)
    assert search.trace()[1][-1] > 0.2
