#!/usr/bin/env python3
"""Check the statistics: the verdict on simulated scores, and the pipeline on shuffled labels."""

import itertools
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
import yaml

import cgp_hpc
from cgp_hpc.analysis.effects import on_this_data, verdict
from cgp_hpc.data import builtin

TRIALS, FOLDS, MARGIN, EFFECT, POWER = 2000, 5, 0.01, 0.03, 0.8
SHUFFLES = 40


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


def shuffled_labels(folder: Path) -> pd.DataFrame:
    """Each shuffle of Credit's labels is a data set of its own, and so one independent trial."""
    credit, rng, entries = builtin.load("credit"), np.random.default_rng(1), []
    for index in range(SHUFFLES):
        table = (
            pd.DataFrame(credit.values.T).add_prefix("x").assign(y=rng.permutation(credit.labels))
        )
        table.to_csv(folder / f"{index}.csv", index=False)
        entries.append({"name": f"shuffle {index}", "path": f"{index}.csv", "target": "y"})
    study = {
        "datasets": entries,
        "algorithm": {"nodes": {"from": 50, "to": 1850, "step": 200}, "iterations": 2000},
    }
    (folder / "study.yaml").write_text(yaml.safe_dump(study))
    line = [sys.executable, "-m", "cgp_hpc", "study.yaml", "--out", ".", "--no-report"]
    subprocess.run(line, cwd=folder, check=True, stdout=subprocess.DEVNULL)
    runs = cgp_hpc.load_runs(folder)
    final, tuning = (runs[runs["stage"] == stage] for stage in ("final", "tuning"))
    selected = tuning.merge(final[["dataset", "nodes"]].drop_duplicates())
    parts = {"all tuning runs": tuning, "the selected tuning runs": selected, "final runs": final}
    means = pd.DataFrame(
        {name: one.groupby("dataset")["test_score"].mean() for name, one in parts.items()}
    )
    means["final minus all tuning"] = means["final runs"] - means["all tuning runs"]
    return means.agg(["mean", "sem"]).T


def main() -> None:
    print(simulated_verdicts().to_string())
    with tempfile.TemporaryDirectory() as folder:
        print(shuffled_labels(Path(folder)).to_string(float_format="{:.4f}".format))


if __name__ == "__main__":
    main()
