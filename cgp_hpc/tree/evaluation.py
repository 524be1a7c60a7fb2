"""Evaluate trees, computing only what is not cached.

A node keeps its column when computing it took `threshold` steps or more. A child then costs its
new path, and fewer than that many steps for each branch off it. The threshold rises when the cache
runs full. None of this changes a value.
"""

from typing import NamedTuple

import numpy as np

from ..compiler.jit import inline, kernel
from ..compiler.lanes import WIDTH, aligned_blocks, load, store
from ..programs.program import MOST_ARGUMENTS, UNUSED
from ..programs.steps import STEP, interpreter, run_steps
from .forest import UNCACHED, Forest

# The largest argument goes first, so a waiting node's tree is at least twice the one in hand.
# Sizes are below 2**32, and a waiting node holds at most three columns.
SCRATCH = 3 * 32 + MOST_ARGUMENTS + 1
CACHE_BYTES, MOST_CACHED, LEAST_THRESHOLD = 2**28, 2**16, 12
TILE = 32  # blocks
SLICE = 20_000_000  # node-blocks: about a tenth of a second
FRAME = np.dtype([("node", np.int64), ("cost", np.int64), ("columns", np.int64, MOST_ARGUMENTS)])


class Stack(NamedTuple):
    items: np.ndarray
    height: np.ndarray


class Workspace(NamedTuple):
    values: np.ndarray  # float32 [block, lane]: scratch columns, the inputs, then the cache
    blocks: np.ndarray  # 0, 1, 2, ...
    first_kept: int  # columns before this block are scratch
    scratch: Stack
    cache: Stack  # free columns
    steps: Stack  # waiting to be run
    threshold: int
    interpreter: int  # its address


@inline
def _pop(stack: Stack) -> int:
    stack.height[0] -= 1
    return stack.items[stack.height[0]]


@inline
def _flush(space: Workspace) -> None:
    for start in range(0, len(space.blocks), TILE):
        steps = space.steps.items[: space.steps.height[0]]
        run_steps(space.interpreter, space.values, steps, space.blocks[start : start + TILE])
    space.steps.height[0] = 0


@inline
def _give_back(space: Workspace, column: int) -> None:
    if 0 <= column < space.first_kept:
        space.scratch.items[space.scratch.height[0]] = column
        space.scratch.height[0] += 1


@inline
def _largest_missing(node: np.void, frame: np.void, sizes: np.ndarray) -> int:
    best, best_size = -1, 0
    for index in range(MOST_ARGUMENTS):
        argument = node["arguments"][index]
        if argument != UNUSED and frame["columns"][index] < 0 and sizes[argument] > best_size:
            best, best_size = index, sizes[argument]
    return best


@inline
def _compute(space: Workspace, node: np.void, frame: np.void, columns: np.ndarray) -> int:
    """Queue the node's step, and return its column."""
    for column in frame["columns"]:
        _give_back(space, column)
    frame["cost"] += 1
    if frame["cost"] >= space.threshold and space.cache.height[0]:
        result = columns[frame["node"]] = _pop(space.cache)
        frame["cost"] = 0
    else:
        result = _pop(space.scratch)
    if space.steps.height[0] == len(space.steps.items):
        _flush(space)
    step, read = space.steps.items[space.steps.height[0]], frame["columns"]
    space.steps.height[0] += 1
    step.function, step.value, step.result = node["function"], node["value"], result
    step.a, step.b, step.c, step.d = (
        max(read[0], 0),
        max(read[1], 0),
        max(read[2], 0),
        max(read[3], 0),
    )
    return result


@inline
def _open(frame: np.void, node: int) -> None:
    frame["node"], frame["cost"] = node, 0
    for index in range(MOST_ARGUMENTS):
        frame["columns"][index] = -1


@kernel
def evaluate_trees(
    forest: tuple[np.ndarray, np.ndarray, np.ndarray],
    roots: np.ndarray,
    space: Workspace,
    frames: np.ndarray,
    outputs: np.ndarray,
) -> int:
    """Fill outputs [tree, row] for about a slice of work. Return how many trees were done."""
    nodes, sizes, columns = forest
    work = 0
    for tree in range(len(roots)):
        depth, column = 0, columns[roots[tree]]
        _open(frames[0], roots[tree])
        while column == UNCACHED or depth:
            if column != UNCACHED:  # hand the finished argument to its caller
                depth -= 1
                caller = frames[depth]
                caller.columns[_largest_missing(nodes[caller.node], caller, sizes)] = column
                caller.cost += frames[depth + 1].cost
            node = nodes[frames[depth].node]
            missing = _largest_missing(node, frames[depth], sizes)
            if missing < 0:
                column = _compute(space, node, frames[depth], columns)
                work += len(space.blocks)
            else:
                depth, column = depth + 1, columns[node.arguments[missing]]
                _open(frames[depth], node.arguments[missing])
        _flush(space)
        for block in range(len(space.blocks)):
            store(outputs[tree], block, load(space.values, column + block))
        _give_back(space, column)
        if work > SLICE:
            return tree + 1
    return len(roots)


class Evaluator:
    def __init__(self, forest: Forest, inputs: np.ndarray, cache_bytes: int = CACHE_BYTES) -> None:
        self._forest, self._n_rows = forest, inputs.shape[1]
        n_blocks = -(-self._n_rows // WIDTH)
        stride = n_blocks | 1
        cached = min(MOST_CACHED, cache_bytes // (4 * WIDTH * stride))
        first_cached = SCRATCH + len(inputs)
        values = aligned_blocks((first_cached + cached) * stride)
        input_columns = values.reshape(-1, stride * WIDTH)[SCRATCH:first_cached]
        input_columns[:] = np.pad(inputs, ((0, 0), (0, stride * WIDTH - self._n_rows)))
        forest.columns[: len(inputs)] = np.arange(SCRATCH, first_cached) * stride
        self._space = Workspace(
            values=values,
            blocks=np.arange(n_blocks, dtype=np.uint32),
            first_kept=SCRATCH * stride,
            scratch=Stack(np.arange(SCRATCH) * stride, np.array([SCRATCH])),
            cache=Stack((first_cached + np.arange(cached)) * stride, np.array([cached])),
            steps=Stack(np.zeros(256, STEP), np.array([0])),
            threshold=LEAST_THRESHOLD,
            interpreter=interpreter().address,
        )

    def outputs(self, roots: np.ndarray) -> np.ndarray:
        """[tree, row], for as many of the first trees as fit in a slice of time and memory."""
        forest, roots = self._forest, roots[: max(1, 2**20 // self._n_rows)]
        outputs = np.empty((len(roots), len(self._space.blocks) * WIDTH), np.float32)
        frames = np.empty(min(forest.sizes[roots].max(), forest.count), FRAME)
        arrays = forest.nodes, forest.sizes, forest.columns
        return outputs[
            : evaluate_trees(arrays, roots, self._space, frames, outputs), : self._n_rows
        ]

    def take_back(self, freed: np.ndarray) -> None:
        """Once a generation, with the columns of the nodes that have died."""
        (items, height), threshold = self._space.cache, self._space.threshold
        threshold = min(2 * threshold, 512) if height[0] == 0 else threshold * 7 // 8
        self._space = self._space._replace(threshold=max(threshold, LEAST_THRESHOLD))
        items[height[0] : height[0] + len(freed)] = freed
        height[0] += len(freed)
