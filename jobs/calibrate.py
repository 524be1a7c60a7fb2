#!/usr/bin/env python3
"""Check the statistics: the verdict on simulated scores, and the pipeline on shuffled labels."""

import argparse
import itertools
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
import yaml

import cgp_hpc
from cgp_hpc.analysis.effects import on_this_data, verdict
from cgp_hpc.data import builtin

TRIALS, FOLDS, MARGIN, EFFECT, POWER = 2000, 5, 0.01, 0.03, 0.8
SEED = 2
TUNED = {
    "nodes": {"nodes": {"from": 50, "to": 1850, "step": 200}, "iterations": 2000},
    "neighbours": {"learner": "nearest_neighbours", "neighbours": [1, 3, 5, 9, 15, 25, 41, 65]},
}


class Trial(NamedTuple):
    tuned: str
    rows: str
    shuffles: int


SHUFFLED = [
    Trial("nodes", "shared", 300),
    Trial("nodes", "apart", 60),
    Trial("neighbours", "shared", 60),
    Trial("neighbours", "apart", 60),
]


def verdicts(sd: float, truth: float, repeats: int) -> pd.Series:
    scores = np.random.default_rng(1).normal(0, sd, (TRIALS, 2, repeats, FOLDS))
    found = [verdict(*on_this_data(a, b + truth, True).chances(MARGIN)) for a, b in scores]
    return pd.Series(found).value_counts(normalize=True)


def repeats_needed(sd: float, truth: float, wanted: str) -> int:
    steps = itertools.chain(range(3, 30), itertools.count(30, 5))
    return next(count for count in steps if verdicts(sd, truth, count).get(wanted, 0) >= POWER)


def simulated_verdicts() -> pd.DataFrame:
    def figures(sd: float) -> dict[str, float]:
        claims = (
            verdicts(sd, 0, repeats).filter(["worse", "better"]).sum() for repeats in (3, 5, 10, 20)
        )
        return {
            "most false claims, 3 to 20 repeats": max(claims),
            f"repeats to find {EFFECT}": repeats_needed(sd, EFFECT, "better"),
            "repeats to call a true zero equal": repeats_needed(sd, 0, "equal"),
        }

    return pd.DataFrame({f"sd {sd}": figures(sd) for sd in (0.025, 0.05)})


def shuffled_labels(trial: Trial, folder: Path) -> dict[str, float]:
    """Each shuffle of Credit's labels is a data set of its own, and so independent of the rest."""
    credit, rng, entries = builtin.load("credit"), np.random.default_rng(SEED), []
    attributes = pd.DataFrame(credit.values.T).add_prefix("x")
    folder.mkdir(parents=True, exist_ok=True)
    for index in range(trial.shuffles):
        table = attributes.assign(y=rng.permutation(credit.labels))
        table.to_csv(folder / f"{index}.csv", index=False)
        entries.append({"name": f"shuffle {index}", "path": f"{index}.csv", "target": "y"})
    study = {"seed": SEED, "datasets": entries, "algorithm": TUNED[trial.tuned]}
    (folder / "study.yaml").write_text(yaml.safe_dump(study | {"tuning": {"rows": trial.rows}}))
    line = [sys.executable, "-m", "cgp_hpc", "study.yaml", "--out", ".", "--no-report"]
    subprocess.run(line, cwd=folder, check=True, stdout=subprocess.DEVNULL)
    runs = cgp_hpc.load_runs(folder).query("not superseded")
    means = runs.pivot_table("test_score", "dataset", "stage")
    # The mean of all tuning runs is unselected, and shares the shuffle's luck if it shares rows.
    excess = means["final"] - means["tuning"]
    return {
        "final": means["final"].mean(),
        "its error": means["final"].sem(),
        "final minus all tuning": excess.mean(),
        "that one's error": excess.sem(),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--out", type=Path, default=Path("results"), help="it resumes there")
    out = parser.parse_args().out
    print(simulated_verdicts().to_string())
    found = [shuffled_labels(one, out / f"shuffled-{one.tuned}-{one.rows}") for one in SHUFFLED]
    table = pd.DataFrame(SHUFFLED).join(pd.DataFrame(found))
    print(table.to_string(float_format="{:.4f}".format, index=False))


if __name__ == "__main__":
    main()
