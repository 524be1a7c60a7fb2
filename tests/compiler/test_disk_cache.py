import shutil
import subprocess
import sys

from helpers import (
    ROOT,
    finish,
)

ADDITION = """
import numpy as np
from cgp_hpc.learners.evolved import compute, evaluate, load_evaluator
from cgp_hpc.programs.program import NODE, Program

load_evaluator()
program = Program(2, np.array([(0, (0, 1, -1, -1), 0)], NODE), np.array([2]))
print(evaluate(program, np.float32([[5], [3]])).item(), len(compute.stats.cache_misses))
"""


def test_the_kernel_cache(tmp_path):
    """A copy of the package, with no usable home, compiles once and is never stale or broken."""
    shutil.copytree(ROOT / "cgp_hpc", tmp_path / "cgp_hpc")
    env = {"HOME": "/proc/none", "TMPDIR": str(tmp_path)}

    def sums_and_compilations(processes=1):
        options = {"env": env, "cwd": tmp_path, "stdout": subprocess.PIPE, "text": True}
        line = [sys.executable, "-B", "-c", ADDITION]
        started = [subprocess.Popen(line, **options) for _ in range(processes)]
        return sorted(finish(process).stdout.strip() for process in started)

    assert sums_and_compilations(3) == ["8.0 0", "8.0 0", "8.0 1"]
    assert not list((tmp_path / "cgp_hpc").rglob("*.nb?"))
    entry = next(tmp_path.rglob("*compute*.nbc"))
    entry.write_bytes(entry.read_bytes()[:-5000] + bytes(5000))
    assert sums_and_compilations() == ["8.0 1"]
    assert sums_and_compilations() == ["8.0 0"]
    callee = tmp_path / "cgp_hpc/programs/functions.py"
    callee.write_text(callee.read_text().replace("d: a + b", "d: a - b"))
    assert sums_and_compilations() == ["2.0 1"]
