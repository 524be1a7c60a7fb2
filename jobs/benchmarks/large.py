"""Large circuits, regression tables and populations, each against what `plan` says of it."""

import multiprocessing
import resource
from argparse import Namespace
from concurrent.futures import ProcessPoolExecutor
from typing import Any

import numpy as np
import pandas as pd

import cgp_hpc

from .tasks import time_runs

CROWD = {"selection": "tournament", "population": 500, "crossover": "uniform", "nodes": 2000}
TABLE = {"name": "table", "target": "y", "task": "regression"}
CASES: dict[str, tuple[Any, dict[str, Any]]] = {
    "parity-20": ("parity-20", {"nodes": 1000, "evaluations": 5000}),
    "multiply-10": ("multiply-10", {"nodes": 1000, "evaluations": 5000}),
    "regression, 500,000 x 20": (TABLE, {"nodes": 500, "evaluations": 1000}),
    "population 500, Shuttle": ("shuttle", CROWD | {"evaluations": 3000}),
    "population 500, multiply-3": ("multiply-3", CROWD | {"evaluations": 30_000}),
}


def _table(rows: int = 500_000, attributes: int = 20) -> pd.DataFrame:
    x = np.random.default_rng(1).normal(size=(attributes, rows))
    return pd.DataFrame(x.T).add_prefix("x").assign(y=x[0] * x[1] + np.sin(x[2]) + x[3] / 3)


def _run(case: str) -> dict[str, float]:
    entry, settings = CASES[case]
    study = {"datasets": [entry], "algorithm": settings}
    plan = cgp_hpc.plan(study, data={"table": _table()} if entry is TABLE else None)
    time_runs(plan, 1)  # compiles
    spent = time_runs(plan, 1)
    return {
        "evaluations": spent["evaluations"],
        "seconds": spent["cpu_seconds"],
        "planned seconds": 3600 * plan.estimate.core_hours / sum(plan.estimate.runs),
        "peak MB": resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / 1e6,
        "planned MB": plan.estimate.memory / 1e6,
    }


def measure(options: Namespace) -> pd.DataFrame:
    with ProcessPoolExecutor(
        1, multiprocessing.get_context("spawn"), max_tasks_per_child=1
    ) as fresh:
        found = {case: fresh.submit(_run, case).result() for case in CASES}
    return pd.DataFrame.from_dict(found, orient="index")
