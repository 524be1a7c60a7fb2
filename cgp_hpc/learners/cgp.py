"""Cartesian GP as a learner."""

from dataclasses import asdict, replace

import numpy as np

from ..cartesian.genome import Genome, active_program
from ..cartesian.search import Search, Strategy
from ..objectives.objective import Objective
from ..programs.functions import code_of
from ..programs.program import Program, constant_nodes
from ..programs.trim import trimmed
from ..registry import FUNCTIONS, MUTATIONS
from ..tasks.task import Problem
from . import Fit, Trace, Watch
from .evolved import as_candidate, load_evaluator
from .settings import CgpSettings

_compiled: set[tuple[object, ...]] = set()


def _new_search(problem: Problem, objective: Objective, settings: CgpSettings, seed: int) -> Search:
    """To the engine, constants are extra inputs."""
    if settings.constants:
        constants = np.array(settings.constants, np.float32)[:, None].repeat(problem.n_rows, axis=1)
        problem = problem._replace(inputs=np.concatenate([problem.inputs, constants]))
    values = asdict(settings) | {"iterations": settings.generations}
    values["functions"] = [code_of(name) for name in settings.functions]
    strategy = Strategy._make(values[name] for name in Strategy._fields)
    return Search(problem.inputs, objective, strategy, np.random.default_rng(seed))


def new_search(
    problem: Problem, settings: CgpSettings, seed: int, watch: Watch | None = None
) -> Search:
    """Compile in another thread, which a stop can leave behind and the run is not charged for."""
    objective = problem.objective()
    parts = type(objective), MUTATIONS[settings.mutation], settings.reorder, *FUNCTIONS.values()
    if parts not in _compiled:
        tiny = replace(settings, nodes=1)
        (watch or Watch()).wait_for(
            lambda: _new_search(problem, problem.objective(), tiny, 0).advance(effort=1)
        )
        _compiled.add(parts)
    return _new_search(problem, objective, settings, seed)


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
    generations, scores = search.trace()
    trace = Trace(generations, scores, settings.parents + settings.offspring * (generations + 1))
    evaluations = settings.parents + settings.offspring * (search.generation + 1)
    return Fit(candidates, trace, scores[-1], search.generation, evaluations, search.solved)


def load() -> None:
    """The search itself depends on the problem and the settings, so `fit` compiles it."""
    load_evaluator()
