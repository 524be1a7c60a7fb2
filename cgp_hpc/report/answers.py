"""The study's questions, answered in sentences that are derived from the numbers."""

from collections.abc import Iterator

import pandas as pd

from ..analysis.findings import Analysis
from ..analysis.summary import IGNORABLE
from ..study.grid import VARIANTS
from ..study.identity import Condition
from . import pictures

MOST_NAMED = 6
_WORDS = {
    "test_score": ("Test score", "worse", "better"),
    "active_nodes": ("Program size", "larger", "smaller"),
    "iterations": ("Time to solution, where any run was solved", "slower", "faster"),
}


def _verdicts(effects: pd.DataFrame, measure: str) -> Iterator[str]:
    rows = effects[effects["measure"] == measure]
    if rows.empty:
        return
    title, worse, better = _WORDS[measure]
    words = {
        "worse": worse,
        "better": better,
        "equal": "practically equal",
        "undecided": "undecided",
    }
    counts = rows["verdict"].value_counts()
    tally = ", ".join(f"{counts[key]} {word}" for key, word in words.items() if key in counts)
    sentence = f"{title}: of {len(rows)} comparisons, {tally}."
    clear = rows[rows["verdict"].isin(["worse", "better"])]
    if len(clear):
        clear = clear.loc[(clear["difference"] / clear["margin"]).abs().nlargest(MOST_NAMED).index]
        digits = "+.3f" if measure == "test_score" else "+,.0f"
        named = (
            f"{row.group}, {row.label} ({row.difference:{digits}})" for row in clear.itertuples()
        )
        sentence += f" The largest clear differences: {'; '.join(named)}."
    yield sentence


def _comparison(effects: pd.DataFrame, margin: float) -> Iterator[str]:
    scores = effects[effects["measure"] == "test_score"]
    if len(clear := scores[scores["verdict"].isin(["worse", "better"])]):
        doubt = ", but only where the node count differs too" * bool(clear["nodes_differ"].all())
        yield f"Yes, the score changes in some conditions{doubt}."
    elif (scores["verdict"] == "equal").all():
        yield f"The score does not: every condition is within ±{margin:g} of its reference."
    else:
        yield "No change in score is shown, but these runs are too few to rule one out everywhere."
    for measure in _WORDS:
        yield from _verdicts(effects, measure)
    if differing := int(scores["nodes_differ"].sum()):
        yield f"In {differing} comparisons the node counts differ, so size is compared too."


def _attributes(table: pd.DataFrame) -> Iterator[str]:
    for kind, rows in table.groupby("redundancy", sort=False):
        mean = rows.mean(numeric_only=True)
        ratio = mean["added_connected"] / max(mean["original_connected"], 1e-9)
        lead = (
            "mostly left out"
            if ratio < 0.25
            else "used less"
            if ratio < 0.8
            else "used about as much"
        )
        yield (
            f"Of kind {kind}, they are {lead}: {mean['added_connected']:.0%} are connected, "
            f"against {mean['original_connected']:.0%} of the original attributes, and "
            f"{mean['added_influential']:.0%} are worth {IGNORABLE} or more of the test score, "
            f"against {mean['original_influential']:.0%}. Shuffling one costs "
            f"{mean['added_influence']:z.4f} on average, against {mean['original_influence']:z.4f}."
        )


def _convergence(analysis: Analysis) -> Iterator[str]:
    shapes = analysis.layout.merge(analysis.shapes)
    reference = shapes[shapes["place"] == 0][["kind", "group", "shape"]]
    compared = shapes[shapes["place"] > 0].merge(reference, on=["kind", "group"])
    if len(compared):
        changed = int((compared["shape_x"] != compared["shape_y"]).sum())
        yield (
            f"In {changed} of {len(compared)} comparisons the shape changes."
            if changed
            else "Not in shape."
        )
    counts = analysis.shapes["shape"].value_counts()
    yield f"The mean curves: {', '.join(f'{n} “{shape}”' for shape, n in counts.items())}."


def _seeding(poster: pd.DataFrame) -> Iterator[str]:
    for row in poster.itertuples():
        condition = Condition(row.dataset, row.redundancy, row.percent, row.variant)
        yield (
            f"{condition}: the program chosen without the held-out rows gets "
            f"{row.held_out_hits:.1f} of {row.perfect:.0f} hits on them, against "
            f"{row.start_hits:.1f} at the start. Picking by those rows would report "
            f"{row.highest_hits:.1f}."
        )


def answers(analysis: Analysis) -> dict[str, list[str]]:
    """Each question that this study can answer, with its sentences."""
    found, effects, margin = {}, analysis.effects, analysis.options.margin
    if len(analysis.poster):
        found["How well do the evolved trees generalise?"] = list(_seeding(analysis.poster))
    if len(rows := effects[effects["kind"] == VARIANTS]):
        first = analysis.layout["variant"].iloc[0]
        found[f"Do the variants differ from “{first}”?"] = list(_comparison(rows, margin))
    if len(rows := effects[effects["kind"] != VARIANTS]):
        question = (
            "Do redundant attributes change the score, the time to solution or the program size?"
        )
        found[question] = list(_comparison(rows, margin))
    if len(rows := analysis.attributes.dropna(subset="added_influence")):
        found["Are the added attributes left unused?"] = list(_attributes(rows))
    if len(analysis.shapes) > 1:
        found["Does the way of converging change?"] = list(_convergence(analysis))
    found |= pictures.answers(analysis)
    if len(effects) == 0 and analysis.tested_datasets:
        found["What do the runs score?"] = [
            f"{row.dataset}: {row.test_mean:.3f} on the test rows, over {row.runs} runs."
            for row in analysis.tables.itertuples()
        ]
    return found
