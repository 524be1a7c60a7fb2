import json
import os
import pty
import shutil
import subprocess
import sys
import termios

import h5py
import numpy as np
import pandas as pd
import pytest
from helpers import assert_same_results, cli, mpich, open_mpi, write_study

import cgp_hpc


@pytest.mark.parametrize(
    ("launcher", "ranks"), [(mpich, 1), (mpich, 2), (mpich, 5), (open_mpi, 1), (open_mpi, 3)]
)
def test_ranks_change_nothing(tmp_path, reference, launcher, ranks):
    words = write_study(tmp_path), "--out", tmp_path / "out"
    result = cli(*words, launcher=launcher(ranks), fault="no files", env={"PRIVATE": str(tmp_path)})
    assert result.stdout.count("72 runs (36 tuning, 36 final)") == 1
    assert_same_results(tmp_path / "out", reference)


def test_workers_need_no_access_to_a_users_table(tmp_path):
    table = pd.DataFrame({"x": [row**2 % 31 for row in range(30)], "y": [*"ab"] * 15})
    table.to_csv(tmp_path / "mine.csv", index=False)
    study = write_study(tmp_path, datasets=[{"name": "mine", "path": "mine.csv", "target": "y"}])
    words = study, "--out", tmp_path / "out"
    cli(*words, launcher=mpich(3), fault="no files", env={"PRIVATE": str(tmp_path)})
    assert len(cgp_hpc.load_runs(tmp_path / "out")) == 36


def test_local_cores_need_no_mpi(tmp_path, reference):
    cli(write_study(tmp_path), "--workers", 3, fault="no mpi", cwd=tmp_path)
    assert_same_results(tmp_path / "results" / "study", reference)


@pytest.mark.skipif(os.uname().machine != "x86_64", reason="names x86 CPUs")
def test_vector_width_changes_nothing(tmp_path, reference):
    narrow = {
        "NUMBA_CPU_NAME": "x86-64",
        "NUMBA_CPU_FEATURES": "",
        "NUMBA_CACHE_DIR": str(tmp_path),
    }
    cli(write_study(tmp_path), "--out", tmp_path / "out", "--workers", 1, env=narrow)
    assert_same_results(tmp_path / "out", reference)


def test_final_runs_use_the_best_ranked_node_count(reference):
    runs = cgp_hpc.load_runs(reference)
    decisive = 0
    for _, condition in runs.groupby(["dataset", "redundancy", "percent"]):
        tuning, final = (condition[condition["stage"] == stage] for stage in ("tuning", "final"))
        scores = tuning.pivot(index=["repeat", "fold"], columns="nodes", values="test_score")
        weights = cgp_hpc.rank(scores)["weight"]
        if weights.max() > 0.55:
            decisive += 1
            assert set(final["nodes"]) == {weights.idxmax()}
        assert len(final) == 6
    assert decisive >= 3
    assert runs["seed"].is_unique


def test_tables_summarise_the_final_runs(reference):
    table = pd.read_csv(reference / "tables" / "noise.csv")
    runs = cgp_hpc.load_runs(reference).query("stage == 'final' and redundancy != 'duplicate'")
    means = runs.groupby(["dataset", "percent"])["test_score"].mean()
    assert table["test_mean"].tolist() == pytest.approx(means.tolist())
    assert table.groupby("dataset")["weight"].sum().tolist() == pytest.approx([1, 1])


def test_traces_end_at_the_training_score(reference):
    runs, traces = cgp_hpc.load_runs(reference).set_index("run_id"), cgp_hpc.load_traces(reference)
    for run_id, trace in traces.groupby("run_id"):
        assert trace["iteration"].iloc[0] == 0
        assert (trace[["iteration", "train_score"]].diff().iloc[1:] > 0).all(axis=None)
        assert trace["train_score"].iloc[-1] == runs.loc[run_id, "train_score"]
    assert set(traces["run_id"]) == set(runs.index)
    assert set(cgp_hpc.load_traces(reference, runs.index[:2])["run_id"]) == set(runs.index[:2])


