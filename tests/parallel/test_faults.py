"""Signals, failed runs and failed ranks."""

import os
import re
import shutil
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


def workers_of(process):
    return [one for one in ranks_of(process) if is_worker(one)]


def is_worker(process):
    with suppress(psutil.NoSuchProcess):
        return "-uc" in process.cmdline()


def start_endless(folder, launcher, **options):
    """Return the job, once both its workers compute, and its other processes."""
    workers = [] if launcher else ["--workers", 2]
    study = write_study(folder, ENDLESS)
    process = start(study, *workers, launcher=launcher, cwd=folder, **options)
    wait_until(lambda: sum(one.cpu_times().user > 1 for one in workers_of(process)) == 2)
    return process, [one for one in ranks_of(process) if not is_worker(one)]


@pytest.mark.parametrize(
    ("launcher", "number", "target"),
    [
        (no_launcher, signal.SIGINT, "launcher"),
        (no_launcher, signal.SIGTERM, "worker"),
        (mpich, signal.SIGTERM, "launcher"),
        (mpich, signal.SIGUSR1, "first"),
        (mpich, signal.SIGUSR1, "last"),
        (open_mpi, signal.SIGUSR1, "launcher"),
    ],
)
def test_a_signal_stops_a_long_run(tmp_path, launcher, number, target):
    process, ranks = start_endless(tmp_path, launcher(2))
    workers = workers_of(process)
    shared = {one.path for one in ranks[0].memory_maps() if one.path.startswith("/dev/shm/")}
    targets = {"launcher": process, "first": ranks[0], "last": ranks[-1], "worker": workers[0]}
    targets[target].send_signal(number)
    assert "Stopped after committing 0 runs" in finish(process, 75).stderr
    assert not any(map(os.path.exists, shared))
    assert not psutil.wait_procs(workers, timeout=30)[1]


def test_the_others_end_the_job_when_rank_0_freezes(tmp_path):
    process, ranks = start_endless(tmp_path, mpich(2), env={"CGP_PATIENCE": "15"})
    next(one for one in ranks if one.environ()["PMI_RANK"] == "0").suspend()
    assert "rank 0 has been silent" in finish(process, 69).stderr


def test_a_rank_that_never_joins_ends_the_job(tmp_path):
    line = *mpich(1), "sleep", 1000, ":", "-n", 1
    result = cli("smoke", launcher=line, env={"CGP_PATIENCE": "1"}, status=None, cwd=tmp_path)
    assert result.returncode
    assert "MPI did not start" in result.stderr


@pytest.mark.parametrize("launcher", [no_launcher, mpich])
def test_a_run_that_crashes_its_process_is_named_and_the_rest_finish(tmp_path, launcher):
    words = write_study(tmp_path), "--out", tmp_path / "out"
    result = cli(*words, launcher=launcher(2), fault="segfault", status=1)
    assert len(cgp_hpc.load_runs(tmp_path / "out")) == 72 - 1 - 6
    [run] = re.findall(r"Run (\w+) \(cancer, 50 % noise.* failed", result.stderr)
    status = cli("status", tmp_path / "out").stdout
    assert "failed: 1 runs" in status
    assert run in status
    assert "crashed (Segmentation fault)" in status


def test_a_killed_worker_counts_against_no_run(tmp_path, reference):
    out = tmp_path / "out"
    result = cli(
        write_study(tmp_path), "--out", out, "--workers", 1, fault="killed once", cwd=tmp_path
    )
    assert "Another takes its place" in result.stderr
    assert_same_results(out, reference)
    assert "failed" not in cli("status", out).stdout.replace(str(out), "")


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
    result = cli(write_study(tmp_path), launcher=mpich(2), fault=fault, status=1, cwd=tmp_path)
    assert "OSError: injected" in result.stderr


@pytest.mark.parametrize("launcher", [mpich, open_mpi])
def test_no_rank_is_killed_for_ending_last(tmp_path, reference, launcher):
    words = write_study(tmp_path), "--out", shutil.copytree(reference, tmp_path / "out")
    result = cli(*words, launcher=launcher(3), fault="slow exit")
    assert "still alive" in result.stdout


def test_a_local_worker_that_dies_while_starting_does_not_hang_the_job(tmp_path):
    process = start(write_study(tmp_path), "--workers", 1, fault="killed at birth", cwd=tmp_path)
    assert "while starting, 3 times" in finish(process, 1).stderr


def test_a_mismatched_launcher_is_refused(tmp_path, tmp_path_factory):
    open_mpi(2)
    # Two Open MPI processes that are each alone would race to make one session folder.
    apart = "sh", "-c", 'TMPDIR=$(mktemp -d) exec "$@"', "sh"
    env = {"MPI4PY_MPIABI": "openmpi", "TMPDIR": str(tmp_path_factory.mktemp("mpi"))}
    result = cli("smoke", launcher=[*mpich(2), *apart], env=env, status=2, cwd=tmp_path)
    assert result.stderr.count("does not match the MPI library") == 1
    assert not list(tmp_path.iterdir())
