"""A race beside the whole grid, on the paper's 40 node counts."""

import contextlib
import io
import tempfile
from argparse import Namespace
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pandas as pd

import cgp_hpc

DATASETS = ["cancer", "credit", "page_blocks"]


def _tune(study: dict[str, Any], folder: Path) -> pd.DataFrame:
    """By data set: tuning's CPU time, and the selection's mean score in the final runs."""
    with contextlib.redirect_stdout(io.StringIO()), contextlib.redirect_stderr(io.StringIO()):
        cgp_hpc.run(study, folder, workers=1).__exit__()
    runs = cgp_hpc.load_runs(folder).query("not superseded")
    tuning, final = (runs[runs["stage"] == one].groupby("dataset") for one in ("tuning", "final"))
    return pd.DataFrame({"cpu": tuning["cpu_seconds"].sum(), "score": final["test_score"].mean()})


def _trials(options: Namespace, folder: Path) -> Iterator[pd.DataFrame]:
    """A race's runs are among the grid's, so in the same folder both are timed on the same runs."""
    nodes = {"from": 50, "to": 2000, "step": 50}
    algorithm = {"nodes": nodes, "iterations": options.iterations}
    for seed in range(1, options.seeds + 1):
        study = {"seed": seed, "datasets": options.datasets or DATASETS, "algorithm": algorithm}
        grid, race = (
            _tune(study | {"tuning": {"strategy": one}}, folder / str(seed))
            for one in ("grid", "race")
        )
        yield grid.join(race, lsuffix="_grid", rsuffix="_race")


def _summary(trials: pd.DataFrame) -> pd.Series:
    gains = trials["score_race"] - trials["score_grid"]
    figures = {
        "grid's CPU s": trials["cpu_grid"].sum(),
        "race's share": trials["cpu_race"].sum() / trials["cpu_grid"].sum(),
        "largest share": (trials["cpu_race"] / trials["cpu_grid"]).max(),
        "grid's score": trials["score_grid"].mean(),
        "race - grid": gains.mean(),
        "standard error": gains.sem(),
    }
    return pd.Series(figures)


def measure(options: Namespace) -> pd.DataFrame:
    with tempfile.TemporaryDirectory() as scratch:
        trials = pd.concat(_trials(options, Path(options.keep or scratch)))
    parts = {name: _summary(own) for name, own in trials.groupby("dataset")}
    return pd.DataFrame(parts | {"all": _summary(trials)}).T
