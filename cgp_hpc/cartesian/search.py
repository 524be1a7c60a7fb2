"""One CGP search, which can be advanced in short slices. Slicing changes no result."""

from collections.abc import Sequence
from fractions import Fraction
from typing import NamedTuple

import numpy as np

from ..primitives.lanes import WIDTH
from ..primitives.rng import new_stream
from .cache import empty_cache, input_columns, most_columns, output_columns
from .generation import IMPROVEMENT, NO_ROOM, NOBODY, PROGRESS, Goal, Parent, evolve, fill_cache
from .genome import N_GENES, Genome, changed_copy, random_genome
from .mutation import new_mutation
from .offspring import new_brood
from .rows import WHOLE, Problem, RowOrder
from .scoring import new_bench
from .verdicts import empty_verdicts

SLICE = 8_000_000  # node-blocks: about a tenth of a second
MOST_PATIENCE = 25  # so that at most one part in 25 of a long search goes on reordering rows


class Strategy(NamedTuple):
    nodes: int
    iterations: int
    offspring: int
    functions: Sequence[int]
    mutation: str
    mutation_rate: float
    solved_error: float


class Search:
    def __init__(self, problem: Problem, strategy: Strategy, rng: np.random.Generator) -> None:
        self.problem = problem
        self._order = RowOrder(problem)
        self._n_blocks = len(self._order.rows.target)
        self._bench = new_bench()
        self._room = min(96, 3 * strategy.nodes)
        self._patience = 1.0

        n_inputs, n_rows = problem.inputs.shape
        solved = int(Fraction(str(strategy.solved_error)) * WHOLE) - self._order.unavoidable_error
        self.goal = Goal(strategy.iterations, solved, tolerance=n_rows)
        n_genes = strategy.nodes * N_GENES + problem.n_outputs
        stream = new_stream(rng)
        self.mutation = new_mutation(strategy.mutation, strategy.mutation_rate, n_genes, stream)
        self.founders = [
            random_genome(n_inputs, strategy.nodes, problem.n_outputs, strategy.functions, rng)
            for _ in range(1 + strategy.offspring)
        ]
        self.brood = new_brood(strategy.offspring, self.founders[0], self._n_blocks)

        errors = np.array([self.start_from(genome) for genome in self.founders])
        best = int(np.argmax(errors <= errors.min() + self.goal.tolerance))
        self.start_from(self.founders[best])
        self.progress = np.array([(0, errors[best], NOBODY, 1)], PROGRESS)
        self.improvements = np.zeros(256, IMPROVEMENT)
        self.improvements[0] = 0, errors[best]

    @property
    def generation(self) -> int:
        return int(self.progress["generation"][0])

    @property
    def winner(self) -> int:
        return int(self.progress["winner"][0])

    @property
    def solved(self) -> bool:
        return bool(self.progress["error"][0] <= self.goal.error)

    @property
    def finished(self) -> bool:
        return self.solved or self.generation >= self.goal.generations

    @property
    def node_rows_executed(self) -> int:
        return int(self._bench.work["node_blocks"][0]) * WIDTH

    def advance(self, effort: int = SLICE) -> None:
        """Run at least one generation, and for about `effort` node-blocks."""
        if self._until_reorder <= 0:
            self.reorder()
        if self.progress["improvements"][0] == len(self.improvements):
            self.improvements = np.concatenate([self.improvements, self.improvements])
        effort = min(effort, self._until_reorder)
        self._until_reorder -= effort
        state = self.brood, self.mutation, self.goal, self.progress, self.improvements
        evolve(self.parent, *state, effort)
        while self.winner == NO_ROOM:
            self._grow(self.parent.genome)
            self.start_from(self.parent.genome)
            evolve(self.parent, *state, effort)

    def trace(self) -> tuple[np.ndarray, np.ndarray]:
        """The generation and training score of the start and of every improvement."""
        found = self.improvements[: self.progress["improvements"][0]]
        return found["generation"], 1 - (found["error"] + self._order.unavoidable_error) / WHOLE

    def mutations(self) -> list[np.ndarray]:
        """The changes that made each offspring of the latest generation."""
        counts = self.brood.tally["changes"][:, 0]
        return [changes[:count] for changes, count in zip(self.brood.changes, counts, strict=True)]

    def last_generation(self) -> list[Genome]:
        """Once finished: the final parent, and then the generation's other genomes."""
        parent = self.parent.genome
        if self.generation == 0:
            return [parent, *(genome for genome in self.founders if genome is not parent)]
        genomes = [parent] + [changed_copy(parent, changes) for changes in self.mutations()]
        return [genomes.pop(1 + self.winner), *genomes]

    def start_from(self, genome: Genome) -> int:
        """Make the genome the parent, with a fresh cache in the current row order."""
        error = NO_ROOM
        while error == NO_ROOM:
            cache = empty_cache(genome, self._n_blocks, self._room)
            verdicts = empty_verdicts(self.problem.n_outputs, self._n_blocks)
            # This frees the old cache before the new one's pages are touched.
            self.parent = Parent(genome, cache, verdicts, self._order.rows, self._bench)
            columns = input_columns(cache, genome.n_inputs, self._n_blocks)
            columns[:] = self.problem.inputs.take(self._order.lanes, axis=1)
            error = fill_cache(self.parent, self.brood, self.mutation.stream)
            if error == NO_ROOM:
                self._grow(genome)
        per_block = 200 + 8 * genome.n_inputs + int(cache.tally["active"][0])
        self._until_reorder = int(self._patience * (40_000 + self._n_blocks * per_block))
        return error

    def reorder(self) -> None:
        outputs = output_columns(self.parent.cache, self.problem.n_outputs, self._n_blocks)
        self._order.adapt(outputs, self.parent.verdicts.wrong)
        self._patience = min(1.5 * self._patience, MOST_PATIENCE)
        self.start_from(self.parent.genome)

    def _grow(self, genome: Genome) -> None:
        self._room = min(2 * self._room, most_columns(genome))
