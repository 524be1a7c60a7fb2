"""slurm/sweep.sh under a real Slurm, on three imitated nodes."""

import os
import pty
import re
import sys
from contextlib import suppress

import pytest
from cluster import LAUNCHERS, NODES, Cluster, has_committed
from helpers import ROOT, SMALL, assert_same_results, committed, tool, write_study

import cgp_hpc

OUT = "my results; $(x)"
ENDLESS = {"algorithm": {"nodes": [20, 60], "iterations": 10_000}, "final": {"repeats": 500}}
TINY = {"datasets": ["cancer"], "algorithm": {"iterations": 10}, "final": {"repeats": 1}}


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    if os.geteuid():
        pytest.skip("starting Slurm needs root")
    for name in ("slurmctld", "munged", "ip", "unshare", "mpirun.openmpi"):
        tool(name)
    with Cluster(tmp_path_factory.mktemp("cluster")) as started:
        yield started


class Job:
    def __init__(self, cluster, folder, study=SMALL, options="-N3 -n3", words=(), **env):
        self.cluster, self.out, self._log = cluster, folder / OUT, folder / "job.log"
        words = write_study(folder, study), "--out", self.out, "--no-report", *words
        self.id = cluster.sweep(self._log, options, *words, **env)

    @property
    def log(self):
        return self._log.read_text(errors="replace") if self._log.exists() else ""

    def wait_for_runs(self):
        self.cluster.wait_until(lambda: has_committed(self._log))

    def warn(self):
        self.cluster("scancel", "--batch", "--signal=USR1", self.id)

    def assert_exit(self, status):
        assert self.cluster.wait_for_end(self.id)["ExitCode"] == f"{status}:0", self.log

    def assert_requeued(self, cause):
        self.cluster.wait_until(lambda: self.cluster.job(self.id)["Restarts"] == "1")
        self.cluster("scancel", self.id)
        assert f"requeueing {cause}" in self.log


@pytest.fixture(autouse=True)
def _empty_queue(cluster):
    yield
    cluster("scancel", "--partition=all")
    cluster.wait_until(lambda: not cluster("squeue", "-h"))


@pytest.mark.parametrize("launcher", LAUNCHERS)
def test_three_nodes_get_one_ranks_results(cluster, tmp_path, reference, launcher):
    job = Job(cluster, tmp_path, **LAUNCHERS[launcher])
    job.assert_exit(0)
    library, nodes = job.log.splitlines()[:2]
    assert library.startswith(f"MPI: {launcher.split(',')[0]} ")
    assert nodes == "3 ranks on 3 nodes: n1 (1), n2 (1), n3 (1)"
    assert_same_results(job.out, reference)


def test_a_killed_rank_requeues_the_job(cluster, tmp_path):
    job = Job(cluster, tmp_path, SMALL | ENDLESS, **LAUNCHERS["MPICH, srun"])
    job.wait_for_runs()
    cluster.ranks()[2].kill()
    job.assert_requeued("after losing a rank")
    assert not any(cluster("ls", "/dev/shm", node=node) for node in NODES)


def test_a_killed_rank_ends_a_plain_srun(cluster, tmp_path):
    """By default srun lets the other ranks go on."""
    env = LAUNCHERS["MPICH, srun"] | {"SLURM_KILL_BAD_EXIT": "0", "CGP_PATIENCE": "15"}
    job = Job(cluster, tmp_path, SMALL | ENDLESS, **env)
    job.wait_for_runs()
    cluster.ranks()[0].kill()
    job.assert_requeued("after losing a rank")


def test_a_study_is_finished_without_a_frozen_rank(cluster, tmp_path, reference):
    job = Job(cluster, tmp_path, CGP_PATIENCE="24")
    cluster.wait_until(lambda: "MPI:" in job.log)
    cluster.ranks()[2].suspend()
    job.assert_exit(0)
    assert "No answer from rank 2 on n3, so" in job.log
    assert_same_results(job.out, reference)


def test_a_frozen_rank_does_not_hold_up_the_requeue(cluster, tmp_path):
    job = Job(cluster, tmp_path, SMALL | ENDLESS, **LAUNCHERS["MPICH"])
    job.wait_for_runs()
    cluster.ranks()[1].suspend()
    job.warn()
    job.assert_requeued("at the time limit")
    assert f"Stopped after committing {len(committed(job.out)):,} runs" in job.log


