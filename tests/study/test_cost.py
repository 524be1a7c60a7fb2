import tracemalloc

import pytest

import cgp_hpc
from cgp_hpc.runs.execute import execute
from cgp_hpc.study.cost import Costs
from cgp_hpc.study.grid import Grid
from cgp_hpc.study.identity import Run

CROWD = {"selection": "tournament", "population": 500, "crossover": "uniform", "nodes": 2000}


@pytest.mark.parametrize(("name", "settings"), [("multiply-3", CROWD), ("parity-20", {})])
def test_a_run_allocates_no_more_than_is_planned(name, settings):
    plan = cgp_hpc.plan({"datasets": [name], "algorithm": settings | {"evaluations": 1000}})
    [config], dataset = Grid.of(plan.study).configs(), plan.datasets[name]
    run = Run(plan.study.design, config, "final", 0, 0)
    execute(run, dataset)  # compiles
    tracemalloc.start()
    execute(run, dataset)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert 1e7 < peak < Costs(dataset, 5).memory(config) < 1e9


def test_the_time_is_an_upper_bound_only_where_runs_can_solve():
    assert "at most about" in str(
        cgp_hpc.plan({"datasets": ["multiply-3"], "final": {"repeats": 1000}})
    )
    study = {"datasets": ["cancer"], "algorithm": {"learner": "decision_tree"}}
    assert "under a core-minute" in str(cgp_hpc.plan(study))
    study["final"] = {"repeats": 10_000}
    assert "at most" not in str(cgp_hpc.plan(study))
