#!/usr/bin/env python3
"""Run `quick` under both protocols, and set the results beside the paper's.

It resumes where it stopped. For a cluster, submit the commands that it prints, and then use
--compare-only.
"""

import argparse
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd

import cgp_hpc

PAPER_RUNS = 50
STUDIES = {
    "quick-published": ["quick", "--set", "protocol=published"],
    "quick-corrected": ["quick"],
    "paper-cancer-credit": ["paper", "--set", "datasets=[cancer,credit]"],
}
CONDITION = ["dataset", "redundancy", "percent"]


def paper_figures() -> pd.DataFrame:
    paper = pd.read_csv(Path(__file__).with_name("paper_tables.csv"), comment="#")
    paper["redundancy"] = paper["table"].where(paper["percent"] > 0, "none")
    return paper.drop_duplicates(CONDITION).set_index(CONDITION)


def our_figures(folder: Path) -> pd.DataFrame:
    with cgp_hpc.load_analysis(folder) as analysis:
        return analysis.tables.drop_duplicates(CONDITION).set_index(CONDITION)


def compare(ours: pd.DataFrame, paper: pd.DataFrame, measure: str, slack: float) -> pd.DataFrame:
    """Figures agree within three standard errors of their difference, or within `slack`."""
    ours, paper = ours.align(paper, "inner", axis=0)
    mean, sd = f"{measure}_mean", f"{measure}_sd"
    error = np.sqrt(ours[sd] ** 2 / ours["runs"] + paper[sd] ** 2 / PAPER_RUNS)
    agrees = (ours[mean] - paper[mean]).abs() <= np.maximum(3 * error, slack)
    columns = {"paper": paper[mean], "ours": ours[mean], "sd": ours[sd], "runs": ours["runs"]}
    return pd.DataFrame(columns | {"standard error": error, "agrees": agrees})


def show(title: str, table: pd.DataFrame) -> None:
    print(f"\n{title}\n{table.to_string(float_format='{:.3f}'.format)}")


def compare_with_paper(out: Path) -> None:
    paper, published = paper_figures(), our_figures(out / "quick-published")
    scores = compare(published, paper, "test", 0.02)
    baselines = scores.xs("none", level="redundancy")
    corrected = our_figures(out / "quick-corrected").xs("none", level="redundancy")
    baselines = baselines.assign(
        corrected=corrected["test_mean"], corrected_sd=corrected["test_sd"]
    )
    show("Baselines' test scores; ours are under `published`", baselines)
    show("Cancer's iterations", compare(published, paper, "iterations", 0).loc["cancer"])
    show("Conditions whose scores agree", scores.groupby("dataset")["agrees"].agg(["sum", "size"]))
    both = pd.concat({"paper": paper, "ours": published}, axis=1).swaplevel(axis=1)
    show("At 100 % duplicates", both.xs(("duplicate", 100), level=[1, 2])[["active", "added_used"]])


def show_effects(folder: Path) -> None:
    with cgp_hpc.load_analysis(folder) as analysis:
        effects = analysis.effects.query("measure == 'test_score'")
        title = folder.name + " (partial)" * analysis.is_partial
    if len(effects):
        for column in ("verdict", "claim_here", "claim"):
            show(f"{title}: {column}", pd.crosstab(effects["kind"], effects[column]))
        clear = effects[effects["claim_here"].isin(["worse", "better"])].set_index(CONDITION)
        show(f"{title}: effects on these rows", clear[["difference", "low", "high", "claim"]])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--out", type=Path, default=Path("results"))
    parser.add_argument(
        "--tuned", action="store_true", help="also run `paper` on Cancer and Credit"
    )
    parser.add_argument("--compare-only", action="store_true", help="run nothing")
    options = parser.parse_args()
    names = list(STUDIES)[: 3 if options.tuned else 2]
    for name in () if options.compare_only else names:
        words = [*STUDIES[name], "--out", str(options.out / name)]
        print("cgp-hpc", *words, flush=True)
        if status := subprocess.call([sys.executable, "-m", "cgp_hpc", *words]):
            sys.exit(status)
    compare_with_paper(options.out)
    for name in names:
        show_effects(options.out / name)


if __name__ == "__main__":
    main()
