"""A finished program, in the one form that every engine's results take."""

from typing import NamedTuple

import numpy as np

MOST_ARGUMENTS = 4
NODE = np.dtype(
    [("function", np.uint8), ("arguments", np.int32, MOST_ARGUMENTS), ("value", np.float32)]
)
UNUSED = -1  # an argument beyond the function's arity
CONSTANT = 255  # the function of a node that gives its `value`


class Program(NamedTuple):
    """Positions count the inputs and then the nodes. A node reads only earlier positions."""

    n_inputs: int
    nodes: np.ndarray  # NODE
    outputs: np.ndarray  # positions


def constant_nodes(values: np.ndarray) -> np.ndarray:
    nodes = np.empty(len(values), NODE)
    nodes["function"], nodes["arguments"], nodes["value"] = CONSTANT, UNUSED, values
    return nodes
