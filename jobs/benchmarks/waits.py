"""What users wait for. The study of paper's size is filled by simulation, from real runs."""

import os
import resource
import sys
import tempfile
from argparse import Namespace
from collections.abc import Iterator
from pathlib import Path

import pandas as pd

import cgp_hpc
from cgp_hpc.analysis.stages import open_contest
from cgp_hpc.store.ledger import Ledger
from cgp_hpc.store.record import Record
from cgp_hpc.store.writer import Writer

from . import command, seconds
from .simulation import sample_runs, simulate

ONE_RUN = [
    "datasets=cancer",
    "redundancy=",
    "algorithm={iterations: 1}",
    "folds=2",
    "final.repeats=1",
]
Figures = Iterator[tuple[str, float]]


def _start_up(scratch: Path) -> Figures:
    """Timed as a whole study of two trivial runs, which bounds the wait for the first."""
    words = ["smoke", "--no-report", "--workers", 1, *(f"--set={one}" for one in ONE_RUN)]
    env = os.environ | {"NUMBA_CACHE_DIR": str(scratch / "cache")}
    for state in ("cold", "warm"):
        yield f"{state} start, s", seconds(command(*words, "--out", scratch / state, env=env))
    yield "--help, s", seconds(command("--help"), 3)


def _peak_mb(*words: object) -> float:
    line = [sys.executable, "-m", "cgp_hpc", *map(str, words)]
    quiet = [(os.POSIX_SPAWN_OPEN, 1, os.devnull, os.O_WRONLY, 0)]
    process = os.posix_spawn(sys.executable, line, os.environ, file_actions=quiet)
    _, status, usage = os.wait4(process, 0)
    if status:
        raise RuntimeError(f"{line} failed")
    return usage.ru_maxrss / 1024


def _commands(name: str, folder: Path) -> Figures:
    yield "plan, s", seconds(command("plan", name), 3)
    yield "status from the journal, s", seconds(command("status", folder), 3)
    with Writer(folder) as writer:
        yield "HDF5 build, s", seconds(writer.checkpoint)
    yield "results.h5, MB", (folder / "results.h5").stat().st_size / 1e6
    yield "status, s", seconds(command("status", folder), 3)
    yield "load_runs, s", seconds(lambda: cgp_hpc.load_runs(folder), 3)
    with Record(folder) as record:
        ledger = Ledger(record)
    ledger.chosen.clear()
    if contest := open_contest(ledger, next(iter(ledger.grid.candidates)), "gibbs"):
        yield "one selection, s", seconds(contest.decide)
    yield "analyse, s", seconds(command("analyse", folder))
    peaks: list[float] = []
    yield "report, s", seconds(lambda: peaks.append(_peak_mb("report", folder)))
    yield "report, MB", peaks[0]


def measure(options: Namespace) -> pd.DataFrame:
    samples = sample_runs(options.replay, options.runs)
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        small = dict(_start_up(scratch))
        simulate("smoke", 3, samples, scratch / "smoke")
        small |= _commands("smoke", scratch / "smoke")
        large: dict[str, float] = {}
        for ranks in (1024, 128):
            use, wall = simulate("paper", ranks, samples, scratch / str(ranks))
            large |= {f"simulated use of {ranks} ranks": use, f"simulated time on {ranks}, s": wall}
        large |= _commands("paper", scratch / "128")
        large["rank 0's work, MB"] = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    return pd.DataFrame(
        {"smoke": pd.Series(small), "paper": pd.Series(large)}, index=[*{**small, **large}]
    )