def test_a_round_with_no_runs_does_not_requeue(cluster, tmp_path):
    job = Job(cluster, tmp_path, {"datasets": ["abalone"], "algorithm": {"iterations": 10**9}})
    cluster.wait_until(lambda: "runs done" in job.log)
    job.warn()
    job.assert_exit(75)
    assert "not requeued" in job.log


def test_a_cancelled_job_stays_cancelled(cluster, tmp_path):
    job = Job(cluster, tmp_path, SMALL | ENDLESS, "-n2")
    job.wait_for_runs()
    cluster("scancel", job.id)
    assert cluster.wait_for_end(job.id)["JobState"] == "CANCELLED"
    assert "requeueing" not in job.log


def test_an_arrays_tasks_have_their_own_folders_and_requeue_alone(cluster, tmp_path):
    words = write_study(tmp_path, **ENDLESS), "--set", "seed=%a", "--out", tmp_path / "seed-%a"
    venv = {"CGP_VENV": "", "VIRTUAL_ENV": ""} if (ROOT / ".venv").exists() else {}
    array = cluster.sweep(tmp_path / "%a.log", "--array=1-2 -n1", *words, **venv)
    cluster.wait_until(lambda: all(has_committed(tmp_path / f"{task}.log") for task in (1, 2)))
    assert cluster.job(f"{array}_2")["JobId"] == array  # the last task has the array's own id
    cluster("scancel", "--batch", "--signal=USR1", f"{array}_2")
    cluster.wait_until(lambda: cluster.job(f"{array}_2")["Restarts"] == "1")
    other = cluster.job(f"{array}_1")
    assert (other["JobState"], other["Restarts"]) == ("RUNNING", "0")
    first, second = (cgp_hpc.load_runs(tmp_path / f"seed-{task}")["run_id"] for task in (1, 2))
    assert set(first).isdisjoint(second)


@pytest.mark.parametrize(
    ("options", "tasks"),
    [
        ("", 128),
        ("--mem=4G", 128),
        ("--mem-per-cpu=2G -N2", 128),
        ("-N1 -n8", 8),
        ("-N3 --ntasks-per-node=64 -n192", 192),
    ],
)
def test_the_usual_ways_of_asking(cluster, options, tasks):
    assert cluster.job(cluster.sweep("/dev/null", f"--hold {options}"))["NumTasks"] == str(tasks)


@pytest.mark.parametrize("variable", ["CGP_VENV", "CGP_LAUNCHER"])
def test_a_mistyped_venv_or_launcher_is_named(cluster, tmp_path, variable):
    job = Job(cluster, tmp_path, VIRTUAL_ENV=sys.prefix, **{variable: "/nowhere"})
    job.assert_exit(2)
    assert re.fullmatch(f"sweep.sh: .*/nowhere.*{variable}.\n", job.log)


def test_srun_with_the_wrong_mpi_is_refused(cluster, tmp_path):
    job = Job(cluster, tmp_path, CGP_LAUNCHER="srun --mpi=none", MPI4PY_LIBMPI=f"{sys.prefix}/lib")
    job.assert_exit(2)
    assert job.log.count("does not match the MPI library") == 1
    assert "Rank 0 ends with status 2." in job.log  # srun's is 143 if it has to end a slower rank


def test_memory_is_checked_for_all_of_a_nodes_ranks_under_srun(cluster, tmp_path):
    job = Job(cluster, tmp_path, options="-N1 -n8 --mem=500M", **LAUNCHERS["MPICH, srun"])
    job.assert_exit(2)
    assert re.search("running 8 workers on n. needs about .* and there is 525 MB", job.log)


def test_an_interactive_shell_runs_a_study_alone_or_under_srun(cluster, tmp_path):
    run = f"{sys.executable} -m cgp_hpc {write_study(tmp_path, TINY)} --no-report --out {tmp_path}"
    typed = f"{run}/alone --workers 1 && srun --overlap --mpi=pmi2 {run}/together; exit\n"
    screen, terminal = pty.openpty()
    streams = dict.fromkeys(("stdin", "stdout", "stderr"), terminal)
    shell = cluster.start("srun", "-n2", "--mpi=pmi2", "--pty", "sh", **streams)
    os.close(terminal)
    shown = os.read(screen, 4096)  # the prompt
    os.write(screen, typed.encode())
    with suppress(OSError), open(screen, "rb", buffering=0) as output:
        while more := output.read(4096):
            shown += more
    assert shell.wait() == 0, shown
    assert shown.count(b"MPI: ") == shown.count(b"2 ranks on") == 1
    assert_same_results(tmp_path / "together", tmp_path / "alone")
