"""The claims about differences, in sentences that can be quoted. A verdict alone makes none."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from ..analysis.findings import Analysis
from ..analysis.intervals import FEWEST
from ..analysis.samples import AREA, COST, SCORE, SIZE
from ..study.grid import VARIANTS
from .comparisons import across_number, margin_text
from .numbers import count, number, share, span
from .results import median_cost
from .wording import TITLES, condition_of, decimals, reference_of, verdict_word

MOST_NAMED = 4
CLEAR = ["worse", "better"]
_THINGS = {
    SCORE: "the score",
    SIZE: "program size",
    COST: "the cost of a solution",
    AREA: "the area under the training curve",
}


def _sides(analysis: Analysis, row: Any) -> tuple[str, str]:
    """The condition and its reference, each to follow "with"."""
    if row.kind == VARIANTS:
        added = f" under {row.percent} % {row.redundancy}" * bool(row.percent)
        return f"“{row.variant}”{added}", f"“{analysis.layout['variant'].iloc[0]}”"
    return f"{row.percent} % {row.redundancy}" + f" for “{row.variant}”" * bool(row.variant), "none"


def _cost(analysis: Analysis, row: Any) -> str:
    solving = {condition_of(one): one for one in analysis.solving.itertuples()}
    own, other = solving[condition_of(row)], solving[reference_of(analysis, row)]
    this, that = _sides(analysis, row)
    return (
        f"On {row.dataset}, a solution takes {'more' if row.claim == 'worse' else 'fewer'} "
        f"evaluations with {this} than with {that}: a median of {median_cost(own)} against "
        f"{median_cost(other)}, with {share(own.solved)} of runs solved against "
        f"{share(other.solved)}."
    )


def _difference(analysis: Analysis, row: Any, on_new_data: bool) -> str:
    if row.measure == COST:
        return _cost(analysis, row)
    scale = analysis.scales[row.dataset]
    digits, (this, that) = decimals(row.measure, scale), _sides(analysis, row)
    is_sample = row.measure == SCORE and row.dataset in analysis.tested_datasets
    rows = "these rows of " * (is_sample and not on_new_data)
    if not np.isfinite(row.difference):
        direction = row.claim if on_new_data else row.claim_here
        return (
            f"On {rows}{row.dataset}, runs rank {direction} in {scale.title} with {this} than with "
            f"{that}: a median of {number(row.median, digits)} against "
            f"{number(row.reference_median, digits)}. Some are not finite, so there is no mean."
        )
    ends = np.array([row.new_data_low, row.new_data_high] if on_new_data else [row.low, row.high])
    low, high = sorted(ends * np.sign(row.difference))
    what = {SCORE: scale.title, SIZE: "number of active nodes"}.get(row.measure, TITLES[AREA])
    return (
        f"On {rows}{row.dataset}, the {what} is {number(abs(row.difference), digits)} "
        f"{'higher' if row.difference > 0 else 'lower'} with {this} than with {that} "
        f"(95 % interval {span(low, high, digits)})"
        + ", though their node counts differ too" * bool(row.nodes_differ and row.selections_differ)
        + "."
    )


def _largest(analysis: Analysis, rows: pd.DataFrame, on_new_data: bool) -> Iterator[str]:
    order = (rows["difference"] / rows["margin"]).abs().sort_values(ascending=False).index
    for row in rows.loc[order[:MOST_NAMED]].itertuples():
        yield _difference(analysis, row, on_new_data)
    if len(rows) > MOST_NAMED:
        yield f"The table of differences has the other {len(rows) - MOST_NAMED}."


def _lead(analysis: Analysis, measure: str, rows: pd.DataFrame, together: pd.DataFrame) -> str:
    are_split = rows["dataset"].isin(analysis.tested_datasets)
    where = (" on new data" if measure == SCORE else " on these rows") * bool(are_split.any())
    if measure == SCORE and where and not are_split.all():
        where += " (or on a problem's own rows, where it is not split)"
    thing, total = _THINGS[measure], count(len(rows), "comparison")
    clear, equal = rows["claim"].isin(CLEAR), int((rows["claim"] == "equal").sum())
    margin = margin_text(analysis, measure, rows)
    within = f"practically equal (within {margin})"
    if clear.any():
        confounded = measure == SCORE and rows.loc[clear, "nodes_differ"].all()
        rest = {within: equal, "undecided": len(rows) - clear.sum() - equal}
        others = " and ".join(f"{amount} {word}" for word, amount in rest.items() if amount)
        return (
            f"Yes, {thing} changes{where} in {clear.sum()} of {total}"
            + ", but only where the node count differs too" * bool(confounded)
            + f", leaving {others}" * bool(others)
            + "."
        )
    if equal == len(rows):
        return f"No, {thing}{where} is {within} in {'all ' * (equal > 1)}{total}."
    if len(together):
        return f"No single data set shows a change in {thing}, but their average does."
    undecided = len(rows) - equal
    tally = f"{undecided} of {total} {'is' if undecided == 1 else 'are'} undecided"
    tally = "the one comparison is undecided" if len(rows) == 1 else tally
    tally += f", and {equal} {within}" * bool(equal)
    return f"No change in {thing} is shown{where}, nor is one ruled out: {tally}."


def _across(analysis: Analysis, row: Any) -> str:
    this, that = _sides(analysis, row)
    what = {SCORE: row.title, SIZE: "number of active nodes", AREA: TITLES[AREA]}
    low, high = sorted([abs(row.low), abs(row.high)])
    return (
        f"Across {row.datasets} data sets, the "
        f"{what.get(row.measure, 'number of evaluations spent within the budget')} is on average "
        f"{across_number(row, abs(row.difference))} {'higher' if row.difference > 0 else 'lower'} "
        f"with {this} than with {that} (95 % interval {across_number(row, low)} to "
        f"{across_number(row, high)}; {verdict_word(row.measure, 'better')} on {row.wins:.0f} and "
        f"{verdict_word(row.measure, 'worse')} on {row.losses:.0f})."
    )


def _doubts(measure: str, rows: pd.DataFrame) -> Iterator[str]:
    """Why comparisons are undecided, where it is not for the size of their differences."""
    rows = rows[rows["claim"] == "undecided"]
    are_finite = np.isfinite(rows[["mean", "reference_mean"]]).all(axis=1)
    causes = {
        f"there are fewer than {FEWEST} repeats, which decide nothing": (
            are_finite & rows["p_worse"].isna()
        ),
        "a run that is not finite leaves no mean, and ranks show no difference": ~are_finite,
        "too many runs are unsolved for the costs to be called equal, since a longer budget "
        "could show a difference": (are_finite & rows["p_equal"].isna() & rows["p_worse"].notna()),
        "tuning selected other settings than the reference's, and a difference that another "
        "selection could undo is not claimed": rows["selections_differ"]
        & (measure in (SIZE, AREA)),
    }
    for cause, applies in causes.items():
        if applies.any():
            yield f"In {count(int(applies.sum()), 'undecided comparison')}, {cause}."


def sentences(analysis: Analysis, measure: str, kinds: list[str]) -> Iterator[str]:
    """The first is the headline."""
    rows, together = (
        table[(table["measure"] == measure) & table["kind"].isin(kinds)]
        for table in (analysis.effects, analysis.across)
    )
    if rows.empty:
        return
    together, clear = together[together["claim"].isin(CLEAR)], rows["claim"].isin(CLEAR)
    yield _lead(analysis, measure, rows, together)
    yield from _largest(analysis, rows[clear], on_new_data=measure == SCORE)
    for row in together.nsmallest(MOST_NAMED, "p_holm").itertuples():
        yield _across(analysis, row)
    if len(together) > MOST_NAMED:
        yield f"The table across data sets has the other {len(together) - MOST_NAMED}."
    if len(only_here := rows[rows["claim_here"].isin([*CLEAR, "lower", "higher"]) & ~clear]):
        scope = "For these rows alone, and not as a claim about new data"
        if not only_here["dataset"].isin(analysis.tested_datasets).any():
            scope = "Though it may be too small to matter"
        further = count(len(only_here), "further " * bool(clear.any()) + "comparison")
        yield f"{scope}, there is a difference in {further}."
        yield from _largest(analysis, only_here, on_new_data=False)
    yield from _doubts(measure, rows)
