"""One generational search, with no elitism and no size limit."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from .evaluation import Evaluator
from .selection import front, pareto_winners, scalar_winners
from .variation import Breeder

MEMBER = np.dtype(
    [("root", np.int64), ("size", np.int64), ("score", float), ("generation", np.int64)]
)


class Judge(NamedTuple):
    evaluator: Evaluator
    score: Callable[[np.ndarray], np.ndarray]  # from outputs [tree, row]
    between_slices: Callable[[], None]


def best_of(members: np.ndarray) -> np.ndarray:
    return members[front(members["score"], members["size"])]


class Search:
    """`archive` is the front over all generations. It is a record, and never breeds."""

    def __init__(self, breeder: Breeder, judge: Judge, roots: list[int], pareto: bool) -> None:
        self._breeder, self._judge, self._pareto = breeder, judge, pareto
        self.generation = 0
        self.archive = np.empty(0, MEMBER)
        self._install(roots)

    def _install(self, roots: list[int]) -> None:
        forest, (evaluator, score, between_slices) = self._breeder.forest, self._judge
        distinct, owner = np.unique(roots, return_inverse=True)
        scores: list[float] = []
        while len(scores) < len(distinct):
            between_slices()
            scores += score(evaluator.outputs(distinct[len(scores) :])).tolist()
        members = np.empty(len(roots), MEMBER)
        members["root"], members["size"] = roots, forest.sizes[roots]
        members["score"], members["generation"] = np.array(scores)[owner], self.generation
        archive = best_of(np.concatenate([self.archive, members]))
        moved, freed = forest.collect(np.concatenate([members["root"], archive["root"]]))
        members["root"], archive["root"] = np.split(moved, [len(members)])
        evaluator.take_back(freed)
        self.members, self.archive = members, archive

    def advance(self, rng: np.random.Generator) -> None:
        scores, count = self.members["score"], 2 * len(self.members)
        if self._pareto:
            winners = pareto_winners(scores, self.members["size"], count, rng)
        else:
            winners = scalar_winners(scores, count, rng)
        couples = self.members["root"][winners].reshape(-1, 2).tolist()
        self.generation += 1
        self._install([self._breeder.child(mother, father) for mother, father in couples])
