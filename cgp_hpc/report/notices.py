"""What a reader must know before trusting a figure."""

from collections.abc import Iterator

import numpy as np

from ..analysis.findings import Analysis
from ..analysis.intervals import of_test_rows, on_new_data
from ..analysis.samples import SCORE, Sample
from ..analysis.scales import Sampling, Scale


def _may_be_chance(sample: Sample, scale: Scale) -> bool:
    scores = sample.values.get(SCORE, np.full(1, np.nan))
    if scale.sampling == Sampling.RUNS or not np.isfinite(scores).all():
        return False
    if scale.sampling == Sampling.FIXED:
        lead = of_test_rows(sample.without_block)._replace(mean=scores.mean() - scale.chance)
    else:
        lead = on_new_data(np.full_like(scores, scale.chance), scores, scale)
    return bool(min(scale.sign * end for end in lead.interval()) <= 0)


def _is_dragged(sample: Sample, scale: Scale) -> bool:
    """Whether its mean score is worse than nine runs in ten."""
    scores = sample.values.get(SCORE, np.full(1, np.nan))
    if scale.is_bounded or scale.by_cost or not np.isfinite(scores).all():
        return False
    return bool((scale.sign * (scores - scores.mean()) > 0).mean() >= 0.9)


def notices(analysis: Analysis) -> Iterator[str]:
    for name, scale in analysis.scales.items():
        yield from (f"{name}: {note}" for note in analysis.record.dataset(name).notes)
        own = [sample for one, sample in analysis.samples.items() if one.dataset == name]
        if own and all(_may_be_chance(one, scale) for one in own):
            yield f"{name}: nothing is shown to score better than chance on new data."
        if not scale.definition:
            yield (
                f"{name}: the score {scale.metric} needs its plug-in. Without it, scores are means "
                "of runs as stored, where higher is better."
            )
    samples, is_compared = analysis.samples, bool(analysis.grid.groups())
    causes = {
        "Some test sets lack a class, and the hits that would mend that were not stored, so there "
        "is no score or ranking for": [one for one in samples if SCORE not in samples[one].values],
        "Some runs' test scores are not finite. They rank last, and comparisons go by ranks, for": [
            one for one in samples if not np.isfinite(samples[one].values.get(SCORE, 0)).all()
        ],
        "A few far-out runs decide the mean score and its differences, so go by the median, for": [
            one for one in samples if _is_dragged(samples[one], analysis.scales[one.dataset])
        ],
        "The predictions for the test rows are unavailable, so nothing is claimed about new data "
        "for": [
            one
            for one in samples
            if is_compared and analysis.scales[one.dataset].sampling == Sampling.FIXED
            if len(samples[one].without_block) == 1
        ],
    }
    for cause, conditions in causes.items():
        if conditions:
            yield f"{cause}: {'; '.join(map(str, conditions))}."
