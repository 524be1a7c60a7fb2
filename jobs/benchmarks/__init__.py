"""The parts of benchmark.py. Each module has `measure(options)`, which returns a table."""

import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

MPIRUN = str(Path(sys.executable).with_name("mpirun"))


def seconds(work: Callable[[], object], repeats: int = 1) -> float:
    """The median, by the wall clock."""
    times = []
    for _ in range(repeats):
        started = time.perf_counter()
        work()
        times.append(time.perf_counter() - started)
    return sorted(times)[repeats // 2]


def command(*words: object, ranks: int = 0, **options: Any) -> Callable[[], object]:
    launcher = [MPIRUN, "-n", ranks] if ranks else []
    line = [str(word) for word in (*launcher, sys.executable, "-m", "cgp_hpc", *words)]
    return lambda: subprocess.run(line, check=True, capture_output=True, **options)
