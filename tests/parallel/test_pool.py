"""The pool, on real processes, with tasks that know nothing of studies."""

import signal
import subprocess
import sys
import time
from pathlib import Path

import psutil
import pytest
from chores import TAKEN, act, remember
from helpers import ENV, mpich, open_mpi, wait_until

from cgp_hpc.parallel import clock
from cgp_hpc.parallel.local import head_start, local_pool

CHORES = Path(__file__).parent.parent / "chores.py"


def replies_to(pool, tasks):
    tasks, replies = list(tasks), []

    def step():
        while tasks and pool.has_room(2):
            pool.submit(act, tasks.pop(0), 0.01)
        replies.extend(pool.collect(0.05))
        assert not pool.error
        return not (tasks or pool.busy)

    wait_until(step)
    return replies


@pytest.fixture
def impatient(monkeypatch):
    monkeypatch.setattr(clock, "SILENCE", 1)
    monkeypatch.setattr(clock, "GRACE", 1)


def test_a_crash_is_laid_at_the_task_in_hand():
    tasks = [("echo", 1), ("exit", 3), ("echo", 2), ("signal", signal.SIGSEGV), ("echo", 3)]
    with local_pool(remember, "given", 1) as pool:
        replies = replies_to(pool, tasks)
    assert sorted(reply.answer for reply in replies if not reply.crash) == [
        ("given", number) for number in (1, 2, 3)
    ]
    assert {reply.argument[0]: reply.crash for reply in replies if reply.crash} == {
        "exit": "the process of worker 0 exited with status 3",
        "signal": "the process of worker 0 crashed (Segmentation fault)",
    }
    assert not TAKEN  # nothing ran in this process


@pytest.mark.usefixtures("impatient")
def test_a_frozen_process_is_replaced():
    with local_pool(remember, None, 1) as pool:
        frozen, after = replies_to(pool, [("signal", signal.SIGSTOP), ("echo", 1)])
    assert "froze" in frozen.crash
    assert after.answer == (None, 1)


@pytest.mark.usefixtures("impatient")
def test_an_overdue_task_goes_to_an_idle_worker_and_is_answered_once(tmp_path):
    with local_pool(remember, None, 2) as pool:
        [reply] = replies_to(pool, [("wait for a copy", tmp_path / "mark")])
        assert reply.answer == (None, tmp_path / "mark")
        assert [one for _ in range(10) for one in pool.collect(0.05)] == []
        assert pool.busy == 0


@pytest.mark.usefixtures("impatient")
def test_a_halt_does_not_wait_for_a_deaf_worker_and_none_is_left():
    before = set(psutil.Process().children())
    with local_pool(remember, None, 1) as pool:
        replies_to(pool, [("echo", 1)])
        pool.submit(act, ("sleep", 1000), 1000)
        pool.halt()
        wait_until(lambda: pool.collect(0.05) or not pool.busy, timeout=20)
    wait_until(lambda: set(psutil.Process().children()) <= before, timeout=20)


def test_a_head_start_gives_the_pool_its_workers_and_leaves_none_over():
    before = set(psutil.Process().children())
    with head_start(2, "chores"):
        early = set(psutil.Process().children()) - before
        with local_pool(remember, "given", 1) as pool:
            assert replies_to(pool, [("echo", 1)])[0].answer == ("given", 1)
            assert set(psutil.Process().children()) - before < early
    with head_start(1, "chores"):
        pass
    wait_until(lambda: set(psutil.Process().children()) <= before, timeout=20)


def test_a_suspended_job_does_not_count_the_time(monkeypatch):
    before, later = clock.now(), time.monotonic() + 1000
    monkeypatch.setattr(clock, "_last_read", clock._last_read)
    monkeypatch.setattr(time, "monotonic", lambda: later)
    assert clock.now() - before < 5


@pytest.mark.parametrize("launch", [mpich, open_mpi])
def test_large_messages_cross_ranks_whole_without_thread_support(launch):
    line = map(str, (*launch(3), sys.executable, CHORES))
    assert subprocess.check_output(line, env=ENV, text=True, timeout=200).split() == [
        "whole",
        "funneled",
    ]
