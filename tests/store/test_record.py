import os
import subprocess
import sys

import numpy as np
from helpers import ENV, SMALL, cli, write_study
from records import as_bytes, batches_of, begin

import cgp_hpc
from cgp_hpc.store import build
from cgp_hpc.store.writer import Writer

LEARNERS = {
    "datasets": ["credit"],
    "variants": {
        "ours": {"nodes": [5, 20], "iterations": 50},
        "theirs": {"learner": "decision_tree", "max_depth": [1, 3]},
    },
    "folds": 2,
    "tuning": {"repeats": 1},
    "final": {"repeats": 2},
}


def run_after(code, folder, *words, study=LEARNERS):
    """The program, started from a file that first runs `code`."""
    (folder / "mine.py").write_text(f"{code}\nfrom cgp_hpc.cli import main\nmain()\n")
    words = words or (write_study(folder, study), "--out", folder, "--workers", 1, "--no-report")
    line = [sys.executable, folder / "mine.py", *map(str, words)]
    result = subprocess.run(line, env=ENV, capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
    return result.stdout


def current(folder):
    runs = cgp_hpc.load_runs(folder)
    assert runs["run_id"].is_unique
    return runs[~runs["superseded"]].set_index(["variant", "run_id"])["cpu_seconds"]


def reran(before, after):
    assert len(before) == len(after)
    return {variant for variant, _ in after.index.difference(before.index)}


def test_a_change_of_code_reruns_only_what_it_affects(tmp_path):
    run_after("", tmp_path)
    first = current(tmp_path)
    run_after("import cgp_hpc; cgp_hpc.__version__ = '9'", tmp_path)
    assert current(tmp_path).equals(first)

    (upgrade := tmp_path / "scikit_learn-7.0.dist-info").mkdir()
    (upgrade / "METADATA").write_text("Name: scikit-learn\nVersion: 7.0\n")
    said = run_after("", tmp_path, "replay", tmp_path, first["theirs"].index[0])
    assert "scikit-learn was" in said
    assert "is now 7.0" in said
    assert "and is now 7.0, so 8 stored runs" in run_after("", tmp_path)
    assert reran(first, second := current(tmp_path)) == {"theirs"}
    assert len(second["theirs"].index.difference(first["theirs"].index)) == 8
    assert "identical" in run_after("", tmp_path, "replay", tmp_path, second["theirs"].index[0])

    run_after("from cgp_hpc.learners.settings import CgpSettings as S; S.version = 2", tmp_path)
    assert reran(second, current(tmp_path)) == {"ours"}

    (upgrade / "METADATA").unlink(), upgrade.rmdir()
    run_after("", tmp_path)
    assert current(tmp_path).equals(first)


def test_a_column_for_each_setting_that_varies(tmp_path):
    variants = {"a": {"iterations": 5}, "b": {"iterations": 7, "offspring": 2}}
    cli(write_study(tmp_path, {"datasets": "credit", "variants": variants}), "--out", tmp_path)
    runs = cgp_hpc.load_runs(tmp_path).drop_duplicates("variant")
    assert list(runs)[-3:] == ["versions", "iterations_setting", "offspring"]
    assert runs[["iterations_setting", "offspring", "evaluations"]].to_numpy().tolist() == [
        [5, 4, 25],
        [7, 2, 17],
    ]


def test_any_chunks_and_any_number_of_builds_keep_every_row(tmp_path, reference, monkeypatch):
    monkeypatch.setattr(build, "CHUNKS_AT_ONCE", 2)
    batches, rng = batches_of(reference), np.random.default_rng(0)
    with Writer(tmp_path) as writer:
        begin(writer, SMALL)
        for part in np.split(list(batches.values()), [1, 7, 32, 33, 64]):
            if len(part) % 2:
                sizes = {name: int(rng.integers(3, 40)) for name in build.CHUNK_ROWS}
                monkeypatch.setattr(build, "CHUNK_ROWS", sizes)
            writer.commit(list(part))
            writer.checkpoint()
    assert as_bytes(batches_of(tmp_path)) == as_bytes(batches)
    assert sorted(os.listdir(tmp_path)) == [".lock", "results.h5"]
