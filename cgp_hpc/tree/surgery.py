"""Compiled walks over a tree. None recurses. A site is a node's number in prefix order."""

from typing import NamedTuple

import numpy as np

from ..compiler.jit import inline, kernel
from ..compiler.rng import below
from ..programs.program import CONSTANT, MOST_ARGUMENTS, UNUSED
from .forest import ATTRIBUTE

RATE, OUT_OF = 100, 1024  # the chance that point mutation changes a node
NEARBY = 3  # a constant moves by at most this many places in the pool
VISIT = np.dtype([("node", np.int32), ("done", np.int32), ("arguments", np.int32, MOST_ARGUMENTS)])


class Alphabet(NamedTuple):
    functions: np.ndarray  # codes
    constants: np.ndarray  # float32, ascending


@inline
def _step_down(nodes: np.ndarray, sizes: np.ndarray, node: int, site: int) -> tuple[int, int]:
    """The argument that holds the site, and the site's number within it."""
    argument, site = 0, site - 1
    while site >= sizes[nodes[node].arguments[argument]]:
        site -= sizes[nodes[node].arguments[argument]]
        argument += 1
    return argument, site


@kernel
def locate(nodes: np.ndarray, sizes: np.ndarray, root: int, site: int) -> tuple[int, int]:
    """The node at a site, and its depth."""
    depth = 0
    while site:
        argument, site = _step_down(nodes, sizes, root, site)
        root, depth = nodes[root].arguments[argument], depth + 1
    return root, depth


@kernel
def graft(nodes: np.ndarray, sizes: np.ndarray, root: int, site: int, scion: int, top: int) -> None:
    """Copy the path to a site, so that it leads to `scion`. The copy runs down from `top`."""
    growth = sizes[scion] - sizes[locate(nodes, sizes, root, site)[0]]
    while site:
        argument, site = _step_down(nodes, sizes, root, site)
        nodes[top], sizes[top] = nodes[root], sizes[root] + growth
        nodes[top].arguments[argument] = top - 1 if site else scion
        root, top = nodes[root].arguments[argument], top - 1


@inline
def _other_function(
    function: int, alphabet: Alphabet, arity: np.ndarray, stream: np.ndarray
) -> int:
    chosen, seen = function, 0
    for other in alphabet.functions:
        if other != function and arity[other] == arity[function]:
            seen += 1
            if below(stream, seen) == 0:
                chosen = other
    return chosen


@inline
def _nearby_constant(value: float, alphabet: Alphabet, stream: np.ndarray) -> float:
    pool, smaller, not_larger = alphabet.constants, 0, 0
    for constant in pool:
        smaller += constant < value
        not_larger += constant <= value
    lower, upper = min(smaller, NEARBY), min(len(pool) - not_larger, NEARBY)
    if lower + upper == 0:
        return value
    pick = below(stream, lower + upper)
    return pool[smaller - 1 - pick] if pick < lower else pool[not_larger + pick - lower]


@kernel
def mutate_points(
    forest: tuple[np.ndarray, np.ndarray, int],
    root: int,
    constants: bool,
    alphabet: Alphabet,
    arity: np.ndarray,
    stream: np.ndarray,
    stack: np.ndarray,
) -> tuple[int, int]:
    """Give each function, or each constant, its chance to change. Return the root and the count."""
    nodes, sizes, count = forest
    depth = 0
    stack[0].node, stack[0].done = root, 0
    while True:
        visit = stack[depth]
        old = nodes[visit.node]
        if visit.done < MOST_ARGUMENTS and old.arguments[visit.done] != UNUSED:
            depth += 1
            stack[depth].node, stack[depth].done = old.arguments[visit.done], 0
            continue
        nodes[count], sizes[count] = old, sizes[visit.node]
        new, differs = nodes[count], False
        for index in range(visit.done):
            new.arguments[index] = visit.arguments[index]
            differs |= visit.arguments[index] != old.arguments[index]
        eligible = old.function != ATTRIBUTE and (old.function == CONSTANT) == constants
        if eligible and below(stream, OUT_OF) < RATE:
            differs = True
            if constants:
                new.value = _nearby_constant(old.value, alphabet, stream)
            else:
                new.function = _other_function(old.function, alphabet, arity, stream)
        result = count if differs else visit.node
        count += differs
        if depth == 0:
            return result, count
        depth -= 1
        stack[depth].arguments[stack[depth].done] = result
        stack[depth].done += 1
