"""Cartesian GP as a learner."""

import threading
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from ..cartesian.generation import evolve, fill_cache
from ..cartesian.genome import active_program
from ..cartesian.rows import Problem
from ..cartesian.search import Search, Strategy
from ..errors import Stopped
from ..primitives import disk_cache
from ..primitives.evaluate import compute, evaluate
from ..primitives.functions import CODES
from ..primitives.program import Program
from .settings import Settings

_loading, _loaded = threading.Lock(), threading.Event()


class Fit(NamedTuple):
    programs: list[Program]  # the final parent's, then those of the rest of its generation
    trace: tuple[np.ndarray, np.ndarray]  # iterations, and the training scores reached at them
    iterations: int
    solved: bool


def new_search(problem: Problem, settings: Settings, seed: int) -> Search:
    codes = [CODES[name] for name in settings.functions]
    strategy = Strategy(**settings._asdict())._replace(functions=codes)
    return Search(problem, strategy, np.random.default_rng(seed))


def fit(
    problem: Problem, settings: Settings, seed: int, should_stop: Callable[[], bool] = bool
) -> Fit:
    search = new_search(problem, settings, seed)
    while not search.finished:
        if should_stop():
            raise Stopped
        search.advance()
    programs = [active_program(genome) for genome in search.last_generation()]
    return Fit(programs, search.trace(), search.generation, search.solved)


def _use_every_kernel() -> None:
    problem = Problem(np.zeros((1, 2), np.float32), np.arange(2), 1)
    evaluate(fit(problem, Settings(nodes=1, iterations=1), 0).programs[0], problem.inputs)


def load_engine() -> None:
    """Load the machine code, or compile it the first time. Later calls cost nothing."""
    with _loading:
        if not _loaded.is_set():
            disk_cache.load([compute, evolve, fill_cache], _use_every_kernel)
            _loaded.set()
