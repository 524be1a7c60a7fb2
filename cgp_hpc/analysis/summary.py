"""The final runs as a table, how their conditions are grouped, and the paper's summaries."""

import numpy as np
import pandas as pd

from ..data.redundancy import BASELINE
from ..errors import InputError, suggest
from ..store.frames import runs_frame
from ..study.grid import VARIANTS, Grid
from ..study.identity import Condition
from .finals import Finals

CONDITION = ["dataset", "variant", "redundancy", "percent"]
SUMMARY = [
    *(*CONDITION, "nodes", "runs", "active", "iterations_mean", "iterations_sd", "test_mean"),
    *("test_sd", "added_used", "metric", "chance", "test_median", "not_finite", "solved"),
    *("median_evaluations", "budget", "selected"),
]


def final_runs(finals: Finals) -> pd.DataFrame:
    """The final runs of every complete condition, indexed by their stored row."""
    rows = sorted(row for rows in finals.rows.values() for row in rows.ravel().tolist())
    return runs_frame(finals.record, finals.ledger, np.array(rows, int))


def group_layout(grid: Grid) -> pd.DataFrame:
    """A row for each condition in each group that it is compared in. The first is the reference."""
    groups = grid.groups() or [(BASELINE, [one]) for one in grid.candidates]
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


def _mean_and_sd(values: np.ndarray) -> tuple[float, float]:
    """Unlike pandas, it skips nothing."""
    return float(values.mean()), float(values.std(ddof=1)) if values.size > 1 else np.nan


def tuned_values(grid: Grid, condition: Condition) -> list[dict[str, object]]:
    """By candidate: the settings in which they differ."""
    values = [config.settings.as_written() for config in grid.candidates[condition]]
    keys = dict.fromkeys(key for one in values for key in one)  # a plug-in's are not in all
    tuned = [key for key in keys if len({one[key] for one in values if key in one}) > 1]
    return [{key: one[key] for key in tuned if key in one} for one in values]


def as_label(values: dict[str, object]) -> str:
    return ", ".join(f"{key}={value}" for key, value in values.items())


def selected(finals: Finals, condition: Condition) -> str:
    """What tuning chose; nothing if it had no choice."""
    chosen = finals.record.configs[finals.ledger.chosen[condition]]
    place = finals.grid.candidates[condition].index(chosen)
    return as_label(tuned_values(finals.grid, condition)[place])


def costs(runs: np.ndarray) -> tuple[np.ndarray, float]:
    """Evaluations to solution, or infinity; and after how many a run was given up, if any was."""
    given_up = runs["evaluations"][~runs["solved"]].astype(float)
    return np.where(runs["solved"], runs["evaluations"], np.inf), given_up.min(initial=np.inf)


@np.errstate(all="ignore")
def summarise(finals: Finals, condition: Condition) -> dict[str, object]:
    """A row of the paper's tables. An error is positive."""
    runs, scale = finals.record.runs[finals.rows[condition]], finals.scales[condition.dataset]
    settings = finals.record.configs[runs["config"].flat[0]].settings
    known = finals.scores.get(condition)
    scores, (times, budget) = (
        np.fmax(known.by_run, -np.inf).ravel() if known else np.full(1, np.nan),
        costs(runs),
    )
    cost = np.array([runs["solved"].mean(), np.median(times), budget])
    values = (
        settings.node_count,
        runs.size,
        runs["active_nodes"].mean(),
        *_mean_and_sd(runs["iterations"]),
        *_mean_and_sd(scale.sign * scores),
        runs["added_used"].mean(),
        scale.metric,
        scale.chance,
        scale.sign * np.median(scores),
        (~np.isfinite(runs["test_score"])).sum(),
        *np.where(np.isfinite(cost) & settings.can_solve, cost, np.nan),
        selected(finals, condition),
    )
    return condition._asdict() | dict(zip(SUMMARY[len(CONDITION) :], values, strict=True))


def best_run(finals: Finals, dataset: str) -> tuple[int, str]:
    """A data set's model to take away, and why. No run is picked by its own test score."""
    stored = finals.record.runs
    evolved = [
        condition
        for condition, rows in finals.rows.items()
        if condition.redundancy == BASELINE and stored["n_outputs"][rows].all()
    ]
    if not (names := sorted({one.dataset for one in evolved})):
        raise InputError("no evolved baseline is complete yet, so there is no best run")
    if dataset not in names and (dataset or len(names) > 1):
        raise InputError(f"name a data set, as in best:{names[0]}; {suggest(dataset, names)}")
    rivals = [one for one in evolved if one.dataset == (dataset or names[0])]
    table = pd.DataFrame(summarise(finals, one) for one in rivals)
    scale = finals.scales[rivals[0].dataset]
    costs_first = table["median_evaluations"].fillna(np.inf), -table["solved"].fillna(0)
    by_cost = scale.by_cost and table["solved"].any()
    keys = [*(costs_first if by_cost else ()), -np.fmax(scale.sign * table["test_mean"], -np.inf)]
    place = int(np.lexsort(keys[::-1])[0])
    rows, (mean, sd) = (
        finals.rows[rivals[place]].ravel(),
        table.loc[place, ["test_mean", "test_sd"]],
    )
    best = rows[np.lexsort((stored["active_nodes"][rows], -stored["train_score"][rows]))[0]]
    what, digits = (scale.title, ".3g") if scale.is_error else ("score", ".3f")
    reason = (
        f"run {stored['run_id'][best].decode()} has the best training {what} of {len(rows)}, whose "
        f"mean test {what} is {mean:{digits}}" + f" (sd {sd:{digits}})" * (len(rows) > 1)
    )
    if len(rivals) > 1:
        how = "its cost" if by_cost else "that score, which is therefore optimistic"
        reason += (
            f". Its variant, '{rivals[place].variant}', was picked from {len(rivals)} by {how}"
        )
    return int(best), reason
