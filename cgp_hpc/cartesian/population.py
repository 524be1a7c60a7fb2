"""A search with crossover, or with a generational population.

A cache for each of hundreds of parents would not fit in memory, and a crossed child shares little
with either. So members keep only their genes and error, and each offspring is evaluated afresh.
"""

from typing import Any, NamedTuple

import numpy as np

from ..compiler.jit import copy, kernel, splice
from ..compiler.linking import call, reference
from ..compiler.rng import uniform
from ..objectives.objective import MOST_ERROR
from .cache import ColumnCache, cache_in, empty_caches, outline
from .generation import NO_ROOM, UPKEEP, evaluate_afresh
from .genome import POSITION, Genome, genome_in
from .history import PARENT, History, Rules, admit, close_generation, error_to_beat
from .offspring import Offspring
from .operators.linked import NONE, Stock, link_crossover, link_selection
from .operators.selection import PLUS, Mating
from .parents import Parents
from .search import Search

DOOMED = 2 * MOST_ERROR  # the error of a parent that every offspring beats
COPIED = 4  # copying, crossing and outlining take about a node-block for this many nodes


class Population(NamedTuple):
    pool: Genome  # by slot: the parents' genes, and room for the offspring's
    vacant: np.ndarray  # by offspring: the slot for its genes; once it is ranked, the slot it freed
    born: np.ndarray  # how many of this generation's offspring are ranked
    elites: int  # how many parents compete with them
    outlines: ColumnCache  # what mutation gets in place of a cache
    mating: Mating
    crossover_rate: float
    select: int  # addresses
    cross: int


@splice
def _breed(child: Genome, population: Population, rules: Rules, standing: Any, stock: Any) -> None:
    pool, mating = population.pool, population.mating
    copy(pool.genes[standing[call(population.select, (standing, mating))].slot], child.genes)
    if population.cross != NONE and uniform(mating.stream) <= population.crossover_rate:
        father = genome_in(pool, standing[call(population.select, (standing, mating))].slot)
        call(population.cross, (child, father, mating))
    outline(child, cache_in(population.outlines, 0))
    call(rules.operators.mutate, (stock, 0, 0))


@splice
def _succeed(
    bench: Genome, population: Population, rules: Rules, history: History, stock: Any
) -> None:
    standing = history.standing
    for place in range(len(standing)):
        standing[place] = history.survivors[place]
        standing[place].offspring = PARENT
        if rules.operators.move_nodes != NONE:
            copy(population.pool.genes[standing[place].slot], bench.genes)
            outline(bench, cache_in(population.outlines, 0))
            call(rules.operators.move_nodes, (stock, 0))
            copy(bench.genes, population.pool.genes[standing[place].slot])


@kernel
def evolve_population(
    parents: Parents,
    brood: Offspring,
    population: Population,
    rules: Rules,
    history: History,
    effort: int,
) -> bool:
    """Like `evolve`, but it may return after any offspring. `parents` has one slot, to work in."""
    standing, survivors, last = history.standing, history.survivors, len(history.standing) - 1
    child, work, stream = (
        genome_in(parents.genomes, 0),
        parents.bench.work[0],
        rules.mutation.stream,
    )
    stock = reference(
        Stock(parents.genomes, population.outlines, brood, rules.mutation, rules.shuffle)
    )
    only_slot: Any = np.int64(0)  # for constants, numba would compile the callee again
    caches: Any = np.bool_(False)
    effort += work.node_blocks + work.blocks
    while work.node_blocks + work.blocks < effort:
        index, stream_before = population.born[0], stream[0]
        if index == 0:
            if history.progress[0].improvements == len(history.improvements):
                break
            for place in range(len(standing)):
                survivors[place] = standing[place]
                survivors[place].error = (
                    standing[place].error if place < population.elites else DOOMED
                )
        _breed(child, population, rules, standing, stock)
        for change in range(brood.tally[0, 0].changes):
            population.outlines.scratch.listed[brood.changes[0, change, POSITION]] = False
        limit = error_to_beat(survivors, last, rules)
        error = evaluate_afresh(parents, only_slot, brood, stream, limit, caches)
        if error == NO_ROOM:
            stream[0] = stream_before
            return False
        slot = population.vacant[index]
        copy(child.genes, population.pool.genes[slot])
        if error <= limit:
            population.vacant[index] = survivors[last].slot
            admit(survivors, error, slot, index, rules)
        effort -= UPKEEP + len(child.genes) // COPIED
        population.born[0] = (index + 1) % len(population.vacant)
        if population.born[0] == 0:
            if close_generation(history, rules, len(population.vacant)):
                break
            _succeed(child, population, rules, history, stock)
    return True


class PopulationSearch(Search):
    def _begin(self) -> None:
        strategy, first = self.strategy, self.founders[0]
        size, slots = len(first.genes), strategy.parents + strategy.offspring
        genes = np.zeros((slots, *first.genes.shape), first.genes.dtype)
        np.stack([genome.genes for genome in self.founders], out=genes[: len(self.founders)])
        self.founders = []  # the pool has them
        mating = Mating(
            tournament_size=int(strategy.tournament_size),
            crossover_points=int(strategy.crossover_points),
            stream=self._stream,
            active=np.zeros((2, size), np.bool_),
            positions=np.zeros(size, np.int64),
            settings=np.array(strategy.crossover_settings, float),
        )
        self.population = Population(
            pool=first._replace(genes=genes),
            vacant=np.arange(strategy.parents, slots),
            born=np.zeros(1, np.int64),
            elites=strategy.parents - strategy.offspring * (strategy.selection != PLUS),
            outlines=empty_caches(first, 1, 0, 0),
            mating=mating,
            crossover_rate=float(strategy.crossover_rate),
            select=link_selection(strategy.selection, self.history.standing, mating),
            cross=link_crossover(strategy.crossover, first, mating),
        )
        self.rules = self._new_rules(self.population.outlines)

    @property
    def finished(self) -> bool:
        """An offspring that solves the problem does not cut its generation short."""
        return not self.population.born[0] and super().finished

    def _evolve(self, effort: int) -> None:
        rest = self.brood, self.population, self.rules, self.history, effort
        while not evolve_population(self.parents, *rest):
            self._grow_cache([self._genome(0)])

    def _genome(self, slot: int) -> Genome:
        return self.population.pool._replace(genes=self.population.pool.genes[slot])

    def genomes(self) -> list[Genome]:
        pool = self.population.pool
        return [pool._replace(genes=genes.copy()) for genes in pool.genes]

    def last_generation(self) -> list[Genome]:
        return [self._genome(slot) for slot in self.history.survivors["slot"]]
