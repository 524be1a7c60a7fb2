#!/usr/bin/env python3
"""Check the statistics on studies whose right answer is known. docs/analysis.md has the figures."""

import argparse
import subprocess
import sys
from argparse import Namespace
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import yaml

import cgp_hpc
from cgp_hpc.analysis.across import across
from cgp_hpc.analysis.effects import effects, with_claims
from cgp_hpc.analysis.samples import AREA, COST, SCORE, SIZE, Sample
from cgp_hpc.analysis.scales import Scale
from cgp_hpc.analysis.stages import final_merits
from cgp_hpc.analysis.summary import group_layout
from cgp_hpc.data import builtin
from cgp_hpc.report.answers import headline
from cgp_hpc.study.grid import Grid
from cgp_hpc.study.identity import FINAL, Condition
from cgp_hpc.study.schema import Study

SEED, MARGIN, CLEAR = 2, 0.01, ["worse", "better"]
DIFFERENT = [*CLEAR, "lower", "higher"]
KINDS = ["duplicate", "noisy_duplicate", "noise"]
Rates = dict[str, float]


def run(study: dict[str, Any], name: str, options: Namespace) -> Path:
    (folder := options.out / name).mkdir(parents=True, exist_ok=True)
    (folder / "study.yaml").write_text(yaml.safe_dump({"seed": SEED} | study, sort_keys=False))
    line = [sys.executable, "-m", "cgp_hpc", "study.yaml", "--out", ".", "--no-report"]
    line += ["--workers", options.workers] * bool(options.workers)
    subprocess.run(line, cwd=folder, check=True, stdout=subprocess.DEVNULL)
    return Path(folder)


def write_tables(
    tables: Iterator[pd.DataFrame], folder: Path, word: str = "table"
) -> list[dict[str, Any]]:
    folder.mkdir(parents=True, exist_ok=True)
    entries = []
    for index, table in enumerate(tables):
        table.to_csv(folder / f"{index}.csv", index=False)
        entries.append({"name": f"{word} {index}", "path": f"{index}.csv", "target": "y"})
    return entries


def random_table(seed: int, signal: float) -> pd.DataFrame:
    """150 rows, of two classes that differ by `signal` in the first two of five attributes."""
    rng, labels = np.random.default_rng([SEED, seed]), np.arange(150) % 2
    values = rng.normal(size=(150, 5)) + np.outer(labels, [signal, signal, 0, 0, 0])
    return pd.DataFrame(values.round(3)).add_prefix("x").assign(y=labels)


class Null(NamedTuple):
    """A study that is run for real. Without a signal, every true score is 0.5."""

    study: dict[str, Any]
    holdout: dict[str, Any] | None = None
    signal: float = 0
    tables: int = 1


SHORT = {"nodes": 20, "iterations": 100}
LEARNERS = {"variants": {"cgp": SHORT, "tree": {"learner": "decision_tree"}}}
LEARNERS["variants"]["neighbours"] = {"learner": "nearest_neighbours"}
NULLS = {
    "folds": Null(LEARNERS),
    "holdout": Null(LEARNERS | {"folds": 1}, {"rows": 100}),
    "in-order": Null(LEARNERS | {"folds": 1}, {"rows": 100, "in_order": True}),
    "smoke": Null(
        {
            "redundancy": {"kinds": KINDS, "percent": [50, 100]},
            "algorithm": SHORT | {"nodes": [50, 200]},
            "tuning": {"repeats": 1},
            "final": {"repeats": 3},
        },
        tables=2,
    ),
    # A study may not have the same variant twice, and no error lies between these.
    "twins": Null(
        {
            "algorithm": SHORT | {"nodes": [10, 50, 400]},
            "compare": {"solved_error": [0.12001 + step / 1e7 for step in range(10)]},
            "tuning": {"repeats": 2},
            "final": {"repeats": 5},
        },
        signal=1.5,
    ),
}


def _run_null(name: str, null: Null, options: Namespace) -> Path:
    tables = (random_table(seed, null.signal) for seed in range(options.studies * null.tables))
    entries = [one | {"holdout": null.holdout} for one in write_tables(tables, options.out / name)]
    return run(null.study | {"datasets": entries}, name, options)


def _any_claim(table: pd.DataFrame, column: str, words: list[str] = CLEAR) -> pd.Series:
    return table[column].isin(words).groupby(table["measure"]).any()


