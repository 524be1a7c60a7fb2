"""Fit any learner. With `scale`, it meets a numeric target with mean 0 and deviation 1."""

from dataclasses import replace

import numpy as np

from ..data.inputs import spread
from ..programs.functions import code_of
from ..programs.program import NODE, UNUSED, Program, constant_nodes
from ..tasks.task import Problem
from . import Candidate, Fit, Watch, learner_for
from .evolved import as_candidate
from .settings import Settings


def _rescaled(program: Program, mean: float, scale: float) -> Program:
    """Each output times `scale`, plus `mean`: still an ordinary program."""
    first, count = program.n_inputs + len(program.nodes), len(program.outputs)
    nodes = np.zeros((2, count), NODE)
    nodes["function"], nodes["arguments"] = [[code_of("mul")], [code_of("add")]], UNUSED
    nodes["arguments"][..., 0] = program.outputs, first + 2 + np.arange(count)
    nodes["arguments"][..., 1] = [[first], [first + 1]]
    added = [constant_nodes(np.array([scale, mean])), nodes.ravel()]
    outputs = first + 2 + count + np.arange(count)
    return Program(program.n_inputs, np.concatenate([program.nodes, *added]), outputs)


def _fit_scaled(problem: Problem, settings: Settings, seed: int, watch: Watch) -> Fit:
    mean, scale = spread(problem.targets)
    factor = scale ** (problem.metric.units or 0)  # from a scaled score to the user's

    def in_units(one: Candidate) -> Candidate:
        if one.program:
            return as_candidate(_rescaled(one.program, mean, scale), settings)._replace(
                size=one.size
            )
        return one._replace(predict=lambda inputs: one.predict(inputs) * scale + mean)

    goal = {key: one / factor for key, one in settings.values().items() if key == "solved_error"}
    found = learner_for(settings).fit(
        problem._replace(targets=(problem.targets - mean) / scale, spread=(mean, scale)),
        replace(settings, **goal),
        seed,
        watch._replace(held_out=lambda program: watch.held_out(_rescaled(program, mean, scale))),
    )
    fronts = found.fronts.copy()
    fronts["train_score"] *= factor
    return found._replace(
        candidates=list(map(in_units, found.candidates)),
        trace=found.trace._replace(scores=found.trace.scores * factor),
        fronts=fronts,
    )


def fit(problem: Problem, settings: Settings, seed: int, watch: Watch) -> Fit:
    if problem.metric.units is None:
        return learner_for(settings).fit(problem, settings, seed, watch)
    found = (_fit_scaled if settings.scale else learner_for(settings).fit)(
        problem, settings, seed, watch
    )
    # The search's own figure is in fixed point, and in float32.
    achieved = problem.score_of(found.candidates[0].predict(problem.inputs))
    return found._replace(train_score=float(achieved))
