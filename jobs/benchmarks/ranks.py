"""Under real MPI. Run as a program, this is cgp_hpc with runs that compute nothing."""

import os
import re
import subprocess
import sys
import tempfile
import time
from argparse import Namespace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

import cgp_hpc
from cgp_hpc.cli import main
from cgp_hpc.parallel import mpi
from cgp_hpc.scheduling import worker
from cgp_hpc.scheduling.scheduler import Scheduler
from cgp_hpc.store.format import DETAILS, RUN, merge

from . import MPIRUN, command, seconds

COMPUTE_BOUND = [
    "quick",
    "--no-report",
    "--set=datasets=[waveform,page_blocks]",
    "--set=redundancy=",
    "--set=final.repeats=10",
]


def _trivial_chunk(chunk: list[worker.Share]) -> worker.Outcome:
    batches = []
    for share in chunk:
        runs = np.zeros(len(share.instances), RUN)
        runs["config"], runs["stage"] = share.row, share.stage
        runs["repeat"], runs["fold"] = np.divmod(share.instances, 5)
        batch = {"runs": runs}
        for name, count in {"traces": 2, "nodes": 3, "outputs": 1, "inputs": 30}.items():
            runs[f"n_{name}"], batch[name] = count, np.zeros(count * len(runs), DETAILS[name])
        batches.append(batch)
    return worker.Outcome(merge(batches), [])


def _be_trivial() -> None:
    real_run = Scheduler.run

    def timed_run(self: Scheduler, pool: Any) -> None:
        while not pool.has_room(1):
            pool.collect(0.1)
        pool.submit(_trivial_chunk, [], 1)  # the worker's imports are not timed
        while pool.busy:
            pool.collect(0.1)
        wall, cpu = time.perf_counter(), time.process_time()
        real_run(self, pool)
        print(f"timed {time.perf_counter() - wall} {time.process_time() - cpu}", flush=True)

    mpi.SMALL_JOB = 0  # so that rank 0 only dispatches and commits
    sys.modules[Scheduler.__module__].run_chunk = _trivial_chunk  # type: ignore[attr-defined]
    Scheduler.run = timed_run  # type: ignore[method-assign, assignment]
    main()


def measure(options: Namespace) -> pd.DataFrame:
    found = {}
    with tempfile.TemporaryDirectory() as scratch:
        for ranks in (1, 2):
            out = Path(scratch, f"ranks{ranks}")
            found[f"-n {ranks}, s"] = seconds(command(*COMPUTE_BOUND, "--out", out, ranks=ranks))
        found["speed-up"] = found["-n 1, s"] / found["-n 2, s"]
        alone, together = [
            cgp_hpc.load_runs(f"{scratch}/ranks{n}")["cpu_seconds"].sum() for n in (1, 2)
        ]
        found["a core's speed when both are busy"] = alone / together
        for runs in (8_000, 800_000):
            changes = [
                "datasets=cancer",
                "redundancy=",
                "algorithm={iterations: 1}",
                f"final.repeats={runs // 5}",
            ]
            line = [MPIRUN, "-n", "2", sys.executable, "-m", __name__, "smoke", "--no-report"]
            line += ["--out", f"{scratch}/{runs}", *(f"--set={one}" for one in changes)]
            env = os.environ | {"PYTHONPATH": str(Path(__file__).parent.parent)}
            said = subprocess.run(line, env=env, capture_output=True, text=True, check=True).stdout
            wall, cpu = map(float, re.findall(r"timed (\S+) (\S+)", said)[0])
            found[f"{runs:,} trivial runs, a second"] = runs / wall
            found[f"{runs:,} trivial runs, rank 0's µs each"] = 1e6 * cpu / runs
    return pd.DataFrame({"": found})


if __name__ == "__main__":
    from . import ranks  # under the name by which a worker finds its functions

    ranks._be_trivial()
