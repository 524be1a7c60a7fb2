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
