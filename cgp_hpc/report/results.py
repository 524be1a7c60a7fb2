"""The tables of what each condition scored and cost, and of what tuning selected."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from ..analysis.findings import OTHER_PRIORS, Analysis
from ..analysis.samples import SCORE
from ..analysis.summary import CONDITION
from ..data.redundancy import BASELINE
from ..study.grid import VARIANTS
from .numbers import UNKNOWN, count, mean_and_sd, number, share, span
from .parts import Best, Cell, Table
from .wording import condition_of, decimals, metric_and_chance, pooling, within_dataset


def by_condition(
    analysis: Analysis, name: str, caption: str, rows: pd.DataFrame, columns: dict[str, Cell]
) -> Table:
    """In the study's order, with a block for each data set."""
    rows = analysis.layout[CONDITION].drop_duplicates().merge(rows) if len(rows) else rows
    return Table(name, caption, rows, lambda row: row.dataset, {"": within_dataset} | columns)


def _leaders(rows: pd.DataFrame, merits: pd.Series, text: Cell) -> Cell:
    """Bold where a cell reads as its group's best does, unless they all do."""
    texts = pd.Series(list(map(text, rows.itertuples())), rows.index)
    figures, groups = texts.str.replace(" ± [^)]*", "", regex=True), rows["group"]
    best = merits.fillna(-np.inf).groupby(groups).transform("idxmax")
    leads = (figures == figures[best].to_numpy()) & np.isfinite(merits)
    leads &= ~leads.groupby(groups).transform("all")
    return lambda row: (Best if leads[row.Index] else str)(texts[row.Index])


def _main_table(analysis: Analysis, kind: str, rows: pd.DataFrame) -> Table:
    """The paper's iterations would mislead where offspring vary, so only its protocol has them."""
    placed = rows.merge(analysis.layout, "left").set_axis(rows.index)
    scales = {name: analysis.scales[name] for name in rows["dataset"]}
    signs = [scales[name].sign for name in rows["dataset"]]
    is_papers = analysis.grid.design.protocol == "published" and kind != VARIANTS

    def score(row: Any) -> str:
        if row.not_finite:
            return f"{row.not_finite} not finite"
        return mean_and_sd(row.test_mean, row.test_sd, decimals(SCORE, scales[row.dataset]))

    def median(row: Any) -> str:
        scale = scales[row.dataset]
        return "" if scale.is_bounded else number(row.test_median, decimals(SCORE, scale))

    def if_evolved(cell: Cell) -> Cell:
        return lambda row: cell(row) if analysis.finals.is_evolved(condition_of(row)) else UNKNOWN

    def heading(row: Any) -> str:
        scale, dataset = scales[row.dataset], analysis.record.dataset(row.dataset)
        is_tested = row.dataset in analysis.tested_datasets or dataset.test_rows
        return (
            f"{placed.at[row.Index, 'group']}: {metric_and_chance(scale)}"
            + ("" if is_tested else ", on the training rows")
            + ", ranked by cost" * (scale.by_cost and kind != BASELINE)
        )

    # One far-out run decides the mean of an unbounded score, so there the best goes by the median.
    means = (rows["test_mean"] * signs).where([scales[one].is_bounded for one in rows["dataset"]])
    titles = {scale.title for scale in scales.values()}
    columns: dict[str, Cell] = {
        "": lambda row: placed.at[row.Index, "label"],
        "selected": lambda row: row.selected,
        titles.pop() if len(titles) == 1 else "score": _leaders(placed, means, score),
        "median": _leaders(placed, (rows["test_median"] * signs).where(means.isna()), median),
        "active nodes": if_evolved(lambda row: number(row.active, 0)),
    }
    if is_papers:
        columns["nodes"] = lambda row: "" if row.selected else number(row.nodes, 0)
        columns["iterations"] = lambda row: mean_and_sd(row.iterations_mean, row.iterations_sd, 0)
    elif rows["solved"].any():
        columns["solved"] = lambda row: share(row.solved)
    if any(scale.by_cost for scale in scales.values()):
        columns["median cost"] = _leaders(placed, -rows["median_evaluations"], median_cost)
    if kind != VARIANTS:
        columns["added used"] = if_evolved(lambda row: share(row.added_used))
    columns |= {
        "weight": lambda row: number(row.weight, 2),
        "p top": lambda row: number(row.p_top, 2),
    }
    what = {VARIANTS: "The variants", BASELINE: "The baseline"}
    caption = (
        f"{what.get(kind, f'Added attributes of kind {kind}')}: mean ± sd of "
        f"{count(rows['runs'].iloc[0], 'final run')}."
    )
    by_cost = [scale.by_cost for scale in scales.values()]
    caption += pooling(analysis) + " Cost is in evaluations to solution." * any(by_cost)
    if rows["weight"].notna().any():
        ranked = "cost" if all(by_cost) else "score or cost" if any(by_cost) else "score"
        caption += (
            " The best is bold, whether or not its lead is shown to be real. Weight is the "
            f"posterior mean Plackett-Luce weight by {ranked} in these runs, and p top the chance "
            "that it is the largest."
        )
    return Table(kind, caption, rows, heading, columns, is_open=True)


