#!/usr/bin/env python3
"""Repeat Goldman and Punch's runs on circuits, and compare the evaluations to solution.

RUNS is their `rdata.csv`, from github.com/brianwgoldman/Analysis-of-CGPs-Mechanisms.
It resumes where it stopped. docs/replication.md has the table.
"""

import argparse
import json
import subprocess
import sys
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy import stats

import cgp_hpc

PROBLEMS = {
    "parity": "parity-3",
    "encode": "encode-16",
    "decode": "decode-4",
    "multiply": "multiply-3",
}
USUAL = "problem in ['parity', 'encode'] or (problem == 'multiply' and ordering != 'reorder')"
CELL = ["problem", "duplication", "ordering"]
BUDGET, LEVEL = 10_000_000, 0.05


def settings_of(run: Any) -> dict[str, Any]:
    mutation = {"mutation": run.duplication, "mutation_rate": run.mutation_rate}
    if run.duplication == "single":
        mutation = {"mutation": "single_gene"}
    ordering = {} if run.ordering == "normal" else {run.ordering: True}
    return {"nodes": run.genome_size} | mutation | ordering


def run_problem(problem: str, theirs: pd.DataFrame, options: argparse.Namespace) -> pd.DataFrame:
    cells = theirs.drop_duplicates(CELL).itertuples()
    study = {
        "seed": options.seed,
        "datasets": [PROBLEMS[problem]],
        "algorithm": {"evaluations": BUDGET},
        "variants": {f"{one.duplication} {one.ordering}": settings_of(one) for one in cells},
        "final": {"repeats": options.repeats},
    }
    file, folder = options.out / f"{problem}.yaml", options.out / problem
    file.write_text(json.dumps(study, indent=1))
    words = [
        file,
        "--out",
        folder,
        "--no-report",
        *["--workers", options.workers] * bool(options.workers),
    ]
    command = [sys.executable, "-m", "cgp_hpc", *map(str, words)]
    if status := subprocess.call(command, stdout=subprocess.DEVNULL):
        sys.exit(status)
    runs = cgp_hpc.load_runs(folder).query("~superseded").assign(problem=problem)
    runs[CELL[1:]] = runs["variant"].astype(str).str.split(expand=True)
    return runs


def holm(chances: pd.Series) -> pd.Series:
    ascending = chances.sort_values()
    return (ascending * np.arange(len(chances), 0, -1)).cummax().clip(upper=1)


def compare(theirs: pd.DataFrame, ours: pd.DataFrame) -> pd.DataFrame:
    """A run that is not solved counts as the whole budget, on both sides."""
    rows = {}
    for cell, own in ours.groupby(CELL):
        other = theirs.groupby(CELL).get_group(cell)
        spent = (
            own["evaluations"].where(own["solved"], BUDGET),
            other["evaluations"].clip(0, BUDGET),
        )
        logs = [np.log(sample) for sample in spent]
        rows[cell] = {
            "nodes": other["genome_size"].iloc[0],
            "runs": len(own),
            "solved": own["solved"].sum(),
            "their median": spent[1].median(),
            "our median": spent[0].median(),
            "log ratio": logs[0].mean() - logs[1].mean(),
            "its error": np.hypot(logs[0].sem(), logs[1].sem()),
            "p": stats.mannwhitneyu(*spent).pvalue,
            "cpu seconds": own["cpu_seconds"].sum(),
        }
    table = pd.DataFrame.from_dict(rows, orient="index").rename_axis(CELL)
    return table.assign(holm=holm(table["p"]))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("runs", type=Path, metavar="RUNS")
    add("--out", type=Path, default=Path("results/goldman"))
    add("--only", default=USUAL, help="a pandas query of RUNS; default: %(default)s")
    add("--repeats", type=int, default=10, help="of five runs each")
    add("--seed", type=int, default=1)
    add("--workers", type=int, help="default: all cores")
    options = parser.parse_args()
    theirs = pd.read_csv(options.runs).query(options.only)
    options.out.mkdir(parents=True, exist_ok=True)
    problems = (name for name in PROBLEMS if name in set(theirs["problem"]))
    ours = [run_problem(name, theirs[theirs["problem"] == name], options) for name in problems]
    table = compare(theirs, pd.concat(ours))
    print(table.round(3).to_string())
    print(f"\n{(table['holm'] > LEVEL).sum()} of {len(table)} agree, with Holm's correction")
    mean, error = table["log ratio"].mean(), np.linalg.norm(table["its error"]) / len(table)
    low, ratio, high = np.exp(mean + np.array([-1.96, 0, 1.96]) * error)
    print(f"Ours over theirs, as a geometric mean: {ratio:.3f} (95 %: {low:.3f} to {high:.3f})")


if __name__ == "__main__":
    main()
