"""Drive the program as a user does."""

import os
import re
import shutil
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import pandas as pd
import psutil
import pytest
import yaml

import cgp_hpc
from cgp_hpc.errors import InputError
from cgp_hpc.store.format import DETAILS
from cgp_hpc.store.record import Record

ROOT = Path(__file__).parent.parent
BIN = Path(sys.executable).parent
ENV = os.environ | {"OMPI_ALLOW_RUN_AS_ROOT": "1", "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1"}
SMALL = {
    "datasets": ["cancer", "page_blocks"],
    "redundancy": {"kinds": ["noise", "duplicate"], "percent": [50]},
    "algorithm": {"nodes": [20, 60], "iterations": 300},
    "folds": 3,
    "tuning": {"repeats": 1},
    "final": {"repeats": 2},
}


def tool(name):
    if not (path := shutil.which(name)):
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{name} is not installed")
    return path


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (ROOT / "docs" / page).read_text(), re.DOTALL)


def mpich(ranks):
    return [BIN / "mpirun", "-n", ranks]


def open_mpi(ranks):
    return [tool("mpirun.openmpi"), "--oversubscribe", "-n", ranks]


def write_study(folder, study=SMALL, **changes):
    path = folder / "study.yaml"
    path.write_text(yaml.safe_dump(study | changes, sort_keys=False))
    return path


def start(*words, launcher=(), fault=None, env=None, report=False, **options):
    if Path(words[0]).suffix == ".yaml" and not report:  # drawing would double the tests' time
        words += ("--no-report",)
    program = [ROOT / "tests" / "faulty.py"] if fault else ["-m", "cgp_hpc"]
    return subprocess.Popen(
        [str(word) for word in (*launcher, sys.executable, *program, *words)],
        env=ENV | {"FAULT": fault or ""} | (env or {}),
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        start_new_session=True,
        **options,
    )


def finish(process, status=0, timeout=200):
    try:
        out, err = process.communicate(timeout=timeout)
    finally:
        process.kill()
    assert status is None or process.returncode == status, f"{process.returncode}: {out}{err}"
    return subprocess.CompletedProcess(process.args, process.returncode, out, err)


def cli(*words, status=0, **options):
    return finish(start(*words, **options), status)


def wait_until(condition, timeout=120):
    deadline = time.monotonic() + timeout
    while not (value := condition()):
        assert time.monotonic() < deadline, "timed out"
        time.sleep(0.02)
    return value


def committed(folder):
    try:
        with Record(folder) as record:
            return record.runs["run_id"].tolist()
    except InputError:
        return []


def contents(folder):
    """Everything that must not depend on how a study was run."""
    runs = cgp_hpc.load_runs(folder).drop(columns="cpu_seconds")
    with Record(folder) as record:
        rows = record.find(runs["run_id"])
        for name in DETAILS:
            runs[name] = [part.tobytes() for part in record.details(name, rows)]
        return runs, record.ranking.tobytes(), sorted(map(bytes, record.selections))


def assert_same_results(folder, expected):
    found, wanted = contents(folder), contents(expected)
    pd.testing.assert_frame_equal(found[0], wanted[0], check_exact=True)
    assert found[1:] == wanted[1:]


def ranks_of(process):
    """The job's Python processes, oldest first. Any process may end while it is looked at."""
    family, ranks = [], []
    with suppress(psutil.NoSuchProcess):
        family = [top := psutil.Process(process.pid), *top.children(recursive=True)]
    for one in family:
        with suppress(psutil.NoSuchProcess):
            if (words := one.cmdline())[:1] == [sys.executable]:
                ranks += [one] * ("resource_tracker" not in str(words))
    return ranks
