"""Goldman and Punch's DAG: a node may read any node that does not depend on it.

Positions then mean nothing, so a winner's nodes are moved to put each after those that it names,
and every parent is an ordinary genome. Only offspring are out of order.
"""

import numpy as np

from ...compiler.jit import helper, inline, kernel
from ...compiler.rng import below
from ..cache import ColumnCache, Scratch, prune
from ..genome import LEFT, RIGHT, Genome
from .reorder import Shuffle, move_columns, move_genes

UNPLACED = -1


@inline
def start_order(scratch: Scratch) -> None:
    """Before a parent is mutated."""
    for position in range(len(scratch.order)):
        scratch.order[position] = scratch.rank[position] = position


@inline
def _postpone_downstream(scratch: Scratch, first: int, last: int) -> None:
    """Within these ranks, put the downstream nodes after the others."""
    order, later = scratch.order, scratch.path
    kept, n_later = np.uint32(first), np.uint32(0)
    for position in order[first : last + 1]:
        order[kept], later[n_later], scratch.rank[position] = position, position, kept
        n_later = np.uint32(n_later + scratch.downstream[position])
        kept = np.uint32(kept + (not scratch.downstream[position]))
    for position in later[:n_later]:
        order[kept], scratch.rank[position] = position, kept
        kept = np.uint32(kept + 1)


@helper
def rewire(genes: np.ndarray, scratch: Scratch, node: int, gene: int, stream: np.ndarray) -> None:
    """Give a connection another source, if it can have one. `genes` ends with the last node.

    Only a source that is later in the order can make a cycle, so dependants are sought that far.
    """
    downstream, old = scratch.downstream, genes[node, gene]
    downstream[node], barred, swept = True, 1, np.int64(scratch.rank[node])
    while barred < len(genes) - 1:
        source = below(stream, len(genes) - 1)
        source += source >= old
        for position in scratch.order[swept + 1 : scratch.rank[source] + 1]:
            depends = downstream[genes[position, LEFT]] | downstream[genes[position, RIGHT]]
            downstream[position] = depends
            barred += depends
        swept = max(swept, scratch.rank[source])
        if not downstream[source]:
            genes[node, gene] = source
            _postpone_downstream(scratch, scratch.rank[node], scratch.rank[source])
            break
    for position in range(len(downstream)):
        downstream[position] = False


@kernel
def sort_nodes(genome: Genome, shuffle: Shuffle) -> bool:
    """Bring forward each node that an earlier one names. Return whether any was."""
    genes, moved_to, path = genome.genes, shuffle.moved_to, shuffle.ready
    for position in range(len(genes)):
        is_node = genome.n_inputs <= position < genome.first_output
        moved_to[position] = UNPLACED if is_node else position
    placed, any_moved = genome.n_inputs, False
    for root in range(genome.n_inputs, genome.first_output):
        path[0], height = root, int(moved_to[root] == UNPLACED)
        while height:
            node = np.uint32(path[height - 1])
            left, right = genes[node, LEFT], genes[node, RIGHT]
            source = left if moved_to[left] == UNPLACED else right
            if moved_to[source] == UNPLACED:
                path[height], height, any_moved = source, height + 1, True
            else:
                moved_to[node], placed, height = placed, placed + 1, height - 1
    if any_moved:
        move_genes(genome, shuffle)
    return any_moved


def restore_order(genome: Genome, cache: ColumnCache, shuffle: Shuffle, stream: np.ndarray) -> None:
    if sort_nodes(genome, shuffle):
        move_columns(genome, cache, shuffle)
    prune(genome, cache)
