"""The tables of how conditions differ, on each data set and across them."""

from collections.abc import Iterator
from typing import Any

import pandas as pd

from ..analysis.effects import RELATIVE_MARGIN
from ..analysis.findings import Analysis
from ..analysis.samples import COST, SCORE, SIZE
from ..analysis.scales import Sampling
from .numbers import UNKNOWN, number, p_value, share, span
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

    def here(row: Any) -> str:
        return span(row.low, row.high, digits(row))

    def heading(row: Any) -> str:
        title = f": {analysis.scales[row.dataset].title}" * (measure not in (SIZE, COST))
        return f"{row.group}{title}"

    columns: dict[str, Cell] = {
        "": lambda row: row.label,
        "difference": lambda row: number(row.difference, digits(row), signed=True),
    }
    caption = (
        f"Differences from the reference in {TITLES[measure]}, with 95 % intervals. A claim allows "
        "for the number of comparisons (Holm), and equal means within "
        f"{margin_text(analysis, measure, rows)}."
    )
    are_sampled = any(analysis.scales[name].sampling != Sampling.RUNS for name in rows["dataset"])
    if measure == SCORE and are_sampled:
        columns |= {
            "on new data": lambda row: span(row.new_data_low, row.new_data_high, digits(row)),
            "claim": lambda row: row.claim,
            "on these rows": here,
            "claim for them": lambda row: row.claim_here,
        }
    else:
        columns |= {
            "on these rows" if are_sampled else "95 % interval": here,
            "rank test p": lambda row: p_value(row.p_rank),
            "claim": lambda row: verdict_word(measure, row.claim),
        }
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
    return ", ".join(filter(None, [row.group, f"{row.title} on {row.datasets} data sets"]))


def across_number(row: Any, value: float) -> str:
    return share(value) if row.is_relative else number(value, 4)


def _across_table(measure: str, rows: pd.DataFrame) -> Table:
    best = rows.groupby(["kind", "group", "metric"])["mean_rank"].transform("min")

    def record(row: Any) -> str:
        return f"{row.wins:.0f} / {row.ties:.0f} / {row.losses:.0f}" if row.place else ""

    def interval(row: Any) -> str:
        ends = across_number(row, row.low), across_number(row, row.high)
        return UNKNOWN if UNKNOWN in ends else " to ".join(ends)

    return Table(
        f"across_{measure}",
        f"Across data sets, {TITLES[measure]} against the first row's. The p is of a t-test on "
        "the data sets' differences, with no margin and with Holm's correction.",
        rows,
        across_title,
        {
            "": lambda row: row.label,
            "mean rank": lambda row: (Best if row.mean_rank == best[row.Index] else str)(
                number(row.mean_rank, 2)
            ),
            "wins / ties / losses": record,
            "mean difference": lambda row: across_number(row, row.difference),
            "95 % interval": interval,
            "p": lambda row: p_value(row.p_holm),
            "claim": lambda row: verdict_word(measure, row.claim),
        },
        is_open=measure == SCORE,
    )


def across_tables(analysis: Analysis) -> Iterator[Table]:
    for measure, rows in analysis.across.groupby("measure", sort=False):
        yield _across_table(str(measure), rows)
