"""Random faults on an imitated cluster, as root: python tests/fault_trials.py FOLDER [TRIALS]

Each trial strikes one rank, worker process or node of a job, and times the job's end or requeue.
The study is then finished, and compared with an undisturbed one.
"""

import os
import random
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from contextlib import suppress
from pathlib import Path

import pandas as pd
import psutil
from cluster import LAUNCHERS, NODES, Cluster, has_committed
from helpers import assert_same_results, cli, wait_until, write_study

FAULTS = ["kill rank", "freeze rank", "kill node", "freeze node", "cut_off node"] * 2
FAULTS += ["kill worker", "freeze worker"]
TRIALS = 120  # of which 100 strike a rank or a node
IMPATIENT_SLURM = "SlurmdTimeout=30\nMessageTimeout=5"
RANKS = 4
AT_ONCE = 12  # a trial is mostly waiting
# Workers import this as they start. A fault then meets runs in progress, with no core kept busy.
DAWDLING = """
import sys, time
if "-uc" in sys.orig_argv:
    from cgp_hpc.runs import execute
    execute.execute = lambda *run, real=execute.execute: time.sleep(0.5) or real(*run)
"""


def strike(cluster, fault, rng):
    """Return what was hit, or None if it had ended."""
    action, target = fault.split()
    if not (ranks := cluster.ranks()):
        return None
    if target == "node":
        getattr(cluster, action)(node := rng.choice(NODES))
        return node
    with suppress(psutil.NoSuchProcess):
        victim = ranks[rank := rng.choice(sorted(ranks))]
        for process in victim.children() if target == "worker" else [victim]:
            process.kill() if action == "kill" else process.suspend()
            return rank
    return None


def trial(folder, launchers, number, attempt=0):
    rng = random.Random(f"{number}.{attempt}")
    fault, name = FAULTS[number % len(FAULTS)], rng.choice(sorted(launchers))
    moment = rng.choice(["start", "runs", "runs", "runs"]) if "worker" not in fault else "runs"
    with Cluster(folder / f"{number}.{attempt}", IMPATIENT_SLURM, pause=2) as cluster:
        log, out = cluster.folder / "job.log", cluster.folder / "out"
        words = folder / "study.yaml", "--out", out, "--no-report"
        path = os.pathsep.join([str(folder), *sys.path])
        job = cluster.sweep(log, f"-N2-3 -n{RANKS}", *words, **launchers[name], PYTHONPATH=path)
        if moment == "runs":
            wait_until(lambda: has_committed(log) or time.sleep(0.3), 300)
        else:
            wait_until(lambda: (log.exists() and cluster.ranks()) or time.sleep(0.3), 300)
        time.sleep(rng.uniform(0, 1))
        hit, struck = strike(cluster, fault, rng), time.monotonic()

        def is_over():
            state = cluster.job(job)
            busy = ["COMPLETING"] + ["RUNNING"] * (state["Restarts"] == "0")
            return state["JobState"] not in busy and state

        state, seconds = cluster.wait_until(is_over, timeout=400), time.monotonic() - struck
        if hit in NODES:  # as a site would, and its locks go with it
            cluster.kill(hit)
            cluster("scontrol", "update", f"NodeName={hit}", "State=DOWN", "Reason=trial")
        if cluster.wait_for_end(job)["JobState"] != "COMPLETED":
            job = cluster.sweep(log, "-N2 -n2", *words, **launchers[name])
            assert cluster.wait_for_end(job)["JobState"] == "COMPLETED", log
    assert_same_results(out, folder / "undisturbed")
    if hit is None:
        return trial(folder, launchers, number, attempt + 1)
    outcome = "requeued" if state["Restarts"] != "0" else state["JobState"].lower()
    found = {"fault": fault, "launcher": name, "moment": moment, "hit": hit}
    print(number, found := found | {"outcome": outcome, "seconds": round(seconds)}, flush=True)
    return found


def main(folder, trials, launchers=LAUNCHERS):
    folder.mkdir(parents=True)
    study = write_study(folder)
    (folder / "sitecustomize.py").write_text(DAWDLING)
    cli(study, "--out", folder / "undisturbed", "--workers", 1)
    with ProcessPoolExecutor(AT_ONCE) as executor:
        runs = [executor.submit(trial, folder, launchers, number) for number in trials]
    failed = {n: run.exception() for n, run in zip(trials, runs, strict=True) if run.exception()}
    found = pd.DataFrame([run.result() for run in runs if not run.exception()])
    print(f"Failed: {failed or 'none'}")
    print(found.groupby(["fault", "outcome"])["seconds"].agg(["count", "median", "max"]))
    return bool(failed) or found["seconds"].max() > 120


if __name__ == "__main__":
    sys.exit(int(main(Path(sys.argv[1]).resolve(), range(int([*sys.argv, TRIALS][2])))))