def main_tables(analysis: Analysis) -> Iterator[Table]:
    for kind, rows in analysis.tables.groupby("kind", sort=False):
        yield _main_table(analysis, str(kind), rows)


def sensitivity(analysis: Analysis) -> Table:
    rows = analysis.sensitivity
    placed = rows.merge(analysis.layout, "left") if len(rows) else rows

    def under(prior: float) -> Cell:
        return lambda row: number(rows.at[row.Index, f"weight_prior_{prior:g}"], 2)

    return Table(
        "sensitivity",
        "The rankings' weights under Dirichlet priors of other concentrations than 1, with the "
        "sampler's effective sample size and split R-hat.",
        rows,
        lambda row: placed.at[row.Index, "group"],
        {
            "": lambda row: placed.at[row.Index, "label"],
            "weight": lambda row: number(row.weight, 2),
            **{f"prior {prior:g}": under(prior) for prior in OTHER_PRIORS},
            "ESS": lambda row: number(row.ess, 0),
            "R-hat": lambda row: number(row.rhat),
        },
    )


def median_cost(row: Any) -> str:
    is_censored = np.isnan(row.median_evaluations) and not np.isnan(row.budget)
    return f"over {number(row.budget, 0)}" if is_censored else number(row.median_evaluations, 0)


def solving(analysis: Analysis) -> Table:
    rows = analysis.solving
    rows = rows[rows["dataset"].isin(rows.loc[rows["solved"] > 0, "dataset"])]

    def interval(row: Any) -> str:
        if np.isnan(row.median_high) and not np.isnan(row.median_low):
            return f"{number(row.median_low, 0)} or more"
        return span(row.median_low, row.median_high, 0)

    return by_condition(
        analysis,
        "solving",
        "Evaluations to solution: the median with its 95 % bootstrap interval. An unsolved run "
        "counts as its budget in the restricted mean, which is therefore a lower bound.",
        rows,
        {
            "solved": lambda row: share(row.solved),
            "median": median_cost,
            "95 % interval": interval,
            "restricted mean": lambda row: number(row.mean_evaluations, 0),
        },
    )


def selection(analysis: Analysis) -> Table:
    return by_condition(
        analysis,
        "selection",
        "What tuning selected, its weight with a 90 % interval, and how many candidates share a "
        "90 % chance of being the best. Every tuning run counts as an instance here, though folds "
        "share rows, so the choice may be less sure than it seems.",
        analysis.selection,
        {
            "selected": lambda row: row.setting,
            "weight": lambda row: number(row.weight, 2),
            "90 % interval": lambda row: span(row.weight_low, row.weight_high, 2),
            "plausible": lambda row: f"{row.plausible} of {row.candidates}",
        },
    )


def influence_decimals(analysis: Analysis, row: Any) -> int | None:
    return None if analysis.scales[row.dataset].is_error else 4


def attributes(analysis: Analysis) -> Table:
    def connected(origin: str) -> Cell:
        return lambda row: share(getattr(row, f"{origin}_connected"))

    def influence(origin: str) -> Cell:
        return lambda row: number(
            getattr(row, f"{origin}_influence"), influence_decimals(analysis, row)
        )

    origins = {"added": "added", "source": "sources", "original": "originals"}
    return by_condition(
        analysis,
        "attributes",
        "The share of attributes that are connected, and the mean loss on the test rows when one "
        "is shuffled."
        + " Sources are the very attributes that the added ones copy."
        * bool(analysis.attributes["source_connected"].notna().any()),
        analysis.attributes,
        {f"{word} connected": connected(origin) for origin, word in origins.items()}
        | {f"{word} loss": influence(origin) for origin, word in origins.items()},
    )


def _poster(analysis: Analysis, name: str, caption: str, titles: dict[str, str]) -> Table:
    def cell(column: str) -> Cell:
        if column == "reached_target":
            return lambda row: share(row.reached_target)
        digits = 2 if column.endswith("correlation") else int(column.endswith("hits"))
        return lambda row: number(getattr(row, column), digits)

    columns = {title: cell(column) for column, title in titles.items()}
    return by_condition(analysis, name, caption, analysis.poster, columns)._replace(is_open=True)


def poster(analysis: Analysis) -> Iterator[Table]:
    yield _poster(
        analysis,
        "poster",
        "Hits on the held-out rows, as means over runs. The answer is chosen from the training "
        "rows alone. Highest is the best on any front, picked by the held-out rows, so it is "
        "optimistic. The last column is the rank correlation of size with held-out score along a "
        "run's front.",
        {
            "perfect": "out of",
            "start_hits": "at the start",
            "held_out_hits": "held out hits",
            "held_out_size": "its size",
            "highest_hits": "highest hits",
            "highest_size": "that one's size",
            "size_score_correlation": "size and score",
        },
    )
    if analysis.options.target_hits:
        yield _poster(
            analysis,
            "poster_target",
            f"The first program to reach {analysis.options.target_hits} held-out hits, as means "
            "over the runs that have one.",
            {"reached_target": "runs", "first_size": "size", "first_generation": "generation"},
        )
