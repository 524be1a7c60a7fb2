"""The plug-ins that run inside the search: operators, node functions and losses."""

import itertools
from collections.abc import Sequence
from functools import cache
from typing import Any

import numpy as np

from ..cartesian.operators.handles import as_crossover, as_mutation
from ..compiler.outside import lane_by_lane, outside, unpacker
from ..learners.settings import CgpSettings
from ..objectives.losses import Loss, link_loss
from ..programs.functions import Function, Gate, Scalar, latex_call
from ..programs.program import MOST_ARGUMENTS
from ..registry import CROSSOVERS, FUNCTIONS, LOSSES, MUTATIONS, Registry
from ..tasks.task import Problem
from .plugin import PlugIn

_TYPES = {bool: np.bool_, int: np.int64, float: np.float64}


def _compiled(plugin: PlugIn, error_model: str) -> Any:
    return outside(plugin.code, error_model, plugin.modules.__contains__, plugin.build)


def _add(registry: Registry[Any], plugin: PlugIn, thing: Any, own: dict[str, Any]) -> None:
    registry.plug_in(plugin.name, thing, plugin.source, own)
    registry.builds[plugin.name] = plugin.build


def _settings(
    plugin: PlugIn, registry: Registry[Any], *leading: str, borrowed: str = ""
) -> tuple[dict[str, Any], Any]:
    """Its settings with their defaults, and what hands them to it."""
    own = plugin.settings(CgpSettings, *leading, borrowed=borrowed)
    for key in own:
        default = own[key] = getattr(CgpSettings, key) if key == borrowed else own[key]
        if type(default) not in _TYPES:
            raise plugin.error(f"the default of '{key}' should be a number, True or False")
        for other, usual, need in CgpSettings.offered():
            is_same = need == f"{registry.what}: {plugin.name}"
            if other == key and type(usual) is not type(default) and not is_same:
                raise plugin.error(
                    f"'{key}' is {usual!r} under {need}; use that type, or rename it"
                )
    return own, unpacker([_TYPES[type(default)] for default in own.values()])


def mutation(plugin: PlugIn) -> None:
    own, unpack = _settings(plugin, MUTATIONS, "genome", "rng", borrowed="mutation_rate")
    operator = as_mutation(_compiled(plugin, "python"), unpack)
    _add(MUTATIONS, plugin, operator, own)


def crossover(plugin: PlugIn) -> None:
    leading = "child", "father", "rng"
    own, unpack = _settings(plugin, CROSSOVERS, *leading, borrowed="crossover_points")
    operator = as_crossover(_compiled(plugin, "python"), unpack)
    _add(CROSSOVERS, plugin, operator, own)


def _gate(plugin: PlugIn, arity: int) -> Gate | None:
    """A function that takes bits to a bit can be part of a circuit."""
    rows = list(itertools.product((0.0, 1.0), repeat=arity))
    try:
        with np.errstate(all="ignore"):
            truth = "".join({0: "0", 1: "1"}[plugin.code(*row)] for row in rows)
    except Exception:
        return None
    terms = (
        " & ".join("~" * (not bit) + f"{{{index}}}" for index, bit in enumerate(row))
        for row, value in zip(rows, truth, strict=True)
        if value == "1"
    )
    return Gate(truth, " | ".join(f"({term})" for term in terms) or "1'b0") if arity <= 2 else None


def function(plugin: PlugIn) -> None:
    name, arity = plugin.name, len(plugin.parameters)
    if not 1 <= arity <= MOST_ARGUMENTS or plugin.code.__defaults__:
        raise plugin.error(f"it should take from 1 to {MOST_ARGUMENTS} numbers, with no defaults")
    if not (name.isascii() and name.isidentifier()) or name == "constant":
        raise plugin.error(
            "its name should be one that Python allows, in ASCII, and not 'constant'"
        )
    compiled, symbol = _compiled(plugin, "numpy"), f"plug_in_{name}"
    arguments = ", ".join(f"{{{index}}}" for index in range(arity))
    forms = f"{symbol}({arguments})", f"sp.Function('{name}')({arguments})", latex_call(name, arity)
    scalar = Scalar(symbol, compiled, plugin.statements * plugin.runs_alone)
    thing = Function(
        name, arity, lane_by_lane(compiled, arity), *forms, _gate(plugin, arity), scalar
    )
    _add(FUNCTIONS, plugin, thing, {})


def _aims(problem: Problem) -> tuple[np.ndarray, np.ndarray]:
    """Each output's targets, and each row's weight. A class is 1 for its output, and else -1."""
    targets, weights = problem.targets, np.ones(problem.n_rows)
    if problem.metric.units is not None:
        return targets[None], weights
    classes = np.arange(problem.n_outputs) if problem.n_outputs > 1 else np.ones(1)
    shares = 1 / np.bincount(targets)[targets] if problem.balanced else weights
    return np.where(targets == classes[:, None], 1.0, -1.0), shares


def loss(plugin: PlugIn) -> None:
    own, unpack = _settings(plugin, LOSSES, "target", "output")
    complaint = str(plugin.error("it must never be negative"))
    linked = cache(lambda: link_loss(_compiled(plugin, "numpy"), unpack, plugin.build, complaint))

    def objective(problem: Problem, settings: Sequence[float]) -> Loss:
        return Loss(linked(), settings, *_aims(problem))

    _add(LOSSES, plugin, objective, own)
