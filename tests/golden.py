"""Digests of what the golden studies give. Run it to record those of a learner's new version."""

import hashlib
import json
import tempfile
from pathlib import Path

import yaml
from helpers import cli, write_study

import cgp_hpc
from cgp_hpc.registry import LEARNERS

RELEASED = Path(__file__).with_name("released")
STUDIES = yaml.safe_load((RELEASED / "golden.yaml").read_text())
FIGURES = [
    *("run_id", "seed", "iterations", "solved", "train_score", "test_score", "active_nodes"),
    "added_used",
]


def digests(folder):
    """By condition: its runs, traces, fronts and programs, to the last bit."""
    traces, fronts, found = cgp_hpc.load_traces(folder), cgp_hpc.load_fronts(folder), {}
    traces = traces[["run_id", "iteration", "train_score"]]
    runs = cgp_hpc.load_runs(folder)
    for condition, members in runs.groupby(["dataset", "variant", "redundancy"]):
        parts = [members[FIGURES].to_numpy().tolist()]
        for run_id in members["run_id"]:
            parts += [one[one["run_id"] == run_id].to_numpy().tolist() for one in (traces, fronts)]
            model = cgp_hpc.load_model(folder, run_id)
            parts += [[node.function, node.arguments, node.value] for node in model.nodes]
            parts += [[one.name for one in model.inputs], model.outputs]
        name = ", ".join(filter(None, condition))
        found[name] = hashlib.sha256(json.dumps(parts).encode()).hexdigest()[:16]
    return found


def version(name):
    return str(LEARNERS[name.partition(",")[0]].version)


def run(name, folder):
    cli(write_study(folder, STUDIES[name]), "--out", folder, "--workers", 1)
    return digests(folder)


if __name__ == "__main__":
    known = json.loads((RELEASED / "golden.json").read_text())
    for name in STUDIES:
        if version(name) not in known.setdefault(name, {}):
            with tempfile.TemporaryDirectory() as scratch:
                known[name][version(name)] = run(name, Path(scratch))
    (RELEASED / "golden.json").write_text(json.dumps(known, indent=1) + "\n")
