"""Large circuits, regression tables and populations, each against what `plan` says of it."""

import re
import tempfile
import threading
from argparse import Namespace
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

import cgp_hpc
from cgp_hpc.study.cost import COMPILER_BYTES

CROWD = {"selection": "tournament", "population": 500, "crossover": "uniform", "nodes": 2000}
CASES: dict[str, dict[str, Any]] = {
    "parity-20": {"nodes": 1000, "evaluations": 5000},
    "multiply-10": {"nodes": 1000, "evaluations": 5000},
    "table": {"nodes": 500, "evaluations": 1000},
    "shuttle": CROWD | {"evaluations": 2000},
    "multiply-3": CROWD | {"evaluations": 30_000},
}


def _table(rows: int = 500_000, attributes: int = 20) -> pd.DataFrame:
    x = np.random.default_rng(1).normal(size=(attributes, rows))
    return pd.DataFrame(x.T).add_prefix("x").assign(y=x[0] * x[1] + np.sin(x[2]) + x[3] / 3)


@contextmanager
def _workers_peaks() -> Iterator[list[int]]:
    """In bytes. A child's `ru_maxrss` would start from this process's."""
    peaks, done = [0], threading.Event()

    def watch() -> None:
        while not done.wait(0.1):
            with suppress(OSError):  # any thread or child may end while it is looked at
                lists = (path.read_text() for path in Path("/proc/self/task").glob("*/children"))
                for child in " ".join(lists).split():
                    status = Path(f"/proc/{child}/status").read_text()
                    peaks.extend(1024 * int(kb) for kb in re.findall(r"VmHWM:\s*(\d+)", status))

    threading.Thread(target=watch).start()
    try:
        yield peaks
    finally:
        done.set()


def _run(name: str) -> dict[str, float]:
    data = {name: _table()} if name == "table" else None
    entry = {"name": name, "target": "y", "task": "regression"} if data else name
    study = {"datasets": [entry], "algorithm": CASES[name], "folds": 2, "final": {"repeats": 1}}
    planned = cgp_hpc.plan(study, data=data).estimate
    with (
        tempfile.TemporaryDirectory() as folder,
        _workers_peaks() as peaks,
        cgp_hpc.run(study, folder, data, workers=1),
    ):
        runs = cgp_hpc.load_runs(folder)
    return {
        "evaluations": runs["evaluations"].mean(),
        "seconds": runs["cpu_seconds"].mean(),
        "planned seconds": 3600 * planned.core_hours / len(runs),
        "peak MB": max(peaks) / 1e6,
        "planned MB": planned.memory / 1e6,
        "if it compiles": (planned.memory + COMPILER_BYTES) / 1e6,
    }


def measure(options: Namespace) -> pd.DataFrame:
    found = {name: _run(name) for name in options.datasets or CASES}
    return pd.DataFrame.from_dict(found, orient="index")
