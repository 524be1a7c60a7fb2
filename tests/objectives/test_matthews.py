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

import cgp_hpc
from cgp_hpc.learners.settings import CgpSettings
from cgp_hpc.objectives.matthews import Matthews
from cgp_hpc.programs.program import Program
from cgp_hpc.registry import METRICS, PROBLEMS
from cgp_hpc.runs.execute import execute, retest
from cgp_hpc.study.identity import Condition, Config, Design, Run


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


@pytest.mark.filterwarnings("ignore:A single label")
@pytest.mark.parametrize("seed", range(8))
def test_the_metric_is_scikit_learns_for_a_population_and_for_pooled_folds(seed):
    rng, metric = np.random.default_rng(seed), METRICS["matthews"]
    targets = rng.integers(1 + seed % 4, size=[3, 200][seed // 4])
    population = np.where(rng.random((3, len(targets))) < 0.6, targets, rng.integers(5))
    population[0] = 0
    expected = [matthews_corrcoef(targets, predicted) for predicted in population]
    assert metric.score(population, targets) == pytest.approx(expected)
    predicted = population[-1]
    labels = targets[predicted == targets], targets, predicted
    counts = (np.bincount(one, minlength=5) for one in labels)
    assert metric.pool(*counts) == pytest.approx(expected[-1])


@pytest.mark.parametrize("protocol", ["corrected", "published"])
def test_a_run_trains_and_is_tested_on_it(protocol):
    settings, cancer = CgpSettings(score="matthews", iterations=300), PROBLEMS["cancer"].load()
    run = Run(Design(1, protocol), Config(Condition("cancer", "none", 0), settings), "final", 0, 0)
    figures, details = execute(run, cancer)
    program = Program(len(cancer.columns), details["nodes"], details["outputs"])
    predicted, test = retest(run, cancer, program)
    assert figures["test_score"] == pytest.approx(matthews_corrcoef(test.targets, predicted))


def test_an_estimator_takes_it_with_the_other_operators():
    X, y = PROBLEMS["cancer"].load().values.T, PROBLEMS["cancer"].load().labels
    operators = {"selection": "tournament", "population": 21, "crossover": "uniform"}
    fitted = cgp_hpc.CGPClassifier(metric="matthews", evaluations=1021, random_state=0, **operators)
    assert matthews_corrcoef(y, fitted.fit(X, y).predict(X)) == pytest.approx(fitted.trace_[1][-1])
    assert fitted.n_iter_ == 50
    with pytest.raises(ValueError, match="dag needs selection: plus"):
        fitted.set_params(dag=True).fit(X, y)
    with pytest.warns(UserWarning, match="population has no effect"):
        cgp_hpc.CGPClassifier(metric="matthews", iterations=1, population=9).fit(X, y)
    not_its_own = CgpSettings().values().keys() - fitted.get_params().keys()
    assert not_its_own == {"learner", "score", "filter", "max_correlation", "significance"}
