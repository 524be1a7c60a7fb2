"""Cartesian GP as a learner."""

import math
from collections.abc import Callable

import numpy as np

from ..cartesian.genome import Genome, active_program
from ..cartesian.plus import PlusSearch
from ..cartesian.population import PopulationSearch
from ..cartesian.search import UNLIMITED, Search, Strategy
from ..objectives.objective import Objective
from ..programs.functions import code_of
from ..programs.program import Program, constant_nodes
from ..programs.trim import trimmed
from ..registry import CROSSOVERS, FUNCTIONS, LOSSES, MUTATIONS, SELECTIONS
from ..tasks.task import Problem
from . import Candidate, Fit, Trace, Watch
from .evolved import as_candidate, load_evaluator
from .settings import CgpSettings

TRACE_SPACING = 1.2
_compiled: set[tuple[object, ...]] = set()


def search_class(strategy: Strategy) -> type[Search]:
    return PopulationSearch if strategy.mates else PlusSearch


def _strategy(settings: CgpSettings) -> Strategy:
    values = settings.values() | {
        "functions": [code_of(name) for name in settings.functions],
        "iterations": UNLIMITED if settings.evaluations else settings.iterations,
        "parents": settings.n_parents,
        "offspring": settings.n_offspring,
        "mutation_settings": settings.arguments(MUTATIONS, settings.mutation),
        "crossover_settings": settings.arguments(CROSSOVERS, settings.crossover),
    }
    return Strategy._make(values[name] for name in Strategy._fields)


def _objective(problem: Problem, settings: CgpSettings) -> Objective:
    if loss := LOSSES[settings.loss]:
        return loss(problem, settings.arguments(LOSSES, settings.loss))
    return problem.objective()


def new_search(
    problem: Problem, settings: CgpSettings, seed: int, watch: Watch | None = None
) -> Search:
    """To the engine, constants are extra inputs."""
    inputs, objective, strategy = problem.inputs, _objective(problem, settings), _strategy(settings)
    if settings.constants:
        constants = np.array(settings.constants, np.float32)[:, None].repeat(problem.n_rows, axis=1)
        inputs = np.concatenate([inputs, constants])
    start, rng = search_class(strategy), np.random.default_rng

    def compile_parts() -> None:
        tiny = strategy._replace(nodes=1, parents=2, offspring=1)
        start(inputs, _objective(problem, settings), tiny, rng(0)).advance(effort=1)

    mating = SELECTIONS[settings.selection], CROSSOVERS[settings.crossover]
    mutating = MUTATIONS[settings.mutation], settings.reorder, settings.dag
    parts = type(objective), *mating, *mutating, *FUNCTIONS.values()
    if parts not in _compiled:
        # In another thread, which a stop can leave behind and the run is not charged for.
        (watch or Watch()).wait_for(compile_parts)
        _compiled.add(parts)
    return start(inputs, objective, strategy, rng(seed))


def _program(genome: Genome, constants: tuple[float, ...]) -> Program:
    n_inputs, nodes, outputs = program = active_program(genome)
    if not constants:
        return program
    nodes = np.concatenate([constant_nodes(np.array(constants)), nodes])
    return trimmed(Program(n_inputs - len(constants), nodes, outputs))


def _scored_trace(search: Search, score: Callable[[Genome], float], watch: Watch) -> Trace:
    """Finish a search that trains on something else than the score, so that curves compare.

    Only some of its improvements are scored, since a smooth loss makes thousands.
    """
    scores: dict[int, float] = {}  # by improvement
    due = 1
    while not search.finished:
        watch.check()
        if len(search.trace_evaluations()) == due:
            scores[due - 1] = score(search.best())
            search.pause_after(due := math.ceil(TRACE_SPACING * due))
        search.advance()
    scores[len(search.trace_evaluations()) - 1] = score(search.best())
    kept = list(scores)
    values = np.array(list(scores.values()))
    return Trace(search.trace()[0][kept], values, search.trace_evaluations()[kept])


def fit(problem: Problem, settings: CgpSettings, seed: int, watch: Watch) -> Fit:
    search = new_search(problem, settings, seed, watch)

    def candidate(genome: Genome) -> Candidate:
        return as_candidate(_program(genome, settings.constants), settings)

    def score(genome: Genome) -> float:
        return float(problem.score_of(candidate(genome).predict(problem.inputs)))

    if LOSSES[settings.loss] or problem.metric.stands_in:
        trace = _scored_trace(search, score, watch)
    else:
        while not search.finished:
            watch.check()
            search.advance()
        trace = Trace(*search.trace(), search.trace_evaluations())
    candidates = list(map(candidate, search.last_generation()[: None if watch.wants_all else 1]))
    spent = search.generation, search.evaluations
    return Fit(candidates, trace, trace.scores[-1], *spent, search.solved)


def load() -> None:
    """The search itself depends on the problem and the settings, so `fit` compiles it."""
    load_evaluator()
