"""What the report calls conditions, measures and verdicts."""

import math
from typing import Any

from ..analysis.findings import Analysis
from ..analysis.samples import AREA, COST, SCORE, SIZE
from ..analysis.scales import Scale
from ..data.redundancy import BASELINE
from ..study.grid import VARIANTS
from ..study.identity import Condition
from .numbers import number

TITLES = {
    SCORE: "test score",
    SIZE: "active nodes",
    COST: "evaluations to solution",
    AREA: "area under the training curve",
}
_VERDICTS = {
    SIZE: {"worse": "larger", "better": "smaller"},
    COST: {"worse": "slower", "better": "faster"},
}


def verdict_word(measure: str, verdict: str) -> str:
    return _VERDICTS.get(measure, {}).get(verdict, verdict)


def decimals(measure: str, scale: Scale) -> int | None:
    return {SIZE: 1, COST: 0}.get(measure, None if scale.is_error else 3)


def condition_of(row: Any) -> Condition:
    return Condition(row.dataset, row.redundancy, row.percent, row.variant)


def reference_of(analysis: Analysis, row: Any) -> Condition:
    """For a row that has the layout's columns."""
    if row.kind == VARIANTS:
        return condition_of(row)._replace(variant=analysis.layout["variant"].iloc[0])
    return Condition(row.dataset, BASELINE, 0, row.variant)


def pooling(analysis: Analysis) -> str:
    """For a caption, so that a reader who averages the runs' own scores is not surprised."""
    scores = analysis.finals.scores
    names = ", ".join(dict.fromkeys(one.dataset for one in scores if scores[one].is_pooled))
    return (
        f" Test sets of {names} lack classes, so each class's hits are pooled over them, and a "
        "run's score is its jackknife share of the pooled one."
    ) * bool(names)


def within_dataset(row: Any) -> str:
    return str(condition_of(row)._replace(dataset="")) or "baseline"


def metric_and_chance(scale: Scale) -> str:
    chance = f", chance {number(scale.chance, decimals(SCORE, scale))}" * math.isfinite(
        scale.chance
    )
    return scale.title + " (lower is better)" * scale.is_error + chance
