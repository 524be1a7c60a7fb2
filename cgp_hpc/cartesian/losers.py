"""What is known of the offspring that were tried since a parent last changed its program.

A program often stands for thousands of generations, while only its inactive nodes drift. The
same small mutations then come again and again, and one that has lost need not be computed twice.
Larger mutations, which alter several positions or wake several nodes, hardly ever come again.
"""

from typing import Any, NamedTuple

import numpy as np

from ..compiler.jit import either, inline, unsigned
from ..objectives.trial import Trial
from .offspring import Offspring

ENTRIES = 4096  # a larger table finds a few more, but crowds the CPU's cache
LEAST_BLOCKS = 8  # with fewer, computing is as quick as looking up
WORDS = 5  # in a description
HALF, MIXER = np.uint64(32), np.uint64(0x9E3779B97F4A7C15)
ENTRY = np.dtype([("era", np.int64), ("least_error", np.int64), ("words", np.uint64, WORDS)])


class Losers(NamedTuple):
    """The hash only finds an entry. Descriptions are compared whole, so no match is false."""

    entries: np.ndarray  # ENTRY, by hash; the last is for offspring that are not remembered
    era: np.ndarray  # entries of an earlier one are void


def no_losers(n_blocks: int) -> Losers:
    return Losers(np.zeros(ENTRIES * (n_blocks >= LEAST_BLOCKS) + 1, ENTRY), np.ones(1, np.int64))


@inline
def forget(losers: Losers) -> None:
    losers.era[0] += 1


@inline
def _word(high: int, low: int) -> Any:
    return unsigned(high) << HALF | unsigned(low)


@inline
def _describe(child: Offspring, trial: Trial) -> tuple[Any, ...]:
    """Its first steps are the woken node and the altered one, if any. The rest follow from them."""
    tally, nothing = child.tally[0], unsigned(0)
    woken, altered = child.steps[0], child.steps[tally.woken]
    is_node, output = tally.woken < tally.steps, trial.changed[0]
    return (
        _word(tally.parent, either(is_node, child.replaced[tally.woken].column, output)),
        either(tally.woken > 0, _word(1 + woken.function, woken.result), nothing),
        either(tally.woken > 0, _word(woken.a, woken.b), nothing),
        either(is_node, _word(0, 1 + altered.function), nothing),
        either(is_node, _word(altered.a, altered.b), unsigned(trial.outputs[output])),
    )


@inline
def entry_of(losers: Losers, child: Offspring, trial: Trial) -> Any:
    """The ENTRY of an offspring that changes an output. The caller may raise its `least_error`."""
    tally, size = child.tally[0], unsigned(len(losers.entries) - 1)
    if (tally.altered != 1) | (tally.woken > 1) | (size == 0):
        entry = losers.entries[size]
        entry.least_error = 0
        return entry
    words, digest = _describe(child, trial), unsigned(0)
    for word in words:
        digest = ((digest >> HALF) + digest + word) * MIXER
    entry = losers.entries[(digest >> HALF) * size >> HALF]
    is_known, entry.era = entry.era == losers.era[0], losers.era[0]
    for index in range(WORDS):
        is_known &= entry.words[index] == words[index]
        entry.words[index] = words[index]
    entry.least_error *= is_known
    return entry
