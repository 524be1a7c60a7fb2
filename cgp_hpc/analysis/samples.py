"""What each condition's runs measured, gathered for comparing."""

from collections.abc import Callable, Mapping
from functools import cache, partial
from types import MappingProxyType
from typing import NamedTuple

import numpy as np

from ..errors import InputError
from ..learners.settings.stored import require_here
from ..registry import KINDS
from ..study.identity import Condition
from ..study.splits import may_be_tested, units
from .convergence import Convergence, Window
from .finals import Finals
from .scales import Sampling
from .summary import costs, selected

SCORE, SIZE, COST, AREA = "test_score", "active_nodes", "evaluations", "curve_area"
BLOCKS = 50  # of the test rows of a fixed split


class Sample(NamedTuple):
    """Scores are as shown, so errors are positive. An unsolved run's cost is infinite."""

    values: Mapping[str, np.ndarray]  # by measure, [repeat, fold]
    budget: float = np.inf  # the evaluations after which a run was given up, if any was
    nodes: int = 0
    selected: str = ""  # the values that tuning chose
    tuning: Mapping[str, np.ndarray] = MappingProxyType({})  # by measure, [candidate, run]
    chances: np.ndarray = np.ones(0)  # by candidate: of being selected, were it tuned again
    without_block: np.ndarray = np.full(1, np.nan)  # the score, leaving out each block in turn
    span: Window | None = None  # of its curves, if it has any
    with_areas: Callable[[Window], "Sample"] | None = None


def with_shared_areas(first: Sample, second: Sample) -> tuple[Sample, Sample]:
    """Over the evaluations that both were allowed, if there are any."""
    if not (first.span and second.span and first.with_areas and second.with_areas):
        return first, second
    start, longest = np.maximum(first.span, second.span).tolist()
    if start >= (end := min(first.budget, second.budget, longest)):
        return first, second
    return first.with_areas((start, end)), second.with_areas((start, end))


def _measured(finals: Finals, condition: Condition, rows: np.ndarray) -> dict[str, np.ndarray]:
    """The measures that these stored runs have, in their shape."""
    runs = finals.record.runs[rows]
    values = {SCORE: finals.scales[condition.dataset].sign * runs["test_score"]}
    if finals.record.configs[runs["config"].flat[0]].settings.can_solve:
        values[COST] = costs(runs)[0]
    if runs["n_outputs"].all():
        values[SIZE] = runs["active_nodes"].astype(float)
    return values


def _without_block(finals: Finals, condition: Condition) -> np.ndarray:
    """It is NaN if the runs' predictions cannot be had. Groups of rows are left out whole."""
    from ..store.evolved import stored_predictions

    record, unknown = finals.record, np.full(1, np.nan)
    if condition.percent and condition.redundancy not in KINDS:
        return unknown
    try:
        require_here(record.configs[finals.ledger.chosen[condition]].settings)
        found = [stored_predictions(record, row) for row in finals.rows[condition].ravel()]
    except InputError:  # it needs a plug-in
        return unknown
    if None in found:
        return unknown
    predictions, (test, *_) = zip(*filter(None, found), strict=True)
    predicted, dataset = np.array(predictions), record.dataset(condition.dataset)
    strata, unit = units(dataset, may_be_tested(dataset))
    block = np.random.default_rng(0).permutation(len(strata))[unit] % BLOCKS
    kept = [block != one for one in range(block.max() + 1)]
    if len(kept) == 1:
        return unknown
    scores = [test.metric.score(predicted[..., rows], test.targets[rows]).mean() for rows in kept]
    return np.array(scores)


def _rivals(finals: Finals, condition: Condition) -> tuple[np.ndarray, np.ndarray] | None:
    """What tuning might have selected: their stored runs [candidate, run], and their chances."""
    selection = finals.ledger.selections[condition]
    # Those that a race dropped early have too few runs to show how candidates differ.
    late = np.isin(selection["config"], finals.ledger.rounds(condition)[-2:][0])
    possible = selection[late & (selection["p_top"] > 0)]
    rows = [finals.tuning_rows.get(config, ()) for config in possible["config"].tolist()]
    if not (fewest := min(map(len, rows), default=0)):  # damage has taken them
        return None
    # A second tuning differs from this one by twice the variance of this one's error, which about
    # takes the root of a small chance.
    chances = np.sqrt(possible["p_top"])
    return np.array([one[:fewest] for one in rows]), chances / chances.sum()


def sample_of(
    finals: Finals, curves: Convergence, condition: Condition, is_compared: bool
) -> Sample:
    scale, rows = finals.scales[condition.dataset], finals.rows[condition]
    values = _measured(finals, condition, rows)
    settings = finals.ledger.configs[finals.ledger.chosen[condition]].settings
    if scores := finals.scores.get(condition):
        values[SCORE] = scale.sign * scores.by_run
    else:
        del values[SCORE]
    sample = Sample(
        values, costs(finals.record.runs[rows])[1], settings.node_count, selected(finals, condition)
    )
    if is_compared and scale.sampling == Sampling.FIXED:
        sample = sample._replace(without_block=scale.sign * _without_block(finals, condition))
    rivals = _rivals(finals, condition) if is_compared and finals.grid.is_tuned(condition) else None
    if rivals:
        sample = sample._replace(tuning=_measured(finals, condition, rivals[0]), chances=rivals[1])

    @cache
    def with_areas(window: Window) -> Sample:
        areas = partial(curves.areas, condition, window=window)
        tuning = {AREA: areas(rivals[0])} if rivals else {}
        return sample._replace(values={AREA: areas(rows)}, tuning=tuning)

    return sample._replace(span=curves.span(condition), with_areas=with_areas)
