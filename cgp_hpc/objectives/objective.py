"""What a search asks of an objective.

Errors are whole numbers from 0 to MOST_ERROR, in the objective's own units. So the order of the
rows changes nothing, and an offspring can be dropped as soon as part of its error is too much.

An objective is a subclass of `Objective`, and a named tuple that holds its state. The functions
below run compiled, and the tuple's class replaces those that it defines as methods.
"""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any

import numpy as np

from ..compiler.jit import method
from ..compiler.lanes import WIDTH
from ..programs.steps import interpreter, run_steps
from .trial import Trial

MOST_ERROR = 2**61
State = Any


def in_blocks(values: np.ndarray, filler: float, width: int = WIDTH) -> np.ndarray:
    """Lengthen the last axis to whole blocks."""
    *others, length = values.shape
    padded = np.full((*others, length + -length % width), filler, values.dtype)
    padded[..., :length] = values
    return padded


class Objective(ABC):
    """The targets of one search."""

    n_outputs: int
    n_lanes: int  # in a column; a whole number of blocks
    tolerance = 0  # errors this close are equal: rounding must not break exact ties
    adapts = False  # whether it has `review`, and an `adapt` that is worth a fresh cache

    @property
    def n_blocks(self) -> int:
        return self.n_lanes // WIDTH

    def arrange(self, inputs: np.ndarray) -> np.ndarray:
        """From [input, row] to [input, lane]."""
        return in_blocks(inputs, 0)

    @abstractmethod
    def new_state(self, parents: int, offspring: int) -> State:
        """For this many of each, none of which has been tried."""

    @abstractmethod
    def goal(self, solved_error: float) -> int:
        """The largest error that counts as solved."""

    @abstractmethod
    def score(self, errors: np.ndarray) -> np.ndarray:
        """These errors on the scale of a metric, where higher is better."""

    def adapt(self, state: State, slot: int, outputs: np.ndarray) -> None:
        """Arrange the rows from now on to suit this parent, which has outputs [output, lane]."""
        raise NotImplementedError

    def routes(self) -> np.ndarray:
        """uint32 [route, place]: orders in which to try the blocks. `review` may rewrite them."""
        return np.arange(self.n_blocks, dtype=np.uint32)[None]

    def review(self) -> None:
        """If it adapts: now and then, draw on what `note_loser` has gathered."""
        raise NotImplementedError

    def interpreter(self, functions: Sequence[int]) -> int:
        """The address that `compute` gets, for steps of these functions."""
        return interpreter(max(functions)).address


@method
def focus(state: State, slot: int, index: int) -> State:
    """What the next ones see: the state of the parent in a slot, and of the index'th offspring."""
    return state


@method
def known_error(state: State, trial: Trial) -> int:
    """Start a trial. Return the part of the error that is known before anything is computed."""
    return 0


@method
def choose_route(state: State, trial: Trial) -> int:
    """Which of `Objective.routes` is likeliest to show soon that the offspring loses."""
    return 0


@method
def compute(state: State, trial: Trial, tile: np.ndarray, interpreter: int) -> None:
    """Run the trial's steps on these blocks."""
    run_steps(interpreter, trial.values, trial.steps, tile)


@method
def add_tile(state: State, trial: Trial, tile: np.ndarray, error: int) -> int:
    """The least that the error can be, given these blocks too; after the last, the error itself."""
    raise NotImplementedError


@method
def note_loser(state: State, trial: Trial, blocks: np.ndarray, added: int) -> None:
    """The offspring has lost on these blocks, which added this much to its known error."""


@method
def keep(state: State, trial: Trial) -> None:
    """The offspring, all of whose blocks were added, takes its parent's place."""


@method
def copy_parent(state: State, original: int, twin: int) -> None:
    """From one slot to another."""
