"""The study's questions, answered in sentences that are derived from the numbers."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from ..analysis.findings import Analysis
from ..analysis.samples import AREA, COST, SCORE, SIZE
from ..analysis.scales import Sampling
from ..study.grid import VARIANTS
from . import claims, pictures
from .numbers import count, mean_and_sd, number, share, span
from .results import influence_decimals, median_cost
from .wording import condition_of, decimals

_ASPECTS = {
    SCORE: "the score",
    COST: "the cost of a solution",
    SIZE: "program size",
    AREA: "how the search converges",
}


def _comparisons(analysis: Analysis) -> Iterator[tuple[str, Iterator[str]]]:
    by_cost = all(scale.by_cost for scale in analysis.scales.values())
    first = analysis.layout["variant"].iloc[0]
    for kinds, question in (
        ([VARIANTS], f"Do the variants differ from “{first}” in"),
        (analysis.grid.kinds, "Do redundant attributes change"),
    ):
        for measure in dict.fromkeys([COST] * by_cost + [*_ASPECTS]):
            yield f"{question} {_ASPECTS[measure]}?", claims.sentences(analysis, measure, kinds)


def _attribute_use(analysis: Analysis, row: Any) -> str:
    are_copies, digits = not np.isnan(row.source_connected), influence_decimals(analysis, row)
    connected = row.source_connected if are_copies else row.original_connected
    influence = row.source_influence if are_copies else row.original_influence
    interval = span(row.added_influence_low, row.added_influence_high, digits)
    return (
        f"{condition_of(row)}: {share(row.added_connected)} of the added attributes are connected, "
        f"against {share(connected)} of {'their sources' if are_copies else 'the originals'}. "
        f"Shuffling one worsens the {analysis.scales[row.dataset].title} by "
        + number(row.added_influence, digits)
        + f" (95 % interval {interval})" * (not np.isnan(row.added_influence_low))
        + f", against {number(influence, digits)}."
    )


def _attributes(analysis: Analysis) -> Iterator[str]:
    """Each data set speaks for itself, at the highest percentage."""
    rows = analysis.attributes.dropna(subset="added_connected")
    rows = rows[rows["percent"] == rows["percent"].max()]
    if used := int((rows["added_connected"] > 0).sum()):
        yield f"No, programs connect some of them in {used} of {count(len(rows), 'condition')}."
    elif len(rows):
        yield "Yes, no program connects any of them."
    for row in rows.itertuples():
        yield _attribute_use(analysis, row)


def _seeding(analysis: Analysis) -> Iterator[str]:
    for row in analysis.poster.itertuples():
        yield (
            f"{condition_of(row)}: the program chosen without the held-out rows gets "
            f"{row.held_out_hits:.1f} of {row.perfect:.0f} hits on them, against "
            f"{row.start_hits:.1f} at the start. Picking by those rows would report "
            f"{row.highest_hits:.1f}."
        )


def _scores(analysis: Analysis) -> Iterator[str]:
    for row in analysis.tables.dropna(subset="test_mean").itertuples():
        scale = analysis.scales[row.dataset]
        digits = decimals(SCORE, scale)
        solved = (
            f"On {condition_of(row)}, {share(row.solved)} of the runs are solved, and the median "
            f"run takes {median_cost(row)} evaluations."
        )
        yield from [solved] * scale.by_cost
        yield (
            f"On {condition_of(row)}, the mean {scale.title.removeprefix('mean ')} is "
            + mean_and_sd(row.test_mean, row.test_sd, digits)
            + f" (median {number(row.test_median, digits)})" * (not scale.is_bounded)
            + " on the test rows" * (scale.sampling != Sampling.RUNS)
            + f", over {count(row.runs, 'run')}"
            + f"; chance is {number(scale.chance, digits)}" * (not np.isnan(scale.chance))
            + "."
        )
        yield from [solved] * (row.solved > 0 and not scale.by_cost)


def answers(analysis: Analysis) -> dict[str, list[str]]:
    """Each question that this study can answer, with its sentences. The first is its headline."""
    if analysis.runs.empty:
        return {}
    found = {"How well do the evolved trees generalise?": _seeding(analysis)}
    found |= _comparisons(analysis)
    found["Are the added attributes left unused?"] = _attributes(analysis)
    if not analysis.grid.groups():
        found["What do the runs score?"] = _scores(analysis)
    answered = {question: list(sentences) for question, sentences in found.items()}
    return pictures.answers(analysis) | {key: one for key, one in answered.items() if one}


def headline(analysis: Analysis) -> list[str]:
    """The answer to the study's first question, after a warning if it is not the last word."""
    done, planned = len(analysis.finals.rows), count(len(analysis.grid.candidates), "condition")
    warning = [f"The study is incomplete, with {done} of {planned} finished."]
    return warning * analysis.is_partial + next(iter(answers(analysis).values()), [])
