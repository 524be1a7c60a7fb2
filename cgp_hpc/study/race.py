"""Tuning by successive halving: the rounds of a race, and who goes on from each.

Who goes on depends only on the runs' results, so it is never stored, and is the same on any number
of ranks, after a kill and after a merge. A change here would misread stored races.
"""

import math
from functools import cache
from typing import NamedTuple

import numpy as np

GRID, RACE = "grid", "race"
USUAL_DRAWS = 100  # candidates, where there are too many to race them all
HALVINGS = 3  # each round has half the instances of the next
FEWEST_INSTANCES = 2  # one run is too much a matter of luck to drop a candidate for
KEPT_ONE_IN = 3
WORST = -1e300  # for a score that is not finite, so that such scores are counted


class Round(NamedTuple):
    candidates: int
    instances: int  # that each has run when it ends, counting those of earlier rounds


@cache
def rounds_of(strategy: str, candidates: int, instances: int) -> tuple[Round, ...]:
    """A grid is a race of one round."""
    halvings = range(HALVINGS * (strategy == RACE), -1, -1)
    ends = sorted({min(instances, max(FEWEST_INSTANCES, instances >> one)) for one in halvings})
    by_size = {}
    for place, end in enumerate(ends):
        # Dropping one of a few saves little, so the last round keeps 2, the one before 4...
        kept = max(math.ceil(candidates / KEPT_ONE_IN**place), 2 ** (len(ends) - place))
        by_size[min(candidates, kept)] = end
    return tuple(map(Round._make, by_size.items()))


def count_tuning_runs(strategy: str, candidates: int, instances: int) -> int:
    rounds = rounds_of(strategy, candidates, instances) if candidates > 1 else ()
    starts = 0, *(one.instances for one in rounds)
    return sum(size * (end - start) for (size, end), start in zip(rounds, starts, strict=False))


def leaders(merits: np.ndarray, count: int) -> list[int]:
    """From [candidate, instance], those with the best means, in order. A tie goes to the first."""
    totals = list(map(math.fsum, np.clip(merits, WORST, -WORST).tolist()))
    return sorted(sorted(range(len(totals)), key=lambda one: -totals[one])[:count])


def describe_rounds(rounds: tuple[Round, ...]) -> str:
    (size, runs), *later = rounds
    rest = ", ".join(f"{one.candidates:,} on {one.instances:,}" for one in later)
    return f"{size:,} candidates are compared on {runs:,} runs each, then the best {rest}"
