"""The seam between studies and engines: settings, training rows and a seed give a fitted model.

A learner is a class in `settings`, and a module with two functions:

    load()                               gets ready, so that no run is charged for compilation
    fit(problem, settings, seed, watch)  returns a Fit
"""

import threading
from collections.abc import Callable
from concurrent.futures import Future, wait
from importlib import import_module
from types import ModuleType
from typing import NamedTuple, TypeVar

import numpy as np

from ..errors import Stopped
from ..programs.program import Program
from .settings import Settings

Result = TypeVar("Result")
Predictor = Callable[[np.ndarray], np.ndarray]  # from inputs [input, row] to each row's prediction


class Candidate(NamedTuple):
    predict: Predictor
    used: np.ndarray  # by input: whether it can affect a prediction
    program: Program | None = None
    size: int = 0


# A member of one generation's Pareto front. `position` is its root among the nodes of the answer's
# program, which also holds the front over all generations; it is -1 for the other members.
FRONT = np.dtype(
    [
        ("generation", "<i4"),
        ("size", "<i8"),
        ("train_score", "<f8"),
        ("test_score", "<f8"),
        ("position", "<i4"),
    ]
)


class Trace(NamedTuple):
    """The start of a search, and each improvement."""

    iterations: np.ndarray
    scores: np.ndarray  # on the training rows
    evaluations: np.ndarray  # made by the end of that iteration


class Fit(NamedTuple):
    candidates: list[Candidate]  # the learner's answer, then the rest of its last generation
    trace: Trace
    train_score: float  # the answer's
    iterations: int
    evaluations: int
    solved: bool
    fronts: np.ndarray = np.empty(0, FRONT)


class Watch(NamedTuple):
    """The caller's hand on a long fit."""

    should_stop: Callable[[], bool] = bool
    # Scores each of a program's outputs on held-out rows, for the record only.
    held_out: Callable[[Program], np.ndarray] = lambda program: np.full(
        len(program.outputs), np.nan
    )
    wants_all: bool = True  # whether any candidate but the answer will be looked at

    def check(self) -> None:
        if self.should_stop():
            raise Stopped

    def wait_for(self, work: Callable[[], Result]) -> Result:
        """Do work that cannot be sliced, in a thread that a stop can leave behind."""
        done: Future[Result] = Future()

        def run() -> None:
            try:
                done.set_result(work())
            except BaseException as error:
                done.set_exception(error)

        threading.Thread(target=run, daemon=True).start()
        while wait([done], timeout=0.1).not_done:
            self.check()
        return done.result()


def learner_for(settings: Settings) -> ModuleType:
    return import_module(settings.module, __name__)
