"""Cartesian GP as a learner."""

import numpy as np

from ..cartesian.genome import Genome, active_program
from ..cartesian.plus import PlusSearch
from ..cartesian.population import PopulationSearch
from ..cartesian.search import UNLIMITED, Search, Strategy
from ..programs.functions import code_of
from ..programs.program import Program, constant_nodes
from ..programs.trim import trimmed
from ..registry import CROSSOVERS, FUNCTIONS, MUTATIONS, SELECTIONS
from ..tasks.task import Problem
from . import Fit, Trace, Watch
from .evolved import as_candidate, load_evaluator
from .settings import CgpSettings

_compiled: set[tuple[object, ...]] = set()


def search_class(strategy: Strategy) -> type[Search]:
    return PopulationSearch if strategy.mates else PlusSearch


def _strategy(settings: CgpSettings) -> Strategy:
    values = settings.values() | {
        "functions": [code_of(name) for name in settings.functions],
        "iterations": UNLIMITED if settings.evaluations else settings.iterations,
        "parents": settings.n_parents,
        "offspring": settings.n_offspring,
    }
    return Strategy._make(values[name] for name in Strategy._fields)


def new_search(
    problem: Problem, settings: CgpSettings, seed: int, watch: Watch | None = None
) -> Search:
    """To the engine, constants are extra inputs."""
    inputs, objective, strategy = problem.inputs, problem.objective(), _strategy(settings)
    if settings.constants:
        constants = np.array(settings.constants, np.float32)[:, None].repeat(problem.n_rows, axis=1)
        inputs = np.concatenate([inputs, constants])
    start, rng = search_class(strategy), np.random.default_rng

    def compile_parts() -> None:
        tiny = strategy._replace(nodes=1, parents=2, offspring=1)
        start(inputs, problem.objective(), tiny, rng(0)).advance(effort=1)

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


def fit(problem: Problem, settings: CgpSettings, seed: int, watch: Watch) -> Fit:
    search = new_search(problem, settings, seed, watch)
    while not search.finished:
        watch.check()
        search.advance()
    programs = (_program(genome, settings.constants) for genome in search.last_generation())
    candidates = [as_candidate(program, settings) for program in programs]
    trace = Trace(*search.trace(), search.trace_evaluations())
    spent = search.generation, search.evaluations
    return Fit(candidates, trace, trace.scores[-1], *spent, search.solved)


def load() -> None:
    """The search itself depends on the problem and the settings, so `fit` compiles it."""
    load_evaluator()
