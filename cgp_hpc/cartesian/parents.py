"""The parents, each in a slot, and how an offspring comes to take one."""

from typing import NamedTuple

import numpy as np

from ..compiler.jit import copy, helper, inline, splice
from ..objectives.objective import State, copy_parent, focus, keep
from ..objectives.scoring import Bench
from ..objectives.trial import Trial, compare_outputs, count_changed
from .cache import ColumnCache, cache_in, keep_columns, prune, release
from .genome import Genome, apply_changes, genome_in
from .losers import Losers, forget
from .offspring import Offspring
from .operators.mutation import drift


class Parents(NamedTuple):
    """The arrays that differ between parents have a leading axis, by slot."""

    genomes: Genome
    caches: ColumnCache
    state: State  # the objective's
    bench: Bench
    losers: Losers


@inline
def trial_of(cache: ColumnCache, child: Offspring, bench: Bench) -> Trial:
    steps = child.steps[: child.tally[0].steps]
    trial = Trial(cache.columns.values, steps, child.outputs, bench.changed, bench.changed_below)
    compare_outputs(trial, cache.column[len(cache.column) - len(child.outputs) :])
    return trial


@helper
def _share_columns(original: ColumnCache, twin: ColumnCache, n_outputs: int) -> None:
    columns = twin.columns
    for place in range(twin.n_active[0] - n_outputs):
        release(columns, twin.column[twin.active[place].position])
    copy(original.column, twin.column)
    copy(original.place, twin.place)
    twin.n_active[0] = original.n_active[0]
    for place in range(twin.n_active[0]):
        twin.active[place] = original.active[place]
    for place in range(twin.n_active[0] - n_outputs):
        columns.sharers[twin.column[twin.active[place].position] // columns.stride] += 1


@splice
def replace_with_twin(parents: Parents, original: int, twin: int) -> None:
    """Put a copy of one slot's parent, which shares its columns, in place of a dead one."""
    genomes, caches, state, bench, losers = parents
    forget(losers)
    copy(genomes.genes[original], genomes.genes[twin])
    _share_columns(cache_in(caches, original), cache_in(caches, twin), len(bench.changed))
    copy_parent(state, original, twin)


@inline
def adopt(
    parents: Parents, slot: int, child: Offspring, index: int, stream: np.ndarray, in_order: bool
) -> None:
    """Turn a parent into the index'th offspring. If that is not in order, a sort must follow."""
    genome, cache = genome_in(parents.genomes, slot), cache_in(parents.caches, slot)
    apply_changes(genome, child.changes[: child.tally[0].changes])
    trial = trial_of(cache, child, parents.bench)
    if count_changed(trial):
        forget(parents.losers)
        keep(focus(parents.state, slot, index), trial)
        keep_columns(genome, cache, child)
        drift(genome, cache, child.tally[0].gaps, stream)
        if in_order:
            prune(genome, cache)
    else:
        drift(genome, cache, child.tally[0].gaps, stream)
