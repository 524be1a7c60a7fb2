"""One CGP search, which can be advanced in short slices. Slicing changes no result."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from ..compiler.lanes import WIDTH
from ..compiler.rng import new_stream
from ..objectives.objective import MOST_ERROR, Objective
from ..objectives.scoring import new_bench
from .cache import ColumnCache, by_column, empty_caches
from .generation import NO_ROOM, evaluate_afresh
from .genome import Genome, Shape, random_genome
from .history import Rules, is_over, new_history
from .losers import no_losers
from .offspring import new_brood
from .operators.linked import Stock, link_operators
from .operators.mutation import Mutation, strides
from .operators.reorder import new_shuffle
from .operators.selection import PLUS
from .parents import Parents

SLICE = 8_000_000  # node-blocks: about a tenth of a second
UNLIMITED = 2**62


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
    evaluations: int = 0  # a budget too, unless it is 0
    dag: bool = False
    selection: str = PLUS  # with another, `parents` less `offspring` are elites
    tournament_size: int = 1
    crossover: str = "none"
    crossover_rate: float = 1
    crossover_points: int = 1
    mutation_settings: Sequence[float] = ()  # a plug-in's own
    crossover_settings: Sequence[float] = ()

    @property
    def founders(self) -> int:
        """How many random genomes the first parents are the best of."""
        return self.parents + self.offspring * (self.selection == PLUS)

    @property
    def mates(self) -> bool:
        """Whether there is more to breeding than mutating any parent."""
        return self.selection != PLUS or self.crossover != "none"


class Search(ABC):
    """What the ways of breeding share: the start, the cache's upkeep, and the record."""

    rules: Rules
    _values: np.ndarray | None = None

    def __init__(
        self,
        inputs: np.ndarray,
        objective: Objective,
        strategy: Strategy,
        rng: np.random.Generator,
        plant: Callable[[Genome], None] | None = None,
    ) -> None:
        """The inputs are [input, row]. `plant` may rewrite one of the random founders."""
        self.inputs, self.objective, self.strategy = inputs, objective, strategy
        self._bench = new_bench(objective, strategy.functions)
        self._room, self._stream = 96, new_stream(rng)
        nodes, reach = strategy.nodes, strategy.levels_back or strategy.nodes
        shape = Shape(
            len(inputs), nodes, objective.n_outputs, strategy.functions, reach, strategy.dag
        )
        self.founders = [random_genome(shape, rng) for _ in range(strategy.founders)]
        if plant:
            plant(self.founders[0])
        self.brood = new_brood(1 if strategy.mates else strategy.offspring, self.founders[0])
        self.history = new_history(self._rank_founders(), strategy.founders)
        self._begin()

    @abstractmethod
    def _begin(self) -> None:
        """Make the first founders the parents, and set the rules."""

    @abstractmethod
    def _evolve(self, effort: int) -> None: ...

    @abstractmethod
    def genomes(self) -> list[Genome]:
        """A copy of each parent, by slot."""

    @abstractmethod
    def last_generation(self) -> list[Genome]:
        """Once finished: the best survivor, and then the generation's other genomes."""

    @property
    def generation(self) -> int:
        return int(self.history.progress["generation"][0])

    @property
    def evaluations(self) -> int:
        """Of the founders and of whole generations."""
        return int(self.history.progress["evaluations"][0])

    @property
    def solved(self) -> bool:
        return bool(self.history.survivors["error"][0] <= self.rules.solved_error)

    @property
    def finished(self) -> bool:
        return bool(is_over(self.history, self.rules))

    @property
    def node_rows_executed(self) -> int:
        return int(self._bench.work["node_blocks"][0]) * WIDTH

    def advance(self, effort: int = SLICE) -> None:
        """Make some progress, for about `effort` node-blocks."""
        if len(self._improvements) == len(self.history.improvements):
            self.pause_after(2 * len(self._improvements))
        self._evolve(effort)

    def pause_after(self, improvements: int) -> None:
        """`advance` returns as soon as it has this many, counting the start."""
        self.history = self.history._replace(
            improvements=np.resize(self._improvements, improvements)
        )

    def best(self) -> Genome:
        """At the start, at a pause, or once finished."""
        if self.finished:
            return self.last_generation()[0]
        return self.genomes()[self.history.standing["slot"][0]]

    def trace(self) -> tuple[np.ndarray, np.ndarray]:
        """The generation and best training score of the start and of every improvement."""
        return self._improvements["generation"], self.objective.score(self._improvements["error"])

    def trace_evaluations(self) -> np.ndarray:
        return self._improvements["evaluations"]

    @property
    def _improvements(self) -> np.ndarray:
        return self.history.improvements[: self.history.progress["improvements"][0]]

    def _rank_founders(self) -> np.ndarray:
        """Put the first parents in front, best first, and return their errors."""
        self._empty_cache(self.founders[:1])
        errors = np.array([self._error_of(genome) for genome in self.founders])
        chosen, left = [], errors.copy()
        for _ in range(self.strategy.parents):
            chosen.append(int(np.argmax(left <= left.min() + self.objective.tolerance)))
            left[chosen[-1]] = 2 * MOST_ERROR
        best_first = dict.fromkeys([*chosen, *range(len(errors))])
        self.founders = [self.founders[index] for index in best_first]
        return errors[chosen]

    def _error_of(self, genome: Genome) -> int:
        self.parents.genomes.genes[0] = genome.genes
        while (error := self._evaluate(0, caches=False)) == NO_ROOM:
            self._grow_cache([genome])
        return error

    def _evaluate(self, slot: int, *, caches: bool) -> int:
        return evaluate_afresh(self.parents, slot, self.brood, self._stream, MOST_ERROR, caches)

    def _empty_cache(self, genomes: list[Genome]) -> None:
        first, n_blocks = genomes[0], self.objective.n_blocks
        stacked = first._replace(genes=np.array([genome.genes for genome in genomes]))
        caches = empty_caches(first, len(genomes), n_blocks, self._room, self._values)
        self._values = caches.columns.values
        state = self.objective.new_state(len(genomes), len(self.brood.tally))
        # This frees the old cache before the new one's pages are touched.
        self.parents = Parents(stacked, caches, state, self._bench, no_losers(n_blocks))
        by_column(caches.columns, n_blocks)[: first.n_inputs] = self.objective.arrange(self.inputs)

    def _grow_cache(self, genomes: list[Genome]) -> None:
        self._room *= 2
        self._empty_cache(genomes)

    def _new_rules(self, caches: ColumnCache) -> Rules:
        strategy, genomes = self.strategy, self.parents.genomes
        eager = bool(strategy.dag or strategy.mates)
        own = np.array(strategy.mutation_settings, float)
        rate = float(strategy.mutation_rate)
        mutation = Mutation(rate, self._stream, eager, own, strides(rate))
        shuffle = new_shuffle((strategy.reorder or strategy.dag) * genomes.genes.shape[1])
        stock = Stock(genomes, caches, self.brood, mutation, shuffle)
        return Rules(
            generations=strategy.iterations,
            last_start=(strategy.evaluations or UNLIMITED) - strategy.offspring,
            solved_error=self.objective.goal(strategy.solved_error),
            tolerance=self.objective.tolerance,
            neutral=strategy.neutral_drift,
            mutation=mutation,
            shuffle=shuffle,
            operators=link_operators(stock, strategy.mutation, strategy.reorder),
        )
