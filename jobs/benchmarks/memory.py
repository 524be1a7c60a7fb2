"""What `plan` says of memory, beside the peaks of the real command. Peaks are resident sets."""

import re
import subprocess
import sys
import tempfile
import time
from argparse import Namespace
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
import yaml

from cgp_hpc.analysis.stages import open_contest
from cgp_hpc.api.planning import make_plan
from cgp_hpc.store.format import DETAILS
from cgp_hpc.store.record import Record
from cgp_hpc.store.writer import Writer

from . import command
from .shapes import made_up

REPEATS_A_COMMIT = 1000


class Shape(NamedTuple):
    data: str | tuple[int, int, int]  # a name, or the rows, attributes and classes to make up
    changes: tuple[str, ...] = ()
    copied: tuple[str, int] | None = None  # a stage, and how many repeats it is to have


SHAPES = {
    "Shuttle with noise": Shape(
        "shuttle", ("redundancy={kinds: [noise], percent: [100]}", "algorithm.nodes=2000")
    ),
    "a million nodes": Shape("cancer", ("algorithm={nodes: 1000000, iterations: 100}",)),
    "20,000 columns": Shape((200, 20_000, 2)),
    "500 classes": Shape((20_000, 20, 500)),
    "500,000 rows": Shape((500_000, 20, 2)),
    "100,000 final runs": Shape((100, 20, 2), (), ("final", 20_000)),
    "two million runs": Shape((100, 2, 2), ("algorithm.nodes=[2, 3]",), ("tuning", 200_000)),
}


def _write_study(data: str | tuple[int, int, int], folder: Path) -> Path:
    entry: object = data
    if not isinstance(data, str):
        made = made_up(*data)
        table = pd.DataFrame(made.values.T.round(4)).add_prefix("x").assign(y=made.labels)
        table.to_csv(folder / "table.csv", index=False)
        entry = {"name": "table", "path": "table.csv", "target": "y"}
    study = {"datasets": [entry], "algorithm": {"iterations": 1000}}
    study |= {"tuning": {"repeats": 1}, "final": {"repeats": 1}}
    (path := folder / "study.yaml").write_text(yaml.safe_dump(study))
    return path


def _enlarge(study: Path, out: Path, changes: list[str], stage: str, repeats: int) -> list[str]:
    """Commit copies of a stage's first repeat, which spares hours. A few final runs are left."""
    with Record(out) as record:
        rows = np.flatnonzero(record.runs["stage"] == stage.encode())
        first = {name: record.joined(name, rows) for name in DETAILS} | {"runs": record.runs[rows]}
    changes = [*changes, "final.repeats=2", f"{stage}.repeats={repeats + (stage == 'final')}"]
    plan = make_plan(study, out, None, changes)
    with Writer(out) as writer:
        ledger = writer.begin(plan.study, plan.datasets)
        for start in range(1, repeats, REPEATS_A_COMMIT):
            numbers = np.arange(start, min(start + REPEATS_A_COMMIT, repeats))
            batch = {name: np.tile(part, len(numbers)) for name, part in first.items()}
            batch["runs"]["repeat"] = numbers.repeat(len(rows))
            batch["runs"]["run_id"] = start * len(rows) + np.arange(len(batch["runs"]))
            ledger.add_runs(writer.commit([batch])["runs"])
        for condition in ledger.grid.candidates:
            if contest := open_contest(ledger, condition, "gibbs"):
                writer.commit([contest._replace(scores=contest.scores[:5]).decide()])
    return changes


def _peaks(*words: object) -> tuple[float, float]:
    """Of the command's worker, and of its own process, in MB."""
    line = [sys.executable, "-m", "cgp_hpc", *map(str, words)]
    peaks = {"-uc": 0.0, "-m": 0.0}  # by the interpreter's first argument
    with subprocess.Popen(line, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as leader:
        while leader.poll() is None:
            with suppress(OSError, LookupError):  # any of them may just have ended
                children = Path(f"/proc/{leader.pid}/task/{leader.pid}/children").read_text()
                for pid in (leader.pid, *children.split()):
                    role = Path(f"/proc/{pid}/cmdline").read_text().split("\0")[1]
                    size = re.findall(r"VmHWM:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())
                    peaks[role] = max(peaks[role], int(size[0]) * 1024 / 1e6)
            time.sleep(0.05)
    if leader.returncode:
        raise subprocess.CalledProcessError(leader.returncode, line)
    return peaks["-uc"], peaks["-m"]


def compare(shape: Shape, folder: Path) -> dict[str, float]:
    study, out, changes = _write_study(shape.data, folder), folder / "out", list(shape.changes)

    def words() -> list[object]:
        return [study, "--out", out, "--workers", 1, *(f"--set={one}" for one in changes)]

    if shape.copied:
        command(*words(), "--no-report")()
        changes = _enlarge(study, out, changes, *shape.copied)
    needs, peaks = make_plan(study, out, None, changes).estimate, _peaks(*words())
    found: dict[str, float] = {}
    planned = {"worker": needs.memory / 1e6, "rank 0": needs.leader_memory / 1e6}
    for (who, plan), peak in zip(planned.items(), peaks, strict=True):
        found |= {f"{who}: plan": plan, f"{who}: peak": peak, f"{who}: ratio": plan / peak}
    return found


def measure(options: Namespace) -> pd.DataFrame:
    found = {}
    with tempfile.TemporaryDirectory() as scratch:
        command("smoke", "--no-report", "--out", scratch)()  # so that nothing is left to compile
    for name, shape in SHAPES.items():
        with tempfile.TemporaryDirectory() as scratch:
            found[name] = compare(shape, Path(scratch))
    return pd.DataFrame(found).T
