"""What is registered at run time, after a search has been compiled, is really applied."""

import numpy as np
import pytest
from decisions import STRATEGY, assert_decides_like_the_plain_search, new_search, random_problem

from cgp_hpc.cartesian.operators.mutation import change_gene, count_genes
from cgp_hpc.compiler.lanes import where
from cgp_hpc.learners import Watch, cgp
from cgp_hpc.learners.settings import CgpSettings
from cgp_hpc.programs.functions import Function, code_of
from cgp_hpc.registry import FUNCTIONS, MUTATIONS


@pytest.fixture(autouse=True)
def problem(monkeypatch):
    problem = random_problem(np.random.default_rng(0), 3, 2, 200)
    cgp.fit(problem, CgpSettings(iterations=1), 0, Watch())
    for registry in (FUNCTIONS, MUTATIONS):
        monkeypatch.setattr(registry, "_things", dict(registry))
        monkeypatch.setattr(registry, "sources", {})
    return problem


def test_a_function(problem):
    FUNCTIONS.add("max", Function("max", 2, lambda a, b, c, d: where(a > b, a, b), "", "", ""))
    inputs = np.random.default_rng(1).normal(size=(6, 300)).astype(np.float32)
    any_positive = problem._replace(inputs=inputs, targets=(inputs[:3].max(axis=0) > 0) * 1)
    fit = cgp.fit(any_positive, CgpSettings(nodes=20, functions=("max",)), 0, Watch())
    assert fit.train_score == pytest.approx(1)
    assert np.array_equal(fit.candidates[0].predict(inputs), any_positive.targets)
    strategy = STRATEGY._replace(functions=[code_of("max"), code_of("sub")])
    assert_decides_like_the_plain_search(problem, strategy, 0)


def test_a_mutation_and_its_replacement_from_the_same_source(problem):
    def changing(from_end):
        def mutation(genome, cache, child, mutation):
            change_gene(genome, cache, child, count_genes(genome) - from_end, mutation.stream)

        return mutation

    for from_end, place in [(1, (-1, 1)), (2, (-2, 2))]:
        MUTATIONS.add("last", changing(from_end))
        search = new_search(problem, STRATEGY._replace(mutation="last"), 0)
        [parent] = search.genomes()
        search.advance(effort=1)
        for child in search.offspring_of([parent]):
            assert (child.genes != parent.genes).sum() == 1
            assert child.genes[place] != parent.genes[place]
