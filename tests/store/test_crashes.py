"""Kills, second jobs and full disks. KILLS=100 makes the random test long."""

import os
import random
import resource
import signal
import subprocess
import time
from contextlib import suppress

import numpy as np
import psutil
import pytest
from helpers import (
    SMALL,
    assert_same_results,
    cli,
    committed,
    finish,
    mpich,
    ranks_of,
    start,
    wait_until,
    write_study,
)

import cgp_hpc


def test_a_second_job_is_refused_but_readers_are_not(tmp_path):
    words = write_study(tmp_path, final={"repeats": 10_000}), "--out", tmp_path / "out"
    first = start(*words, "--workers", 1)
    try:
        seen = wait_until(lambda: committed(tmp_path / "out"))
        assert "another job" in cli(*words, status=2).stderr
        assert "incomplete" in cli("status", tmp_path / "out").stdout
        runs = cgp_hpc.load_runs(tmp_path / "out")
        assert len(runs) > len(seen)
        traces = cgp_hpc.load_traces(tmp_path / "out", runs["run_id"])
        ends = traces.groupby("run_id", sort=False)["train_score"].last()
        assert ends.tolist() == runs["train_score"].tolist()
    finally:
        first.terminate()
    said = finish(first, 75).stderr
    assert f"committing {len(committed(tmp_path / 'out')):,} runs" in said


def kill_something(process, out, rng):
    """Kill one rank or the whole job, at some moment. Return the runs committed just before."""
    before, moment = len(committed(out)), rng.choice(["start", "runs", "runs", "build"])
    if moment != "start":
        wait_until(lambda: process.poll() is not None or len(committed(out)) > before)
    if moment == "build":
        while process.poll() is None and not any(out.glob("*.draft")):
            time.sleep(0.001)
    time.sleep(rng.uniform(0, {"start": 1.2, "runs": 0.4, "build": 0.03}[moment]))
    seen, ranks = committed(out), ranks_of(process)
    for victim in rng.choice([ranks[:1], ranks[-1:], ranks]):
        with suppress(psutil.NoSuchProcess):  # the launcher ends the rest once one rank has died
            victim.kill()
    return seen if ranks else None


def test_random_kills_lose_and_duplicate_nothing(tmp_path):
    rng, kills = random.Random(1), int(os.environ.get("KILLS", "5"))
    study = write_study(tmp_path, algorithm=SMALL["algorithm"] | {"iterations": 4000})
    cli(study, "--out", tmp_path / "undisturbed")
    while kills > 0:
        out, status = tmp_path / f"out{kills}", None
        while status != 0:
            launcher = rng.choice([[], mpich(2), mpich(3)])
            workers = [] if launcher else ["--workers", 2]
            process = start(study, "--out", out, *workers, launcher=launcher)
            seen = kill_something(process, out, rng) if kills > 0 else None
            status = finish(process, 0 if seen is None else None).returncode
            kills -= status != 0
            now = committed(out)
            assert now[: len(seen or [])] == (seen or [])
            assert len(set(now)) == len(now)
        assert_same_results(out, tmp_path / "undisturbed")


def test_a_kill_during_the_build(tmp_path, reference):
    words = write_study(tmp_path), "--out", tmp_path / "out", "--workers", 1
    cli(*words, fault="build", status=-signal.SIGKILL)
    assert len(committed(tmp_path / "out")) >= 36
    cli(*words)
    assert_same_results(tmp_path / "out", reference)


def test_a_file_size_limit_loses_nothing(tmp_path, reference):
    words = write_study(tmp_path), "--out", tmp_path / "out", "--workers", 1
    size = (reference / "results.h5").stat().st_size
    for limit in (size // 50, size // 2, size - 20_000):

        def restrict(limit=limit):
            resource.setrlimit(resource.RLIMIT_FSIZE, (limit, limit))

        result = cli(*words, preexec_fn=restrict, status=1)
        assert "File too large. Every committed run is safe" in result.stderr
        assert "Traceback" not in result.stderr
    assert committed(tmp_path / "out")
    cli(*words)
    assert_same_results(tmp_path / "out", reference)


def test_a_full_disk_loses_nothing(tmp_path, reference):
    disk = tmp_path / "disk"
    disk.mkdir()
    if subprocess.run(["mount", "-t", "tmpfs", "-o", "size=8k", "tmpfs", disk]).returncode:
        pytest.skip("mounting a small disk needs root")
    try:
        words, seen, failures = (write_study(tmp_path), "--out", disk, "--workers", 2), [], 0
        size = (reference / "results.h5").stat().st_size
        for share in np.linspace(0.3, 3.3, int(os.environ.get("KILLS", "5")) + 1):
            subprocess.run(["mount", "-o", f"remount,size={int(size * share)}", disk], check=True)
            result = cli(*words, status=None)
            assert committed(disk)[: len(seen)] == seen
            seen = committed(disk)
            if result.returncode == 0:
                break
            failures += 1
            assert (result.returncode, "Traceback" in result.stderr) == (1, False), result.stderr
            assert "No space left on device" in result.stderr
        assert failures >= 2
        assert_same_results(disk, reference)
    finally:
        subprocess.run(["umount", "--lazy", disk], check=True)
