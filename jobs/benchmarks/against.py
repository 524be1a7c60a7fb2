"""The same studies under this checkout and an earlier commit, by turns, through the command."""

import os
import resource
import subprocess
import sys
import tempfile
from argparse import Namespace
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd
import yaml

import cgp_hpc
from cgp_hpc.data import builtin

ROOT = Path(__file__).parents[2]
OPERATORS: dict[str, dict[str, object]] = {
    "reorder": {"reorder": True},
    "point mutation": {"mutation": "point"},
    "probabilistic mutation": {"mutation": "probabilistic"},
}
RESULTS = ["seed", "iterations", "train_score", "test_score", "active_nodes", "added_used"]
Study = dict[str, Any]


class Version(NamedTuple):
    python: str
    source: Path
    scratch: Path


def _run(version: Version, name: str, study: Study, cold: bool) -> tuple[float, pd.DataFrame]:
    """The runs, and their CPU time; or if the compile cache is to be cold, the whole command's."""
    folder = version.scratch / name
    folder.mkdir(parents=True)
    (folder / "study.yaml").write_text(yaml.safe_dump(study))
    words = ["-m", "cgp_hpc", "study.yaml", "--out", "out", "--workers", "1", "--no-report"]
    cache = str(version.scratch / "cache")
    env = os.environ | {"PYTHONPATH": str(version.source), "NUMBA_CACHE_DIR": cache}
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    done = subprocess.run([version.python, *words], cwd=folder, env=env, capture_output=True)
    if done.returncode:
        sys.exit(f"{version.source} failed on {name}:\n{done.stderr.decode()}")
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    whole = after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime
    runs = cgp_hpc.load_runs(folder / "out").sort_values(["variant", "redundancy", "seed"])
    return whole if cold else runs["cpu_seconds"].sum(), runs[RESULTS].reset_index(drop=True)


def _study(dataset: str, runs: int, **rest: Any) -> Study:
    """It trains on four fifths of the rows, as `paper` does."""
    holdout = {"rows": len(builtin.load(dataset).labels) * 4 // 5}
    datasets = [{"name": dataset, "holdout": holdout}]
    return {"datasets": datasets, "folds": max(runs, 2), "final": {"repeats": 1}, **rest}


def _studies(options: Namespace) -> Iterator[tuple[str, str, Study]]:
    yield "cold", "first run", _study("cancer", 2, algorithm={"iterations": 1})
    for name in options.datasets or builtin.NAMES[:6]:
        study = _study(
            name,
            options.runs,
            algorithm={"iterations": options.iterations},
            variants={f"{nodes} nodes": {"nodes": nodes} for nodes in options.nodes},
            redundancy={"kinds": ["noise"], "percent": [100]},
        )
        yield "study", name, study
    for name, settings in OPERATORS.items():
        algorithm = {"nodes": 1500, "iterations": options.iterations, **settings}
        yield "operators", name, _study("page_blocks", options.runs, algorithm=algorithm)


def measure(options: Namespace) -> pd.DataFrame:
    rows = {}
    with tempfile.TemporaryDirectory() as scratch:
        earlier = Version(options.python, Path(scratch, "source"), Path(scratch, "earlier"))
        subprocess.run(["git", "clone", "-qns", ROOT, earlier.source], check=True)
        subprocess.run(["git", "-C", earlier.source, "checkout", "-q", options.commit], check=True)
        for case, name, study in _studies(options):
            if case in options.cases:
                (then, old), (now, new) = (
                    _run(version, name, study, case == "cold")
                    for version in (earlier, Version(sys.executable, ROOT, Path(scratch, "now")))
                )
                rows[case, name] = {"then, s": then, "now, s": now, "identical": old.equals(new)}
    table = pd.DataFrame(rows.values(), pd.MultiIndex.from_tuples(rows))
    if "study" in options.cases:
        totals = {"then, s": "sum", "now, s": "sum", "identical": "all"}
        table.loc[("study", "summed"), :] = table.loc["study"].agg(totals)
    table.insert(2, "times as fast", table["then, s"] / table["now, s"])
    return table
