"""The paper's tables, and the other summaries of each condition's final runs."""

import numpy as np
import pandas as pd

from ..data.redundancy import BASELINE
from ..errors import InputError, suggest
from ..store.frames import runs_frame
from ..store.ledger import Ledger
from ..store.record import Record
from ..study.grid import VARIANTS
from ..study.identity import FINAL

CONDITION = ["dataset", "variant", "redundancy", "percent"]
IGNORABLE = 0.001  # an influence on the score below this counts as none


def final_runs(record: Record, ledger: Ledger) -> pd.DataFrame:
    """The final runs of every complete condition, indexed by their stored row."""
    runs = runs_frame(record, ledger)
    complete = [row for condition, row in ledger.chosen.items() if ledger.is_complete(condition)]
    return runs[(runs["stage"] == FINAL) & runs["config"].isin(complete) & ~runs["superseded"]]


def group_layout(ledger: Ledger) -> pd.DataFrame:
    """A row for each condition in each group that it is compared in. The first is the reference."""
    groups = ledger.grid.groups() or [(BASELINE, [one]) for one in ledger.grid.candidates]
    rows = []
    for kind, conditions in groups:
        first = conditions[0]
        title = str(first._replace(variant="") if kind == VARIANTS else first)
        title += "" if kind in (VARIANTS, BASELINE) else f", {kind}"
        for place, one in enumerate(conditions):
            label = (
                one.variant
                if kind == VARIANTS
                else f"{one.percent} %"
                if one.percent
                else "baseline"
            )
            rows.append(
                {"kind": kind, "group": title, "place": place, "label": label, **one._asdict()}
            )
    return pd.DataFrame(rows)


def summarise_conditions(runs: pd.DataFrame) -> pd.DataFrame:
    return runs.groupby(CONDITION, as_index=False).agg(
        nodes=("nodes", "first"),
        runs=("nodes", "size"),
        active=("active_nodes", "mean"),
        iterations_mean=("iterations", "mean"),
        iterations_sd=("iterations", "std"),
        test_mean=("test_score", "mean"),
        test_sd=("test_score", "std"),
        added_used=("added_used", "mean"),
    )


def solving(runs: pd.DataFrame) -> pd.DataFrame:
    """An unsolved run's time is only known to exceed the budget, so it is censored there.

    All censoring is at the budget. The Kaplan-Meier median is then the plain one, and is unknown
    (NaN) unless half the runs were solved. The restricted mean is a lower bound on the true one.
    """
    runs = runs.assign(time=runs["iterations"].where(runs["solved"], np.inf))
    table = runs.groupby(CONDITION, as_index=False).agg(
        solved=("solved", "mean"),
        median=("time", lambda times: np.quantile(times, 0.5, method="inverted_cdf")),
        restricted_mean=("iterations", "mean"),
    )
    return table.assign(median=table["median"].replace(np.inf, np.nan))


def attribute_use(runs: pd.DataFrame, inputs: pd.DataFrame) -> pd.DataFrame:
    """For added and for original attributes: the share connected, and their mean influence."""
    inputs = inputs.astype({"run_id": str}).merge(runs[["run_id", *CONDITION]], on="run_id")
    inputs = inputs.assign(
        origin=np.where(inputs["added"], "added", "original"),
        connected=inputs["used"].astype(float),
        influential=(inputs["influence"] >= IGNORABLE)
        .where(inputs["influence"].notna())
        .astype(float),
    )
    measures = ["connected", "influential", "influence"]
    table = inputs.groupby([*CONDITION, "origin"])[measures].mean().unstack("origin")
    table = table.reindex(columns=pd.MultiIndex.from_product([measures, ["added", "original"]]))
    return table.set_axis(
        [f"{origin}_{name}" for name, origin in table.columns], axis=1
    ).reset_index()


def best_run(runs: pd.DataFrame, dataset: str) -> tuple[int, str]:
    """A data set's model to take away, and why. No run is picked by its own test score."""
    runs = runs[(runs["redundancy"] == BASELINE) & (runs["n_outputs"] > 0)]
    names = runs["dataset"].unique().tolist()
    if not names:
        raise InputError("no evolved baseline is complete yet, so there is no best run")
    if dataset not in names and (dataset or len(names) > 1):
        raise InputError(f"name a data set, as in best:{names[0]}; {suggest(dataset, names)}")
    runs = runs[runs["dataset"] == (dataset or names[0])]
    means = runs.groupby("config")["test_score"].mean()
    runs = runs[runs["config"] == means.idxmax()]
    best = runs.sort_values(["train_score", "active_nodes"], ascending=[False, True]).iloc[0]
    scores = runs["test_score"]
    reason = (
        f"run {best['run_id']} has the best training score of {len(runs)}, whose mean test score "
        f"is {scores.mean():.3f}" + f" (sd {scores.std():.3f})" * (len(runs) > 1)
    )
    if len(means) > 1:
        reason += (
            f". Its variant, '{best['variant']}', was picked from {len(means)} by that score, "
            "which is therefore optimistic"
        )
    return int(best.name), reason
