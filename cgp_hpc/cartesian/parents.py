"""The parents, each in a slot, and how an offspring comes to take one."""

from typing import NamedTuple

import numpy as np

from ..compiler.jit import helper, inline
from ..objectives.mistakes import Verdicts, compare_outputs, keep_verdicts
from ..objectives.rows import Rows
from ..objectives.scoring import Bench
from .cache import ColumnCache, keep_columns, prune, release
from .genome import Genome, apply_changes
from .offspring import Offspring
from .operators.mutation import drift


class Parent(NamedTuple):
    """One parent or, with a leading axis on the arrays that differ, all of them."""

    genome: Genome
    cache: ColumnCache
    verdicts: Verdicts
    rows: Rows
    bench: Bench


@inline
def in_slot(parents: Parent, slot: int) -> Parent:
    genomes, caches, verdicts, rows, bench = parents
    column, active, n_active, place = caches[:4]
    wrong, suspects, entry, beaten, tally, settled = verdicts[:6]
    return Parent(
        Genome(genomes.genes[slot], *genomes[1:]),
        ColumnCache(column[slot], active[slot], n_active[slot], place[slot], *caches[4:]),
        Verdicts(
            wrong[slot],
            suspects[slot],
            entry[slot],
            beaten[slot],
            tally[slot],
            settled[slot],
            *verdicts[6:],
        ),
        rows,
        bench,
    )


@inline
def _copy(source: np.ndarray, target: np.ndarray) -> None:
    for index in range(source.size):
        target.flat[index] = source.flat[index]


@helper
def replace_with_twin(original: Parent, twin: Parent) -> None:
    """Make `twin`, whose own parent has died, a copy of `original` that shares its columns."""
    columns, n_outputs = twin.cache.columns, len(twin.verdicts.changed)
    for place in range(twin.cache.n_active[0] - n_outputs):
        release(columns, twin.cache.column[twin.cache.active[place].position])
    _copy(original.genome.genes, twin.genome.genes)
    _copy(original.cache.column, twin.cache.column)
    _copy(original.cache.place, twin.cache.place)
    twin.cache.n_active[0] = original.cache.n_active[0]
    for place in range(twin.cache.n_active[0]):
        twin.cache.active[place] = original.cache.active[place]
    for place in range(twin.cache.n_active[0] - n_outputs):
        columns.sharers[twin.cache.column[twin.cache.active[place].position] // columns.stride] += 1
    _copy(original.verdicts.wrong, twin.verdicts.wrong)
    _copy(original.verdicts.suspects, twin.verdicts.suspects)
    _copy(original.verdicts.entry, twin.verdicts.entry)
    _copy(original.verdicts.beaten, twin.verdicts.beaten)
    _copy(original.verdicts.settled, twin.verdicts.settled)
    twin.verdicts.tally[0] = original.verdicts.tally[0]


@inline
def adopt(parent: Parent, child: Offspring, stream: np.ndarray) -> None:
    """Turn a parent into its offspring."""
    genome, cache, verdicts, rows, _ = parent
    apply_changes(genome, child.changes[: child.tally[0].changes])
    if compare_outputs(verdicts, cache, child):
        keep_verdicts(cache.columns.values, verdicts, rows, child)
        keep_columns(genome, cache, child)
        drift(genome, cache, child.tally[0].gaps, stream)
        prune(genome, cache)
    else:
        drift(genome, cache, child.tally[0].gaps, stream)
