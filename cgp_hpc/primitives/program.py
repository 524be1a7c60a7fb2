"""A finished program, in the one form that every engine's results take."""

from typing import NamedTuple

import numpy as np

NODE = np.dtype([("function", np.uint8), ("left", np.int32), ("right", np.int32)])


class Program(NamedTuple):
    """Positions count the inputs and then the nodes. A node reads only earlier positions.

    A one-argument node has `right` equal to `left`.
    """

    n_inputs: int
    nodes: np.ndarray  # NODE
    outputs: np.ndarray  # positions

    def used_inputs(self) -> np.ndarray:
        read = np.zeros(self.n_inputs + len(self.nodes), np.bool_)
        read[self.nodes["left"]] = read[self.nodes["right"]] = read[self.outputs] = True
        return read[: self.n_inputs]
