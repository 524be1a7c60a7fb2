#!/usr/bin/env python3
"""Rerun a `corrected` study's baselines with one of `published`'s differences at a time.

The runs keep their seeds, so each is paired with the stored one. Nothing is stored.
"""

import argparse
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from unittest import mock

import pandas as pd

import cgp_hpc
from cgp_hpc.data.dataset import Dataset
from cgp_hpc.learners import cgp
from cgp_hpc.runs.execute import execute
from cgp_hpc.study.identity import Run
from cgp_hpc.study.protocol import PROTOCOLS

# Each difference, and whether it applies to a number of classes.
DIFFERENCES = {
    "balances_two_classes": lambda classes: classes == 2,
    "last_class_has_no_output": lambda classes: classes > 2,
    "picks_on_test_rows": bool,
    "scales_on_all_rows": bool,
    "paired_folds": bool,
}


def score_with(difference: str, run: Run, dataset: Dataset) -> float:
    change = {difference: getattr(PROTOCOLS["published"], difference)}
    with mock.patch.dict(PROTOCOLS, corrected=PROTOCOLS["corrected"]._replace(**change)):
        return float(execute(run, dataset).figures["test_score"])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, nargs="?", default=Path("results/quick-corrected"))
    folder = parser.parse_args().folder
    with (
        cgp_hpc.load_analysis(folder) as analysis,
        ProcessPoolExecutor(initializer=cgp.load) as pool,
    ):
        if analysis.grid.design.protocol != "corrected":
            parser.error(f"{folder} is not under the corrected protocol")
        record, cells = analysis.record, {}
        for name, stored in analysis.runs.query("percent == 0").groupby("dataset"):
            dataset = record.dataset(str(name))
            runs = [record.run(record.runs[row]) for row in stored.index]
            for difference, applies in DIFFERENCES.items():
                if applies(len(dataset.classes)):
                    scores = [pool.submit(score_with, difference, run, dataset) for run in runs]
                    gains = [score.result() for score in scores] - stored["test_score"]
                    means = gains.groupby(stored["repeat"]).mean()
                    cells[difference, name] = f"{means.mean():+.4f} ± {means.sem():.4f}"
    print("The change in test score, with its standard error over repeats")
    print(pd.Series(cells).unstack(fill_value="").to_string())


if __name__ == "__main__":
    main()
