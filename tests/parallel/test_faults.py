"""Signals, failed runs and failed ranks."""

import signal
from contextlib import suppress

import psutil
import pytest
from helpers import (
    assert_same_results,
    cli,
    finish,
    mpich,
    open_mpi,
    ranks_of,
    start,
    wait_until,
    write_study,
)

import cgp_hpc

ENDLESS = {
    "datasets": [{"name": "abalone", "algorithm": {"iterations": 10**9}}],
    "final": {"repeats": 1},
}


def no_launcher(_):
    return []


def busy(process, count):
    with suppress(psutil.NoSuchProcess):  # libraries start short-lived helpers
        return sum(rank.cpu_times().user > 2 for rank in ranks_of(process)) >= count


@pytest.mark.parametrize(
    ("launcher", "number", "target"),
    [
        (no_launcher, signal.SIGINT, "launcher"),
        (mpich, signal.SIGTERM, "launcher"),
        (mpich, signal.SIGUSR1, "first"),
        (mpich, signal.SIGUSR1, "last"),
        (open_mpi, signal.SIGUSR1, "launcher"),
    ],
)
def test_a_signal_stops_a_long_run(tmp_path, launcher, number, target):
    workers = [] if launcher(2) else ["--workers", 2]
    process = start(write_study(tmp_path, ENDLESS), *workers, launcher=launcher(2), cwd=tmp_path)
    wait_until(lambda: busy(process, 2))
    ranks = ranks_of(process)
    {"launcher": process, "first": ranks[0], "last": ranks[-1]}[target].send_signal(number)
    assert "Stopped after committing 0 runs" in finish(process, 75, timeout=30).stderr


def test_a_failed_run_is_shown_kept_out_and_retried(tmp_path, reference):
    out = tmp_path / "out"
    words = write_study(tmp_path), "--out", out
    result = cli(*words, launcher=mpich(2), fault="run", status=1)
    assert "ArithmeticError: injected" in result.stderr
    assert "ArithmeticError: injected" in cli("status", out).stdout
    runs = cgp_hpc.load_runs(out)
    assert len(runs) == 72 - 1 - 6
    assert runs.query("dataset == 'cancer' and redundancy == 'noise' and stage == 'final'").empty
    cli("analyse", out)
    assert (out / "tables/noise.csv").read_text().splitlines()[1].endswith(",,,corrected")
    cli(*words)
    assert_same_results(out, reference)
    assert "failed" not in cli("status", out).stdout.replace(str(out), "")


@pytest.mark.parametrize("fault", ["worker start", "worker engine", "commit"])
def test_no_failure_hangs_the_job(tmp_path, fault):
    result = cli(write_study(tmp_path), launcher=mpich(3), fault=fault, status=1, cwd=tmp_path)
    assert "OSError: injected" in result.stderr


@pytest.mark.parametrize("launcher", [mpich, open_mpi])
def test_no_rank_is_killed_for_ending_last(tmp_path, launcher):
    result = cli(write_study(tmp_path), launcher=launcher(3), fault="slow exit", cwd=tmp_path)
    assert "still alive" in result.stdout


def test_a_local_worker_that_dies_while_starting_does_not_hang_the_job(tmp_path):
    process = start(write_study(tmp_path), "--workers", 3, fault="killed at birth", cwd=tmp_path)
    assert "a worker was killed" in finish(process, 1, timeout=60).stderr


def test_a_mismatched_launcher_is_refused(tmp_path):
    env = {"MPI4PY_MPIABI": "openmpi"}
    open_mpi(2)
    result = cli("smoke", launcher=mpich(2), env=env, status=2, cwd=tmp_path)
    assert result.stderr.count("does not match the MPI library") == 1
    assert not list(tmp_path.iterdir())