def test_the_file_alone_is_the_record(tmp_path, reference):
    assert not (reference / "journal.bin").exists()
    shutil.copy(reference / "results.h5", tmp_path)
    with h5py.File(tmp_path / "results.h5") as file:
        runs = file["runs"][()]
        assert file.attrs["format_version"] == 2
        assert runs["n_traces"].sum() == len(file["traces"])
        assert file["traces"].compression == "gzip"
        assert json.loads(file["environments"][0])["numpy"] == np.__version__
    run_id = runs["run_id"][-1].decode()
    assert "identical" in cli("replay", tmp_path, run_id).stdout
    assert "final: 36 of 36" in cli("status", tmp_path).stdout
    cli("analyse", tmp_path)
    assert_same_results(tmp_path, reference)

    with h5py.File(tmp_path / "results.h5", "r+") as file:
        file["traces"][-1, "train_score"] = 0.123
    assert "traces.train_score" in cli("replay", tmp_path, run_id, status=1).stderr
    assert "no run has the id" in cli("replay", tmp_path, "abc", status=2).stderr
    with h5py.File(tmp_path / "results.h5", "r+") as file:
        file.attrs["format_version"] = 99
    assert "upgrade" in cli("status", tmp_path, status=2).stderr


def test_a_study_extends_and_reuses_its_runs(tmp_path, reference):
    out = tmp_path / "out"
    smaller = {"algorithm": {"nodes": 3, "iterations": 300}, "final": {"repeats": 1}}
    cli(write_study(tmp_path, **smaller, datasets=["page_blocks"], redundancy=None), "--out", out)
    cli(write_study(tmp_path, final={"repeats": 1}), "--out", out)
    before = cgp_hpc.load_runs(out)
    cli(write_study(tmp_path), "--out", out)
    after = cgp_hpc.load_runs(out)
    assert len(before.merge(after)) == len(before)  # CPU times too, so none was run again
    assert after.loc[after["superseded"], "nodes"].tolist() == [3, 3, 3]
    current = after[~after["superseded"]].reset_index(drop=True)
    expected = cgp_hpc.load_runs(reference)
    assert current.drop(columns="cpu_seconds").equals(expected.drop(columns="cpu_seconds"))
    assert (out / "tables/noise.csv").read_text() == (reference / "tables/noise.csv").read_text()


def test_more_tuning_selects_again(tmp_path, reference):
    out = shutil.copytree(reference, tmp_path / "out")
    study = write_study(tmp_path, tuning={"repeats": 3})
    cli(study, "--out", out)
    cli(study, "--out", tmp_path / "fresh")
    extended, fresh = cgp_hpc.load_runs(out), cgp_hpc.load_runs(tmp_path / "fresh")
    assert extended["superseded"].any()
    assert extended.loc[~extended["superseded"], "run_id"].tolist() == fresh["run_id"].tolist()


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ("seed=2", "seed was 1 and is now 2"),
        ("folds=4", "folds was 3"),
        ("protocol=published", "protocol was corrected"),
        ("algorithm.iterations=5", "algorithm.iterations was 300"),
        ("datasets.cancer.holdout.rows=99", "data set cancer: its holdout changed"),
    ],
)
def test_a_change_of_meaning_is_refused(tmp_path, reference, change, message):
    out = shutil.copytree(reference, tmp_path / "out")
    before = (out / "results.h5").read_bytes()
    assert message in cli(write_study(tmp_path), "--out", out, "--set", change, status=2).stderr
    assert (out / "results.h5").read_bytes() == before


def test_a_terminal_gets_a_bar(tmp_path):
    screen, terminal = pty.openpty()
    termios.tcsetwinsize(terminal, (24, 100))
    command = [sys.executable, "-m", "cgp_hpc", write_study(tmp_path), "--workers=1", "--no-report"]
    env = os.environ | {"TERM": "xterm", "PYTHONUTF8": "1"}
    with subprocess.Popen(command, cwd=tmp_path, stderr=terminal, env=env) as process:
        os.close(terminal)
        shown = b""
        while b"72 of 72 runs" not in shown:
            shown += os.read(screen, 4096)
    os.close(screen)
    assert process.returncode == 0
    assert "█" in shown.decode(errors="ignore")


def test_a_worker_imports_little():
    code = "import sys, cgp_hpc.scheduling.worker, cgp_hpc.runs.execute;"
    code += "import cgp_hpc.analysis.posterior;"
    code += "print(*{'pandas', 'h5py', 'pydantic', 'sklearn', 'matplotlib'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code]).split() == []
