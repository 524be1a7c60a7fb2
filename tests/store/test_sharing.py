"""Several jobs on one folder, whatever the lock does."""

import errno
import fcntl
import random
import signal
import threading
from contextlib import nullcontext

import pytest
from helpers import (
    SMALL,
    assert_same_results,
    cli,
    committed,
    finish,
    start,
    wait_until,
    write_study,
)
from records import as_bytes, batches_of, begin

from cgp_hpc.errors import InputError
from cgp_hpc.store import lock, writer
from cgp_hpc.store.writer import Writer

NO_LOCK = """
import fcntl

def flock(*_):
    {}

fcntl.flock = flock
"""


@pytest.mark.parametrize("behaviour", ["pass", f"raise OSError({errno.ENOSYS}, 'no locks')"])
def test_two_jobs_with_no_working_lock(tmp_path, reference, behaviour):
    (tmp_path / "sitecustomize.py").write_text(NO_LOCK.format(behaviour))
    words = write_study(tmp_path), "--out", tmp_path / "out", "--workers", 1
    for job in [start(*words, env={"PYTHONPATH": str(tmp_path)}) for _ in range(2)]:
        finish(job)
    assert_same_results(tmp_path / "out", reference)
    assert {path.name for path in (tmp_path / "out").iterdir()} == {".lock", "results.h5", "tables"}


@pytest.mark.parametrize("seed", range(3))
def test_racing_builds_and_commits_lose_nothing(tmp_path, reference, monkeypatch, seed):
    monkeypatch.setattr(writer, "claimed", lambda _: nullcontext())
    batches, promised, faults = batches_of(reference), set(), []

    def job(rng, keys):
        with Writer(tmp_path) as one:
            begin(one, SMALL)
            for key in keys:
                one.commit([batches[key]])
                promised.add(key)
                if rng.random() < 0.12:
                    one.checkpoint()
                before, seen = set(promised), committed(tmp_path)
                assert before <= set(seen)
                assert len(set(seen)) == len(seen)

    monkeypatch.setattr(threading, "excepthook", faults.append)
    keys = list(batches)
    shares = keys[:30], keys[24:54], keys[:47:-1]
    jobs = [
        threading.Thread(target=job, args=(random.Random(3 * seed + n), share))
        for n, share in enumerate(shares)
    ]
    for step in (threading.Thread.start, threading.Thread.join):
        list(map(step, jobs))
    assert not faults
    assert as_bytes(batches_of(tmp_path)) == as_bytes(batches)


def test_a_build_that_is_overtaken_starts_again(tmp_path, reference, monkeypatch):
    monkeypatch.setattr(writer, "claimed", lambda _: nullcontext())
    first, second = list(batches_of(reference).values())[:2]
    with Writer(tmp_path) as slow, Writer(tmp_path) as quick:
        begin(slow, SMALL), begin(quick, SMALL)
        slow.commit([first])

        def overtaken(*arguments, build=writer.build):
            monkeypatch.setattr(writer, "build", build)
            build(*arguments)
            quick.commit([second])
            quick.checkpoint()

        monkeypatch.setattr(writer, "build", overtaken)
        slow.checkpoint()
    assert len(committed(tmp_path)) == 2


def test_a_frozen_job_does_not_block_its_successor(tmp_path, reference):
    words = "--out", tmp_path / "out", "--workers", 1
    frozen = start(write_study(tmp_path, final={"repeats": 10_000}), *words)
    try:
        wait_until(lambda: committed(tmp_path / "out"))
        frozen.send_signal(signal.SIGSTOP)
        assert "runs done" in cli(write_study(tmp_path, final={"repeats": 9}), *words).stderr
    finally:
        frozen.kill()
        finish(frozen, None)


def test_a_holder_that_never_beats_is_respected(tmp_path, monkeypatch):
    monkeypatch.setattr(lock, "WAIT", 0.1)
    with (tmp_path / ".lock").open("w") as file:
        fcntl.flock(file, fcntl.LOCK_EX)
        with pytest.raises(InputError, match="another job"), Writer(tmp_path):
            pass
