"""Try a study's plug-ins briefly, so that their errors come before any real work."""

from dataclasses import replace

import numpy as np

from ..data.dataset import Dataset
from ..data.folds import Split
from ..learners import Watch
from ..learners.settings import CgpSettings
from ..registry import CROSSOVERS, FUNCTIONS, KINDS, LOSSES, METRICS, MUTATIONS
from ..study.grid import Grid
from ..study.identity import TUNING, Run

GENERATIONS = 20


def _try_plain(grid: Grid, datasets: dict[str, Dataset]) -> None:
    values = np.random.default_rng(0).normal(size=50)
    rows = Split(is_training := np.arange(50) < 40, ~is_training)
    for kind in KINDS.sources.keys() & grid.kinds:
        KINDS[kind].disturb(values, rows, np.random.default_rng(0))
    scores = {key.dataset: one[0].settings.score for key, one in grid.candidates.items()}
    for name in (name for name in scores if scores[name] in METRICS.sources):
        METRICS[scores[name]].chance(datasets[name].labels)


def try_out(grid: Grid, datasets: dict[str, Dataset]) -> None:
    _try_plain(grid, datasets)
    registries = MUTATIONS, CROSSOVERS, LOSSES
    untried = {(one.what, name) for one in registries for name in one.sources}
    if FUNCTIONS.sources:  # they are compiled together, whichever are used
        from ..learners.evolved import load_evaluator

        Watch().wait_for(load_evaluator)
    for config in grid.configs() if untried else ():
        settings = config.settings
        used = {(registry.what, name) for registry, name in settings.named_things()}
        if used & untried and isinstance(settings, CgpSettings):
            from ..runs.execute import execute

            untried -= used
            brief = replace(settings, iterations=GENERATIONS, evaluations=0)
            run = Run(grid.design, config._replace(settings=brief), TUNING, 0, 0)
            execute(run, datasets[config.condition.dataset])
