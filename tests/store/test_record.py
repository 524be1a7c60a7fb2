import json
import os
import subprocess
import sys

import h5py
import numpy as np
import pytest
from helpers import ENV, SMALL, cli, write_study
from records import as_bytes, batches_of, begin

import cgp_hpc
from cgp_hpc.api.pipeline import analyse
from cgp_hpc.store import build
from cgp_hpc.store.record import Record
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


PLUGIN = """
from cgp_hpc.compiler.lanes import where
from cgp_hpc.data.redundancy import Kind
from cgp_hpc.programs.functions import Function
from cgp_hpc.registry import FUNCTIONS, KINDS

KINDS.add("rounded", Kind(1, lambda copy, *_: copy.round()))
for name in {names}:
    FUNCTIONS.add(name, Function(name, 2, lambda a, b, c, d: where(a > b, a, b), "", "", ""))
"""


def test_a_plug_ins_results_are_read_without_it_and_follow_its_source(tmp_path):
    study = {
        "datasets": ["credit"],
        "algorithm": {"nodes": 20, "iterations": 200},
        "variants": {"plain": {}, "mine": {"functions": ["max"]}},
        "folds": 2,
        "final": {"repeats": 1},
    }
    run_after(plugin := PLUGIN.format(names=["max"]), tmp_path, study=study)
    first = current(tmp_path)
    cli("report", tmp_path)
    refusal = cli("export", tmp_path, first["mine"].index[0], status=2).stderr
    assert "the function 'max' needs the plug-in" in refusal
    cli("export", tmp_path, first["plain"].index[0])

    run_after(edited := PLUGIN.format(names=["other", "max"]), tmp_path, study=study)
    assert reran(first, current(tmp_path)) == {"mine"}
    with Record(tmp_path) as record:
        assert [plugin in one for one in record.catalogue.sources.values()] == [True, False]
        used = np.concatenate(record.details("nodes", record.find(current(tmp_path)["mine"].index)))
        assert {record.catalogue.functions[code] for code in used["function"]} == {"max"}
    model = run_after(edited, tmp_path, "export", tmp_path, current(tmp_path)["mine"].index[0])
    assert {node["function"] for node in json.loads(model)["nodes"]} == {"max"}


@pytest.mark.parametrize("score", [np.nan, -np.inf])
def test_a_score_that_is_not_finite_is_a_result(tmp_path, reference, score):
    batches = list(batches_of(reference).values())
    with Record(reference) as record, Writer(tmp_path) as writer:
        spoilt = (record.runs["fold"] == 0) & (record.runs["config"] == record.runs["config"][-1])
        for row in np.flatnonzero(spoilt):
            batches[row]["runs"]["test_score"] = score
        begin(writer, SMALL)
        writer.commit([*batches, {"selections": record.selections}])
    analyse(tmp_path)
    assert "protocol): complete" in cli("status", tmp_path).stdout
    assert (~np.isfinite(cgp_hpc.load_runs(tmp_path)["test_score"])).sum() == spoilt.sum() == 3
    with Record(tmp_path) as record:
        assert np.isfinite(record.ranking["weight"]).sum() == 8


@pytest.mark.parametrize("locking", [True, False])
def test_reading_while_h5py_has_the_file_open(reference, locking):
    with h5py.File(reference / "results.h5", locking=locking) as file:
        assert len(cgp_hpc.load_runs(reference)) == len(file["runs"]) == 72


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