def false_claims(name: str, options: Namespace) -> Rates:
    """Many studies are run as one, and then each one's claims are made from its own rows."""
    null = NULLS[name]
    with cgp_hpc.load_analysis(_run_null(name, null, options)) as analysis:
        table = analysis.effects
    if not null.signal:  # its variants do differ in the other measures
        table = table[table["measure"] == SCORE]
    groups = table.groupby(pd.factorize(table["dataset"])[0] // null.tables)
    studies = [with_claims(rows) for _, rows in groups]

    def rates(column: str) -> pd.Series:
        return pd.DataFrame([_any_claim(one, column, DIFFERENT) for one in studies]).eq(True).mean()

    return dict(rates("claim")) | {
        "score, these rows": rates("claim_here")[SCORE],
        "any plain verdict": np.mean([one["verdict"].isin(CLEAR).any() for one in studies]),
    }


def nulls(options: Namespace) -> object:
    return pd.DataFrame({name: false_claims(name, options) for name in NULLS}).T


def ranking(options: Namespace) -> object:
    """99 % and 100 % both add five columns of noise, so the two conditions are alike."""
    study = {"algorithm": {"learner": "nearest_neighbours"}}
    study_with_noise = study | {"redundancy": {"kinds": "noise", "percent": [99, 100]}}
    folder = _run_null("ranking", Null(study_with_noise, signal=1), options)
    with cgp_hpc.load_analysis(folder) as analysis:
        pairs = [final_merits(analysis.finals, group[1:]) for _, group in analysis.grid.groups()]
    sure = [cgp_hpc.rank(pd.DataFrame(merits))["p_top"].max() > 0.95 for merits in pairs]
    return f"p_top passes 0.95 in {sum(sure)} of {len(sure)} pairs; a tenth is right"


class Simulation:
    """The analysis of a design whose runs are drawn from known distributions."""

    def __init__(self, datasets: int, repeats: int, **study: Any) -> None:
        entries = [{"name": str(one), "path": "-", "target": "y"} for one in range(datasets)]
        study |= {"datasets": entries, "final": {"repeats": repeats}}
        self.grid = Grid.of(Study.model_validate(study))
        self.layout, self.rng = group_layout(self.grid), np.random.default_rng(SEED)
        self.scales = dict.fromkeys(self.grid.datasets, Scale("score", "score", grain=1 / 600))
        self.others = [one for _, group in self.grid.groups() for one in group[1:]]

    def _sample(self, shift: float, measures: list[str]) -> Sample:
        """`shift` is in margins. Scores have an sd of 0.025, and a quarter of runs do not solve."""
        normal = self.rng.normal(size=(4, self.grid.repeats[FINAL], self.grid.design.folds))
        score, area = 0.8 + MARGIN * shift + 0.025 * normal[:2]
        size, cost = 1.1**-shift * np.exp([3 + 0.4 * normal[2], 9 + normal[3]])
        budget = np.exp(9.67)
        values = {SCORE: score, AREA: area, SIZE: size, COST: np.where(cost < budget, cost, np.inf)}
        return Sample({name: values[name] for name in measures}, budget)

    def effects(self, shifts: dict[Condition, float], measures: list[str]) -> pd.DataFrame:
        samples = {one: self._sample(shifts.get(one, 0), measures) for one in self.grid.candidates}
        return effects(self.layout, samples, self.scales, MARGIN)

    def across(self, table: pd.DataFrame) -> pd.DataFrame:
        return across(self.layout, table, self.scales)

    def inside_the_margin(self) -> pd.Series:
        shifts = self.rng.uniform(-1, 1, len(self.others))
        table = self.effects(dict(zip(self.others, shifts, strict=True)), [SCORE, SIZE, COST, AREA])
        here = {"score, these rows": _any_claim(table, "claim_here")[SCORE]}
        return pd.Series(dict(_any_claim(table, "claim")) | here)

    def no_difference(self) -> pd.Series:
        table = self.effects({}, [SCORE])
        claims = pd.concat([table["claim_here"], self.across(table)["claim"]])
        return pd.Series({"no difference: any claim, also across": claims.isin(DIFFERENT).any()})

    def power(self) -> pd.Series:
        """One condition loses 0.03, and another 0.05."""
        losses = dict(zip(self.others, (-3.0, -5.0), strict=False))
        found = self.effects(losses, [SCORE])[["claim", "claim_here"]][:2].isin(["worse", "lower"])
        names = [f"loss of {size}: {claim}" for size in (0.03, 0.05) for claim in found]
        return pd.Series(found.to_numpy().ravel(), names)


def simulated(options: Namespace) -> object:
    designs = {
        "smoke": Simulation(2, 3, redundancy={"kinds": KINDS, "percent": [50, 100]}),
        "paper": Simulation(6, 10, redundancy={"kinds": KINDS, "percent": [20, 40, 60, 80, 100]}),
    }

    def trial(one: Simulation) -> pd.Series:
        return pd.concat([one.inside_the_margin(), one.no_difference(), one.power()])

    trials = range(options.trials)
    rates = {
        name: pd.DataFrame([trial(one) for _ in trials]).mean() for name, one in designs.items()
    }
    many = Simulation(20, 10, compare={"nodes": [10, 20]})

    def finds_gain() -> bool:
        gains = dict(zip(many.others, many.rng.normal(1, 1, 20), strict=True))
        return bool(many.across(many.effects(gains, [SCORE]))["claim"].eq("better").any())

    found = np.mean([finds_gain() for _ in trials])
    return f"{pd.DataFrame(rates).to_string()}\nA gain of 0.01 (sd 0.01) over 20 data sets: {found}"


UNDECIDED = {"p_worse": 0.3, "p_equal": 0.4, "p_better": 0.3, "p_no_difference": 1}


def abalone(options: Namespace) -> object:
    study = {"seed": 1, "datasets": [{"name": "abalone", "algorithm": {"nodes": 900}}]}
    study |= {"redundancy": {"kinds": "noise", "percent": 100}}
    with cgp_hpc.load_analysis(run(study, "abalone", options)) as analysis:
        [row] = analysis.effects[analysis.effects["measure"] == SCORE].to_dict("records")
        among = with_claims(
            pd.DataFrame([row] + [row | UNDECIDED | {"dataset": n} for n in range(89)])
        )
        return "\n".join([*headline(analysis), f"Among 90 comparisons: {among['claim_here'][0]}"])


TUNED = {
    "nodes": {"nodes": {"from": 50, "to": 1850, "step": 200}, "iterations": 2000},
    "neighbours": {"learner": "nearest_neighbours", "neighbours": [1, 3, 5, 9, 15, 25, 41, 65]},
}
SHUFFLES = {("nodes", "shared"): 300, ("nodes", "apart"): 60}
SHUFFLES |= {("neighbours", "shared"): 60, ("neighbours", "apart"): 60}


def _shuffled_labels(tuned: str, rows: str, options: Namespace) -> Rates:
    """Each shuffle of Credit's labels is a data set of its own, and so independent of the rest."""
    credit, rng = builtin.load("credit"), np.random.default_rng(SEED)
    attributes, name = pd.DataFrame(credit.values.T).add_prefix("x"), f"shuffled-{tuned}-{rows}"
    tables = (
        attributes.assign(y=rng.permutation(credit.labels)) for _ in range(SHUFFLES[tuned, rows])
    )
    study = {"algorithm": TUNED[tuned], "tuning": {"rows": rows}}
    entries = write_tables(tables, options.out / name, "shuffle")
    runs = cgp_hpc.load_runs(run(study | {"datasets": entries}, name, options))
    means = runs.query("not superseded").pivot_table("test_score", "dataset", "stage")
    # The mean of all tuning runs is unselected, and shares the shuffle's luck if it shares rows.
    excess = means["final"] - means["tuning"]
    return {
        "final": means["final"].mean(),
        "its error": means["final"].sem(),
        "final minus all tuning": excess.mean(),
        "that one's error": excess.sem(),
    }


def shuffled(options: Namespace) -> object:
    return pd.DataFrame({key: _shuffled_labels(*key, options) for key in SHUFFLES}).T.round(4)


PARTS = {part.__name__: part for part in (simulated, nulls, ranking, abalone, shuffled)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=PARTS, default=list(PARTS))
    parser.add_argument("--studies", type=int, default=100, help="of each kind that is run")
    parser.add_argument("--trials", type=int, default=200, help="of each kind that is simulated")
    parser.add_argument("--workers", help="default: every core")
    parser.add_argument("--out", type=Path, default=Path("results"), help="it resumes there")
    options = parser.parse_args()
    with pd.option_context("display.width", 200, "display.max_columns", None):
        for name in options.only:
            print(f"{name}\n{PARTS[name](options)}\n", flush=True)


if __name__ == "__main__":
    main()
