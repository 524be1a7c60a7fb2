"""Every tree of a population, in one flat array of nodes.

A node never changes, and reads only earlier nodes. So a child shares all that it inherits with its
parents, and adds only the path from its root to what is new. A tree is named by its root.
"""

import numpy as np

from ..errors import CgpError
from ..programs.functions import code_of
from ..programs.program import CONSTANT, MOST_ARGUMENTS, NODE, UNUSED, Program
from ..programs.trim import keep_only, needed_positions, trimmed

ATTRIBUTE = 254  # the function of the first nodes, which stand for the inputs
NODE_BYTES = 128  # a node, its size and column, and the scratch that walks and collection need
UNCACHED = -1


class Forest:
    def __init__(self, n_inputs: int, memory_mb: int) -> None:
        self.n_inputs = self.count = n_inputs
        self.memory_mb, self.limit = memory_mb, memory_mb * 2**20 // NODE_BYTES
        self.nodes = np.zeros(n_inputs, NODE)
        self.nodes["function"], self.nodes["arguments"] = ATTRIBUTE, UNUSED
        self.sizes = np.ones(n_inputs, np.int64)  # of the tree under each node, written out in full
        self.columns = np.full(n_inputs, UNCACHED)

    def check_size(self, nodes: int) -> None:
        if nodes > self.limit:
            raise CgpError(
                f"the programs grew past memory_mb = {self.memory_mb} ({self.limit:,} nodes); "
                "raise it, or use fewer generations, a smaller seed or Pareto selection"
            )

    def reserve(self, extra: int) -> None:
        if (needed := self.count + extra) > len(self.nodes):
            self.check_size(needed)
            more = min(2 * needed, self.limit) - len(self.nodes)
            self.nodes = np.concatenate([self.nodes, np.zeros(more, NODE)])
            self.sizes = np.concatenate([self.sizes, np.zeros(more, np.int64)])
            self.columns = np.concatenate([self.columns, np.full(more, UNCACHED)])

    def add(self, function: int, arguments: list[int], value: float = 0.0) -> int:
        self.reserve(1)
        padding = [UNUSED] * (MOST_ARGUMENTS - len(arguments))
        self.nodes[self.count] = function, arguments + padding, value
        self.sizes[self.count] = 1 + sum(self.sizes[argument] for argument in arguments)
        self.count += 1
        return self.count - 1

    def call(self, name: str, *arguments: int) -> int:
        return self.add(code_of(name), list(arguments))

    def constant(self, value: float) -> int:
        return self.add(CONSTANT, [], value)

    def _whole(self, roots: np.ndarray) -> Program:
        return Program(self.n_inputs, self.nodes[self.n_inputs : self.count], roots)

    def program(self, roots: np.ndarray) -> Program:
        """With one output for each root."""
        return trimmed(self._whole(roots))

    def collect(self, roots: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Drop what these trees do not use. Return their new roots, and the columns set free."""
        kept = needed_positions(self._whole(roots))
        kept[: self.n_inputs] = True
        program, columns = keep_only(self._whole(roots), kept), self.columns[: self.count]
        freed = columns[~kept & (columns != UNCACHED)]
        count = self.n_inputs + len(program.nodes)
        self.nodes[self.n_inputs : count] = program.nodes
        self.sizes[:count] = self.sizes[: self.count][kept]
        self.columns[:count] = columns[kept]
        self.columns[count:] = UNCACHED
        self.count = count
        return program.outputs.astype(np.int64), freed
