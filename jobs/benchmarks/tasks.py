"""Whole runs on circuits and regression benchmarks: (1 + 4) with Single mutation."""

import time
from argparse import Namespace
from typing import Any

import pandas as pd
from scipy.stats import gmean

import cgp_hpc
from cgp_hpc.api.planning import Plan
from cgp_hpc.runs.execute import execute
from cgp_hpc.study.grid import Grid
from cgp_hpc.study.identity import FINAL, Run

ARITHMETIC = {"functions": ["add", "sub", "mul", "div"], "solved_error": 0}
CASES: list[tuple[str, dict[str, Any]]] = [
    ("multiply-3", {"nodes": 200, "evaluations": 200_000}),
    ("multiply-3", {"nodes": 1000, "evaluations": 100_000}),
    ("parity-9", {"nodes": 1000, "evaluations": 40_000}),
    ("multiply-4", {"nodes": 1000, "evaluations": 40_000}),
    ("adder-6", {"nodes": 1000, "evaluations": 2000}),
    ("koza-3", {"nodes": 200, "evaluations": 40_000} | ARITHMETIC),
    ("pagie-1", {"nodes": 200, "evaluations": 10_000} | ARITHMETIC),
]


def _time_runs(plan: Plan, runs: int) -> dict[str, Any]:
    """Of a study with one setting, from preparing the rows to the test score."""
    [config], [dataset] = Grid.of(plan.study).configs(), plan.datasets.values()
    work = [Run(plan.study.design, config, FINAL, repeat, 0) for repeat in range(runs)]
    started = time.process_time()
    figures = pd.DataFrame(execute(run, dataset).figures for run in work)
    seconds = time.process_time() - started
    return {"cpu_seconds": seconds, **figures[["iterations", "evaluations"]].sum()}


def measure(options: Namespace) -> pd.DataFrame:
    rows = {}
    for name, settings in CASES:
        plan = cgp_hpc.plan({"datasets": [name], "algorithm": settings})
        _time_runs(plan, 1)  # compiles
        rows[name, settings["nodes"]] = _time_runs(plan, 5 * options.runs)
    ours = pd.DataFrame.from_dict(rows, orient="index").rename_axis(["dataset", "nodes"])
    table = pd.DataFrame({"µs an evaluation": 1e6 * ours["cpu_seconds"] / ours["evaluations"]})
    if options.peer:
        peer = pd.read_csv(options.peer).groupby(["dataset", "nodes"]).sum()
        pace = [runs["cpu_seconds"] / runs["iterations"] for runs in (peer, ours)]
        table["times the peer"] = pace[0] / pace[1]
        table.loc[("geometric mean", 0), :] = gmean(table)
    return table
