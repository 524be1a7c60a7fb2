"""One CGP search, which can be advanced in short slices. Slicing changes no result."""

from collections.abc import Sequence
from itertools import takewhile
from typing import NamedTuple

import numpy as np

from ..compiler.lanes import WIDTH
from ..compiler.rng import new_stream
from ..objectives.objective import MOST_ERROR, Objective
from ..objectives.scoring import new_bench
from .cache import by_column, empty_caches
from .generation import (
    ENTRANT,
    IMPROVEMENT,
    NO_ROOM,
    PARENT,
    PROGRESS,
    History,
    Rules,
    evolve,
    fill_cache,
)
from .genome import Genome, Shape, changed_copy, random_genome
from .offspring import new_brood
from .operators.linked import Stock, link_operators
from .operators.mutation import Mutation
from .operators.reorder import new_shuffle
from .parents import Parents

SLICE = 8_000_000  # node-blocks: about a tenth of a second
MOST_PATIENCE = 25  # so that at most one part in 25 of a long search goes on repacking rows


class Strategy(NamedTuple):
    nodes: int
    iterations: int
    parents: int
    offspring: int
    functions: Sequence[int]
    levels_back: int  # 0 for no limit
    mutation: str
    mutation_rate: float
    neutral_drift: bool
    reorder: bool
    solved_error: float


class Search:
    def __init__(
        self, inputs: np.ndarray, objective: Objective, strategy: Strategy, rng: np.random.Generator
    ) -> None:
        """The inputs are [input, row]."""
        self.inputs, self.objective = inputs, objective
        self._n_blocks = objective.n_blocks
        self._bench = new_bench(objective, strategy.functions)
        self._room, self._patience = 96, 1.0
        self._found_at_repack = self._until_repack = 0

        self._stream = new_stream(rng)
        reach = strategy.levels_back or strategy.nodes
        shape = Shape(len(inputs), strategy.nodes, objective.n_outputs, strategy.functions, reach)
        self.founders = [
            random_genome(shape, rng) for _ in range(strategy.parents + strategy.offspring)
        ]
        self.brood = new_brood(strategy.offspring, self.founders[0])
        self.history = self._choose_first_parents(strategy.parents)

        mutation = Mutation(float(strategy.mutation_rate), self._stream)
        shuffle = new_shuffle(strategy.reorder * len(self.founders[0].genes))
        stock = Stock(self.parents.genomes, self.parents.caches, self.brood, mutation, shuffle)
        self.rules = Rules(
            generations=strategy.iterations,
            solved_error=objective.goal(strategy.solved_error),
            tolerance=objective.tolerance,
            neutral=strategy.neutral_drift,
            mutation=mutation,
            shuffle=shuffle,
            operators=link_operators(stock, strategy.mutation, strategy.reorder),
        )

    def _choose_first_parents(self, count: int) -> History:
        errors = np.concatenate([self.start_from([genome]) for genome in self.founders])
        chosen = []
        for _ in range(count):
            best = int(np.argmax(errors <= errors.min() + self.objective.tolerance))
            chosen.append(best)
            errors[best] = 2 * MOST_ERROR
        best_first = dict.fromkeys([*chosen, *range(len(errors))])
        self.founders = [self.founders[index] for index in best_first]
        errors = self.start_from(self.founders[:count])
        standing = np.array([(error, slot, PARENT) for slot, error in enumerate(errors)], ENTRANT)
        improvements = np.zeros(256, IMPROVEMENT)
        improvements[0] = 0, errors[0]
        progress = np.array([(0, 1)], PROGRESS)
        return History(standing, standing.copy(), np.zeros(count, int), progress, improvements)

    @property
    def generation(self) -> int:
        return int(self.history.progress["generation"][0])

    @property
    def solved(self) -> bool:
        return bool(self.history.survivors["error"][0] <= self.rules.solved_error)

    @property
    def finished(self) -> bool:
        return self.solved or self.generation >= self.rules.generations

    @property
    def node_rows_executed(self) -> int:
        return int(self._bench.work["node_blocks"][0]) * WIDTH

    def advance(self, effort: int = SLICE) -> None:
        """Run at least one generation, and for about `effort` node-blocks."""
        improvements, found = self.history.improvements, self.history.progress["improvements"][0]
        if self._until_repack <= 0:
            self._until_repack = self._repack_every
            if self.objective.adapts and found > self._found_at_repack:
                self._found_at_repack = found
                self.repack()
        if found == len(improvements):
            self.history = self.history._replace(improvements=np.tile(improvements, 2))
        effort = min(effort, self._until_repack)
        self._until_repack -= effort
        while not evolve(self.parents, self.brood, self.rules, self.history, effort):
            self._room *= 2
            self.start_from(self.genomes())

    def trace(self) -> tuple[np.ndarray, np.ndarray]:
        """The generation and best training score of the start and of every improvement."""
        found = self.history.improvements[: self.history.progress["improvements"][0]]
        return found["generation"], self.objective.score(found["error"])

    def genomes(self) -> list[Genome]:
        """A copy of each parent, by slot."""
        genomes = self.parents.genomes
        return [genomes._replace(genes=genes.copy()) for genes in genomes.genes]

    def offspring_of(self, parents: list[Genome]) -> list[Genome]:
        """The latest generation's offspring, given the parents that it had."""
        return [
            changed_copy(parents[tally["parent"]], changes[: tally["changes"]])
            for [tally], changes in zip(self.brood.tally, self.brood.changes, strict=True)
        ]

    def last_generation(self) -> list[Genome]:
        """Once finished: the best survivor, and then the generation's other genomes."""
        if self.generation == 0:
            return self.founders
        parents, best = self.genomes(), self.history.survivors[0]
        genomes = parents + self.offspring_of(parents)
        index = best["slot"] if best["offspring"] == PARENT else len(parents) + best["offspring"]
        return [genomes.pop(index), *genomes]

    def start_from(self, genomes: list[Genome]) -> np.ndarray:
        """Make these the parents, with fresh caches. Return their errors."""
        first, slots = genomes[0], range(len(genomes))
        stacked = first._replace(genes=np.array([genome.genes for genome in genomes]))
        while True:
            caches = empty_caches(first, len(slots), self._n_blocks, self._room)
            state = self.objective.new_state(len(slots), len(self.brood.tally))
            # This frees the old cache before the new one's pages are touched.
            self.parents = Parents(stacked, caches, state, self._bench)
            inputs = by_column(caches.columns, self._n_blocks)[: first.n_inputs]
            inputs[:] = self.objective.arrange(self.inputs)
            stream = self._stream
            filled = (fill_cache(self.parents, slot, self.brood, stream) for slot in slots)
            errors = list(takewhile(lambda error: error != NO_ROOM, filled))
            if len(errors) == len(slots):
                break
            self._room *= 2
        per_block = 200 + 8 * first.n_inputs + int(caches.n_active.sum())
        self._repack_every = int(self._patience * (40_000 + self._n_blocks * per_block))
        self._until_repack = self._repack_every
        return np.array(errors)

    def repack(self) -> None:
        """Put the rows in the order that suits the best parent."""
        best = self.history.standing["slot"][0]
        self.objective.adapt(self.parents.state, best, self._outputs(best))
        self._patience = min(1.5 * self._patience, MOST_PATIENCE)
        self.start_from(self.genomes())

    def _outputs(self, slot: int) -> np.ndarray:
        cache = self.parents.caches
        numbers = cache.column[slot, -self.objective.n_outputs :] // cache.columns.stride
        return by_column(cache.columns, self._n_blocks)[numbers]
