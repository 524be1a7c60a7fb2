"""The tables of how conditions differ, on each data set and across them."""

from collections.abc import Iterator
from typing import Any

import pandas as pd

from ..analysis.effects import RELATIVE_MARGIN
from ..analysis.findings import Analysis
from ..analysis.samples import AREA, COST, SCORE, SIZE
from .numbers import UNKNOWN, number, p_value, share, span, without_dust
from .parts import Best, Cell, Table
from .wording import TITLES, decimals, verdict_word


def margin_text(analysis: Analysis, measure: str, rows: pd.DataFrame) -> str:
    if measure in (SIZE, COST):
        return share(RELATIVE_MARGIN)
    margin = analysis.options.margin
    texts = {False: f"{margin:g}", True: f"{100 * margin:g} % of an error"}
    kinds = {analysis.scales[name].is_error for name in rows["dataset"]}
    return ", or ".join(texts[kind] for kind in sorted(kinds))


def _effect_table(analysis: Analysis, measure: str, rows: pd.DataFrame) -> Table:
    def digits(row: Any) -> int | None:
        return decimals(measure, analysis.scales[row.dataset])

    def clean(row: Any, value: float) -> float:
        return without_dust(value, row.reference_mean)

    def here(row: Any) -> str:
        return span(clean(row, row.low), clean(row, row.high), digits(row))

    def on_new_data(row: Any) -> str:
        is_split = row.dataset in analysis.tested_datasets
        return span(row.new_data_low, row.new_data_high, digits(row)) if is_split else "not split"

    def heading(row: Any) -> str:
        title = f": {analysis.scales[row.dataset].title}" * (measure not in (SIZE, COST))
        return f"{row.group}{title}"

    columns: dict[str, Cell] = {
        "": lambda row: row.label,
        "difference": lambda row: number(clean(row, row.difference), digits(row), signed=True),
    }
    caption = (
        f"Differences from the reference in {TITLES[measure]}, with 95 % intervals. A claim allows "
        "for the number of comparisons (Holm), and equal means within "
        f"{margin_text(analysis, measure, rows)}."
    )
    are_sampled = rows["dataset"].isin(analysis.tested_datasets).any()
    if measure == SCORE and are_sampled:
        columns |= {
            "on new data": on_new_data,
            "claim": lambda row: row.claim,
            "on these rows": here,
            "claim for them": lambda row: row.claim_here,
        }
        if rows["claim_here"].isin(["lower", "higher"]).any():
            caption += " Lower and higher claim a direction, but not that the margin is passed."
    else:
        columns |= {
            "on these rows" if are_sampled else "95 % interval": here,
            "rank test p": lambda row: p_value(row.p_rank),
            "claim": lambda row: verdict_word(measure, row.claim),
        }
    if measure == AREA:
        caption += " Areas reach to the shorter of the two budgets."
    if measure == COST:
        caption += (
            " The difference counts only up to the shorter budget, and the claim goes by ranks. "
            "The rank test is Mann and Whitney's, with Holm's correction and no margin."
        )
    return Table(f"effects_{measure}", caption, rows, heading, columns)


def effect_tables(analysis: Analysis) -> Iterator[Table]:
    for measure, rows in analysis.effects.groupby("measure", sort=False):
        yield _effect_table(analysis, str(measure), rows)


def across_title(row: Any) -> str:
    scored = "scored by " * (row.measure in (SIZE, COST))
    return ", ".join(filter(None, [row.group, f"{row.datasets} data sets, {scored}{row.title}"]))


def across_number(row: Any, value: float) -> str:
    return share(value) if row.is_relative else number(value, 4)


def _across_table(analysis: Analysis, measure: str, rows: pd.DataFrame) -> Table:
    best = rows.groupby(["kind", "group", "metric"])["mean_rank"].transform("min")

    def record(row: Any) -> str:
        return f"{row.wins:.0f} / {row.ties:.0f} / {row.losses:.0f}" if row.place else ""

    def interval(row: Any) -> str:
        ends = across_number(row, row.low), across_number(row, row.high)
        return UNKNOWN if UNKNOWN in ends else " to ".join(ends)

    def heading(row: Any) -> str:
        return across_title(row) + (f": {row.names}" if row.datasets < len(analysis.scales) else "")

    has_medians = not all(scale.is_bounded for scale in analysis.scales.values())
    return Table(
        f"across_{measure}",
        f"Across data sets that share a metric, {TITLES[measure]} against the first row's."
        + " The p is of a t-test on the data sets' differences, with no margin and with Holm's "
        "correction."
        * bool(rows["p_holm"].notna().any())
        + " In regression a data set's score is its runs' median."
        * (measure == SCORE and has_medians),
        rows,
        heading,
        {
            "": lambda row: row.label,
            "mean rank": lambda row: (Best if row.mean_rank == best[row.Index] else str)(
                number(row.mean_rank, 2)
            ),
            "wins / ties / losses": record,
            "mean difference": lambda row: across_number(row, row.difference) * bool(row.place),
            "95 % interval": interval,
            "p": lambda row: p_value(row.p_holm),
            "claim": lambda row: verdict_word(measure, row.claim),
        },
        is_open=measure == SCORE,
    )


def across_tables(analysis: Analysis) -> Iterator[Table]:
    for measure, rows in analysis.across.groupby("measure", sort=False):
        yield _across_table(analysis, str(measure), rows)
