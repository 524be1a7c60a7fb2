"""Drop the parts of a program that lead to no output."""

import numpy as np

from ..compiler.jit import kernel
from .program import UNUSED, Program


@kernel
def mark_arguments(nodes: np.ndarray, needed: np.ndarray) -> None:
    n_inputs = len(needed) - len(nodes)
    for index in range(len(nodes) - 1, -1, -1):
        if needed[n_inputs + index]:
            for argument in nodes[index].arguments:
                if argument != UNUSED:
                    needed[argument] = True


def needed_positions(program: Program) -> np.ndarray:
    needed = np.zeros(program.n_inputs + len(program.nodes), np.bool_)
    needed[program.outputs] = True
    mark_arguments(np.require(program.nodes, requirements=["C", "W"]), needed)
    return needed


def used_inputs(program: Program) -> np.ndarray:
    return needed_positions(program)[: program.n_inputs]


def keep_only(program: Program, kept: np.ndarray) -> Program:
    renumbered = np.append(np.cumsum(kept) - 1, UNUSED).astype(np.int32)  # UNUSED indexes the last
    nodes = program.nodes[kept[program.n_inputs :]]
    nodes["arguments"] = renumbered[nodes["arguments"]]
    return Program(int(kept[: program.n_inputs].sum()), nodes, renumbered[program.outputs])


def trimmed(program: Program) -> Program:
    """Inputs keep their positions."""
    kept = needed_positions(program)
    kept[: program.n_inputs] = True
    return keep_only(program, kept)
