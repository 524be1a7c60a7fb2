import numpy as np
import pytest
from decisions import STRATEGY, finish, new_search, random_problem

from cgp_hpc.cartesian import losers

VARIANTS = [
    {},
    {"nodes": 4},
    {"offspring": 1},
    {"neutral_drift": False},
    {"parents": 3},
    {"parents": 4, "offspring": 2, "neutral_drift": False},
    {"reorder": True},
    {"dag": True},
    {"mutation": "single_gene"},
    {"mutation": "point"},
    {"mutation": "accumulate"},
]


@pytest.mark.parametrize("n_classes", [2, 5])
@pytest.mark.parametrize("variant", VARIANTS, ids=str)
def test_remembering_losers_spares_work_and_changes_nothing(variant, n_classes, monkeypatch):
    strategy = STRATEGY._replace(nodes=25, iterations=4000, solved_error=-1)._replace(**variant)
    work = {0: 0, 2: 0, losers.ENTRIES: 0}  # with two entries, nearly every hash collides
    for seed in range(6):
        problem, ends = random_problem(np.random.default_rng(seed), 3, n_classes, 500), set()
        for size in work:
            monkeypatch.setattr(losers, "ENTRIES", size)
            search = finish(new_search(problem, strategy, seed))
            work[size] += search.node_rows_executed
            genes = np.array([genome.genes for genome in search.last_generation()])
            ends.add((genes.tobytes(), np.array(search.trace()).tobytes()))
        assert len(ends) == 1
    assert work[losers.ENTRIES] < work[0]
