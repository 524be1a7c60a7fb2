"""Cartesian GP as a learner."""

from dataclasses import asdict

import numpy as np

from ..cartesian.generation import evolve, fill_cache
from ..cartesian.genome import NODE_FUNCTIONS, Genome, active_program
from ..cartesian.search import Search, Strategy
from ..compiler import disk_cache
from ..programs.program import Program, constant_nodes
from ..programs.trim import trimmed
from ..tasks.problem import Problem
from . import Fit, Watch
from .evolved import as_candidate, load_evaluator
from .settings import CgpSettings


def new_search(problem: Problem, settings: CgpSettings, seed: int) -> Search:
    """To the engine, constants are extra inputs."""
    if settings.constants:
        constants = np.array(settings.constants, np.float32)[:, None].repeat(problem.n_rows, axis=1)
        problem = problem._replace(inputs=np.concatenate([problem.inputs, constants]))
    values = asdict(settings) | {"iterations": settings.generations}
    values["functions"] = [NODE_FUNCTIONS[name] for name in settings.functions]
    strategy = Strategy._make(values[name] for name in Strategy._fields)
    return Search(problem, strategy, np.random.default_rng(seed))


def _program(genome: Genome, constants: tuple[float, ...]) -> Program:
    n_inputs, nodes, outputs = program = active_program(genome)
    if not constants:
        return program
    nodes = np.concatenate([constant_nodes(np.array(constants)), nodes])
    return trimmed(Program(n_inputs - len(constants), nodes, outputs))


def fit(problem: Problem, settings: CgpSettings, seed: int, watch: Watch) -> Fit:
    search = new_search(problem, settings, seed)
    while not search.finished:
        watch.check()
        search.advance()
    programs = (_program(genome, settings.constants) for genome in search.last_generation())
    candidates = [as_candidate(program, settings) for program in programs]
    trace = search.trace()
    return Fit(candidates, trace, trace[1][-1], search.generation, search.solved)


def _warm_up() -> None:
    problem = Problem(np.zeros((1, 2), np.float32), np.arange(2), 1)
    new_search(problem, CgpSettings(nodes=1, iterations=1), 0).advance()


def load() -> None:
    load_evaluator()
    disk_cache.load((evolve, fill_cache), _warm_up)
