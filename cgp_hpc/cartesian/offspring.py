"""Room for one generation's offspring. Each is described by how it differs from the parent."""

from typing import NamedTuple

import numpy as np

from ..compiler.jit import inline, unsigned
from ..programs.steps import STEP
from .genome import POSITION, Genome, remember

TALLY = np.dtype(
    [
        ("parent", np.uint32),  # its slot
        ("changes", np.uint32),  # the lengths of those lists
        ("steps", np.uint32),
        ("altered", np.uint32),  # how many active positions compute something else
        ("woken", np.uint32),  # and how many of the steps are for inactive ones
        ("gaps", np.uint32),  # of hits that Single mutation has yet to draw
        ("undoings", np.uint32),  # further changes, to be made if it is worse than its parent
        ("evaluations", np.uint32),  # what it counts for
    ],
    align=True,
)
REPLACED = np.dtype([("position", np.int64), ("column", np.int64)])


class Offspring(NamedTuple):
    """One offspring or, with a leading axis on every field, the whole brood.

    A position is changed, undone and computed at most once, so no list outgrows the genome.
    The undoings follow the changes, and the last third of `changes` is room to draft them.
    """

    tally: np.ndarray  # TALLY
    changes: np.ndarray  # the mutation
    steps: np.ndarray  # the nodes to compute, in running order
    replaced: np.ndarray  # for each step, its node and the parent's column for that node
    outputs: np.ndarray  # the column of each output


def new_brood(size: int, genome: Genome) -> Offspring:
    positions = len(genome.genes)
    return Offspring(
        np.zeros((size, 1), TALLY),
        np.empty((size, 3 * positions, POSITION + 1), np.uint32),
        np.empty((size, positions), STEP),
        np.empty((size, positions), REPLACED),
        np.zeros((size, positions - genome.first_output), np.int64),
    )


@inline
def member(brood: Offspring, index: int) -> Offspring:
    at = unsigned(index)
    return Offspring(
        brood.tally[at], brood.changes[at], brood.steps[at], brood.replaced[at], brood.outputs[at]
    )


@inline
def begin(child: Offspring) -> None:
    tally = child.tally[0]
    tally.changes, tally.gaps, tally.undoings, tally.evaluations = 0, 0, 0, 1


@inline
def note_change(genome: Genome, position: int, child: Offspring) -> None:
    """Call before the position's first change, so that `exchange` can undo it."""
    remember(genome, position, child.changes[child.tally[0].changes])
    child.tally[0].changes += 1
