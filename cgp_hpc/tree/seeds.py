"""Programs that fit their data exactly. Each function adds one to a forest and returns its root."""

from typing import Any

import numpy as np

from .forest import Forest


def _joined(forest: Forest, function: str, trees: list[int]) -> int:
    """A balanced tree of a two-argument function."""
    while len(trees) > 1:
        pairs = [
            forest.call(function, *pair) for pair in zip(trees[::2], trees[1::2], strict=False)
        ]
        trees = pairs + trees[2 * len(pairs) :]
    return trees[0]


def from_records(forest: Forest, inputs: np.ndarray, targets: np.ndarray) -> int:
    """True on exactly the attribute values of the positive records."""
    positives = inputs.T[targets == 1]
    forest.check_size(4 * positives.size)
    clauses = [
        _joined(
            forest,
            "and",
            [
                forest.call("eq", index, forest.constant(value))
                for index, value in enumerate(record)
            ],
        )
        for record in positives
    ]
    return _joined(forest, "or", clauses) if clauses else forest.constant(0)


def from_decision_tree(forest: Forest, tree: Any) -> int:
    """From scikit-learn's `tree_`, giving the second class's rate in each leaf."""
    roots = {}
    for node in reversed(range(tree.node_count)):  # children come after their parents
        if tree.children_left[node] < 0:
            roots[node] = forest.constant(tree.value[node, 0, -1])
            continue
        # The library compares in float64, so the threshold must not round up.
        threshold = np.float32(tree.threshold[node])
        if float(threshold) > tree.threshold[node]:
            threshold = np.nextafter(threshold, np.float32(-np.inf))
        branches = roots[tree.children_left[node]], roots[tree.children_right[node]]
        test = int(tree.feature[node]), forest.constant(float(threshold))
        roots[node] = forest.call("iflte", *test, *branches)
    return roots[0]


def from_image(forest: Forest, pixels: np.ndarray, left: int = 0, top: int = 0) -> int:
    """Split pixels [y, x] down to uniform rectangles. Input 0 is x, and input 1 is y.

    Each cut is along the longest edge in the picture, preferring those near the middle. A cut
    leaves at least an eighth of the edges on each side, so the depth is logarithmic.
    """
    across, down = (
        (pixels[:, 1:] != pixels[:, :-1]).mean(axis=0),
        (pixels[1:] != pixels[:-1]).mean(axis=1),
    )
    cuts = []
    for axis, strength in enumerate((across, down)):
        if len(edges := np.flatnonzero(strength)):
            edges = edges[len(edges) // 8 : len(edges) - len(edges) // 8]
            merit = strength[edges] - 1e-6 * abs(edges - len(strength) / 2)
            cuts.append((merit.max(), axis, int(edges[merit.argmax()]) + 1))
    if not cuts:
        return forest.constant(pixels[0, 0])
    _, axis, cut = max(cuts)
    if axis == 0:
        parts = (
            from_image(forest, pixels[:, :cut], left, top),
            from_image(forest, pixels[:, cut:], left + cut, top),
        )
    else:
        parts = (
            from_image(forest, pixels[:cut], left, top),
            from_image(forest, pixels[cut:], left, top + cut),
        )
    return forest.call("iflte", axis, forest.constant((left, top)[axis] + cut - 1), *parts)
