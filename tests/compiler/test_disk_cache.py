"""Each test runs a copy of the package in processes of its own, with a home and a TMPDIR."""

import os
import shutil
import subprocess
import sys

import pytest
from helpers import ROOT, finish

SCRIPT = """
import numpy as np
from cgp_hpc.programs.program import NODE, Program
from cgp_hpc.programs.trim import mark_arguments, used_inputs

program = Program(2, np.array([(4, (1, -1, -1, -1), 0)], NODE), np.array([2]))
print(used_inputs(program).sum(), "compiled" if mark_arguments.stats.cache_misses else "loaded")
"""
COMPILED, LOADED = "1 compiled", "1 loaded"


@pytest.fixture
def start(tmp_path):
    shutil.copytree(ROOT / "cgp_hpc", tmp_path / "cgp_hpc")
    for name in ("home", "tmp"):
        (tmp_path / name).mkdir()

    def start(before="", home=tmp_path / "home"):
        env = {"HOME": str(home), "TMPDIR": str(tmp_path / "tmp")}
        options = {"env": env, "cwd": tmp_path, "stdout": subprocess.PIPE, "text": True}
        return subprocess.Popen([sys.executable, "-B", "-c", before + SCRIPT], **options)

    return start


def said(process):
    return finish(process).stdout.strip()


def test_one_process_compiles_and_nothing_is_stale_or_broken(tmp_path, start):
    started = [start() for _ in range(3)]
    assert sorted(map(said, started)) == [COMPILED, LOADED, LOADED]
    [entry] = tmp_path.rglob("*.code")
    assert entry.is_relative_to(tmp_path / "home")
    entry.write_bytes(entry.read_bytes()[:-500] + bytes(500))
    assert [said(start()), said(start())] == [COMPILED, LOADED]
    other_file = tmp_path / "cgp_hpc/programs/program.py"
    other_file.write_text(other_file.read_text().replace("UNUSED = -1", "UNUSED = 1"))
    assert said(start()) == "0 compiled"


def test_without_a_home(start):
    assert [said(start(home="/proc/none")) for _ in range(2)] == [COMPILED, LOADED]


@pytest.mark.parametrize(("full", "second"), [(["home"], LOADED), (["home", "tmp"], COMPILED)])
def test_full_file_systems(tmp_path, start, request, full, second):
    for folder in (tmp_path / name for name in full):
        if subprocess.run(["mount", "-t", "tmpfs", "-o", "size=8k", "tmpfs", folder]).returncode:
            pytest.skip("mounting a small file system needs root")
        request.addfinalizer(lambda folder=folder: subprocess.run(["umount", folder], check=True))
        (folder / "filler").write_bytes(bytes(4096))
    assert [said(start()), said(start())] == [COMPILED, second]
    assert not list(tmp_path.rglob("draft"))


def test_without_locks(start):
    refuse = "import fcntl\ndef flock(*_): raise OSError(38, 'no locks')\nfcntl.flock = flock"
    assert [said(start(refuse)), said(start(refuse))] == [COMPILED, LOADED]


def test_a_process_killed_while_it_compiles_blocks_nobody(start):
    die = "import signal, numba.core.compiler as c\n"
    die += "c.compile_extra = lambda *_, **k: signal.raise_signal(9)"
    with start(die) as killed:
        assert killed.wait() == -9
    assert said(start()) == COMPILED


def test_only_builds_that_have_long_been_unused_are_pruned(tmp_path, start):
    assert said(start()) == COMPILED
    root = tmp_path / "home/.cache/cgp_hpc"
    [in_use] = root.iterdir()
    old, recent, foreign = root / ("a" * 24), root / ("b" * 24), root / "notes"
    for folder in (old, recent, foreign):
        shutil.copytree(in_use, folder)
    for folder in (in_use, old, foreign):
        os.utime(folder, (0, 0))
    assert said(start()) == LOADED
    with (tmp_path / "cgp_hpc/tree/surgery.py").open("a") as source:
        source.write("# a new release\n")
    assert said(start()) == COMPILED
    assert [folder.exists() for folder in (in_use, old, recent, foreign)] == [
        True,
        False,
        True,
        True,
    ]
