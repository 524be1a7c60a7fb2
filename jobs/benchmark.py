#!/usr/bin/env python3
"""Measure cgp_hpc. Run it when the machine is otherwise idle.

Each part prints a table. docs/performance.md has the current figures.
"""

import argparse
import sys
from importlib import import_module
from pathlib import Path

from cgp_hpc.parallel.launcher import use_one_thread

PARTS = {
    "engine": "whole CGP runs, beside plain NumPy and any other program's timings",
    "against": "this checkout beside --commit: whole studies, operators and a cold start",
    "variants": "each CGP variant on Page Blocks, beside plain NumPy",
    "plugins": "plug-in copies of built-in mutations, beside those: CPU seconds",
    "shapes": "wide, many-class and long tables: time a row, and memory",
    "tasks": "whole runs on circuits and regression, beside any other program's timings",
    "large": "20-input circuits, a long regression and 500 members: time and memory, beside plan's",
    "memory": "the memory that `plan` gives, beside the peaks, for seven shapes of study",
    "waits": "start-up and the commands, on a small study and one of paper's size",
    "ranks": "two ranks against one, and rank 0's cost for trivial runs",
    "racing": "tuning by a race beside the grid, on 40 node counts: CPU time, and scores",
    "models": "CGPClassifier.fit, loading a million rows, and predicting them",
    "formulas": "formulas beside other learners, on the folder of --tables",
    "fits": "a formula's waiting times, a hidden product, and pure noise",
    "trees": "tree GP beside DEAP and pyoperon (pip install '.[peers]')",
}


def main() -> None:
    listing = "\n".join(f"  {name:9} {summary}" for name, summary in PARTS.items())
    parser = argparse.ArgumentParser(
        description=__doc__, epilog=listing, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    add = parser.add_argument
    add(
        "parts",
        nargs="*",
        metavar="PART",
        default=["engine", "waits"],
        help="default: engine waits",
    )
    add("--datasets", nargs="+", help="default: the study's six")
    add("--nodes", nargs="+", type=int, default=[50, 550, 1000, 1500, 2000])
    add("--runs", type=int, default=2, help="for each data set and node count")
    add("--iterations", type=int, default=100_000)
    add("--noise", action="store_true", help="add 100 %% noise attributes")
    add("--peer", help="another program's runs as CSV: dataset, nodes, iterations, cpu_seconds")
    add("--save", help="write our runs to this CSV file, with the same columns")
    add("--commit", default="HEAD", help="for against: the one to compare with")
    add("--python", default=sys.executable, help="for against: one with that commit's libraries")
    cases = ["cold", "study", "operators"]
    add("--cases", nargs="+", choices=cases, default=cases, help="for against")
    add("--replay", help="a results folder whose runs the simulation draws on; default: new runs")
    add("--seeds", type=int, default=10, help="for racing: how many studies")
    add("--keep", metavar="DIR", help="for racing: keep the results there, and resume from them")
    add("--tables", type=Path, default=Path(), help="it has classes-NAME.csv and numbers-NAME.csv")
    learners = ["formula", "linear", "forest", "boosting", "pyoperon"]
    add("--learners", nargs="+", choices=learners, default=learners[:-1], help="for `formulas`")
    options = parser.parse_args()
    for part in set(options.parts) - set(PARTS):
        parser.error(f"no part '{part}'; choose from {', '.join(PARTS)}")
    use_one_thread()
    for part in options.parts:
        print(f"\n{part}: {PARTS[part]}", flush=True)
        table = import_module(f"benchmarks.{part}").measure(options)
        print(
            table.to_string(
                float_format=lambda value: f"{value:,.0f}" if value >= 1000 else f"{value:.3g}"
            )
        )


if __name__ == "__main__":
    main()
