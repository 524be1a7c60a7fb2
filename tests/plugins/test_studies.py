"""Plug-ins in whole studies: the docs' examples, on ranks that lack their file."""

import json
import subprocess
import sys

import nbclient
import nbformat
import pandas as pd
import yaml
from helpers import ENV, ROOT, assert_same_results, blocks, cli, mpich, write_study

import cgp_hpc
from cgp_hpc.store.record import Record

EXAMPLES = "\n\n".join(blocks("plugins.md", "python"))
# The workers start later, and so cannot read it.
VANISHES = "\nimport os\nos.remove(__file__)\n"


def current(folder):
    runs = cgp_hpc.load_runs(folder)
    return runs[~runs["superseded"]].set_index("run_id")


def test_the_examples_run_are_read_without_their_file_and_follow_its_edits(tmp_path):
    study = write_study(tmp_path, yaml.safe_load(blocks("plugins.md", "yaml")[0]))
    plugin, out = tmp_path / "mine.py", tmp_path / "out"
    plugin.write_text(EXAMPLES + VANISHES)
    cli(study, "--out", out, "--plugin", plugin, launcher=mpich(2))
    first = current(out)
    assert set(first["length"].dropna()) == {2, 8}
    assert first.groupby("variant")["test_score"].mean().min() > 0.7
    with Record(out) as record:
        assert sum("def burst(" in one for one in record.catalogue.sources.values()) == 1

    cli("report", out)
    assert "made with plug-ins" in cli("plan", out, status=2).stderr
    plain = first[first["percent"] == 0]
    mixed = plain.index[plain["variant"] == "mixed"][0]
    assert "function 'hypot' needs the plug-in" in cli("export", out, mixed, status=2).stderr

    plugin.write_text(EXAMPLES.replace("a * a + b * b", "a * a + 2 * b * b"))
    cli(study, "--out", out, "--plugin", plugin, "--workers", 1)
    second = current(out)
    assert set(second.drop(first.index, errors="ignore")["variant"]) == {"mixed"}
    assert "has been edited" in cli("export", out, mixed, "--plugin", plugin, status=2).stderr
    rerun = second[second["variant"] == "mixed"]["test_score"].idxmax()
    model = json.loads(cli("export", out, rerun, "--plugin", plugin).stdout)
    assert {node["function"] for node in model["nodes"]} <= {"hypot", "sub"}


def test_stored_code_needs_none_of_the_users_modules(tmp_path):
    (tmp_path / "parts.py").write_text("POWER = 1.5\ndef size(x):\n    return abs(x) ** POWER\n")
    study = {"datasets": "credit", "algorithm": {"loss": "mine", "iterations": 50}, "folds": 2}
    study = write_study(tmp_path, study, final={"repeats": 1})
    for start in ("from parts import size", "import parts"):
        call = "parts." * start.startswith("import") + "size(target - output)"
        code = (
            f"from cgp_hpc import plugins\n@plugins.loss\ndef mine(target, output): return {call}"
        )
        (tmp_path / "mine.py").write_text(f"{start}\n{code}")
        cli(study, "--out", tmp_path, "--plugin", tmp_path / "mine.py", "--workers", 1)
    runs = cgp_hpc.load_runs(tmp_path)
    assert (
        runs.groupby("fold")["test_score"].agg(["count", "nunique"]).to_numpy().tolist()
        == [[2, 1]] * 2
    )


def test_the_example_job_gives_the_same_under_mpirun(tmp_path):
    for name, launcher in {"alone": [], "ranks": mpich(3)}.items():
        (tmp_path / name).mkdir()
        line = [*map(str, launcher), sys.executable, ROOT / "jobs/own_mutation.py"]
        done = subprocess.run(line, cwd=tmp_path / name, env=ENV, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        assert done.stdout.count("Results go to") == 1
        assert (tmp_path / name / "results/own_mutation/solved.pdf").stat().st_size
    assert_same_results(*(tmp_path / name / "results/own_mutation" for name in ("alone", "ranks")))


def test_a_notebook_with_an_installed_plug_in(tmp_path):
    (package := tmp_path / "lab-1.0.dist-info").mkdir()
    (package / "METADATA").write_text("Name: lab\nVersion: 1.0\n")
    (package / "entry_points.txt").write_text("[cgp_hpc.plugins]\nlab = lab\n")
    [problem] = (one for one in blocks("plugins.md", "python") if "def majority" in one)
    (tmp_path / "lab.py").write_text(f"import numpy as np\nfrom cgp_hpc import plugins\n{problem}")
    study = {"datasets": "majority", "compare": {"nodes": [30, 90]}, "final": {"repeats": 2}}
    cells = [
        "import cgp_hpc\nfrom cgp_hpc import plugins\nSHIFT = 0",
        "@plugins.metric\ndef shifted(targets, predicted):\n    return SHIFT",
        "SHIFT = 7\nalgorithm = {'score': shifted, 'iterations': 5}\n"
        "cgp_hpc.run({'datasets': 'credit', 'algorithm': algorithm}, 'first', workers=1);",
        f"results = cgp_hpc.run({study}, workers=1)\nresults",
        "results.figures['solved']",
    ]
    notebook = nbformat.v4.new_notebook(cells=list(map(nbformat.v4.new_code_cell, cells)))
    nbclient.execute(notebook, cwd=tmp_path, kernel_name="python3")
    *_, results, figure = (cell["outputs"] for cell in notebook["cells"])
    assert "20 of 20 runs done" in "".join(one.get("text", "") for one in results)
    assert "cost of a solution" in results[-1]["data"]["text/html"]
    assert "image/png" in figure[-1]["data"]
    assert set(cgp_hpc.load_runs(tmp_path / "first")["test_score"]) == {7}
    assert pd.read_csv(tmp_path / "results/study/tables/variants.csv")["test_mean"].min() == 1
