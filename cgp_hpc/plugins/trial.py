"""Try a study's compiled plug-ins briefly, so that their errors come before any real work."""

from dataclasses import replace

from ..data.dataset import Dataset
from ..learners import Watch
from ..learners.settings import CgpSettings
from ..registry import CROSSOVERS, FUNCTIONS, LOSSES, MUTATIONS
from ..study.grid import Grid
from ..study.identity import TUNING, Run

GENERATIONS = 20


def try_out(grid: Grid, datasets: dict[str, Dataset]) -> None:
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
