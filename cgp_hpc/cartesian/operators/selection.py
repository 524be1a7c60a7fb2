"""How parents are picked. An operator gets them best first, and returns a place among them."""

from typing import NamedTuple

import numpy as np

from ...compiler.rng import below
from ...registry import SELECTIONS

PLUS = "plus"  # under any other selection, only the elites outlive their generation


class Mating(NamedTuple):
    tournament_size: int
    crossover_points: int
    stream: np.ndarray
    active: np.ndarray  # scratch: [parent, position]
    positions: np.ndarray  # scratch: a list of them
    settings: np.ndarray  # a plug-in crossover's own


@SELECTIONS.register(PLUS)
def plus(standing: np.ndarray, mating: Mating) -> int:
    return below(mating.stream, len(standing))


@SELECTIONS.register("tournament")
def tournament(standing: np.ndarray, mating: Mating) -> int:
    """The best of a few, drawn with replacement."""
    best = len(standing)
    for _ in range(mating.tournament_size):
        best = min(best, below(mating.stream, len(standing)))
    return best
