"""In which order to try the blocks, learnt from the offspring that have lost.

Which rows an offspring gets wrong depends much on the outputs that it changes, so there is a route
for each first changed output, alone or with others. A route changes no decision.
"""

import numpy as np

from ..compiler.jit import inline, signed
from .trial import Trial, count_changed

# `worth` sums a block's shares of the errors that losers ran up. Both count a trial by its cost.
YIELD = np.dtype([("worth", np.float32), ("visits", np.float32)])
GROWTH = 8  # a stretch is this many times shorter than what lies before it in its class
MEMORY = 0.7  # the share of the evidence that outlasts a review
# Mostly winners go past this many blocks and this share, so the rest keep the order of memory.
RANKED_BLOCKS, RANKED_SHARE = 128, 0.4


@inline
def route_number(trial: Trial) -> int:
    return 2 * signed(trial.changed[0]) + (count_changed(trial) > 1)


class RoutePlanner:
    """Blocks are ranked in stretches, which pool their evidence and lie together in memory."""

    def __init__(self, places: np.ndarray, weights: np.ndarray, n_outputs: int) -> None:
        """By block: how many of its class come before it, and the weight of its rows."""
        stretch = np.floor(GROWTH * np.log1p(places / (GROWTH - 1)))
        self._starts = np.flatnonzero((places == 0) | (np.diff(stretch, prepend=0) != 0))
        self._lengths = np.diff(self._starts, append=len(places))
        shape = 2 * n_outputs, len(places)
        self.routes, self.yields = np.empty(shape, np.uint32), np.zeros(shape, YIELD)
        # At first: heavy rows, and each class's blocks in their order.
        self.expect((weights / (places + 4))[None])

    def expect(self, prospects: np.ndarray) -> None:
        """The rows have moved. Until there is evidence, go by these, [output, block]."""
        guess = np.add.reduceat(prospects, self._starts, axis=1) / self._lengths
        guess /= np.maximum(prospects.sum(axis=1, keepdims=True), 1)
        self._guess = guess.repeat(len(self.routes) // len(guess), axis=0)
        self.review()

    def review(self) -> None:
        worth, visits = (
            np.add.reduceat(self.yields[name], self._starts, axis=1) for name in ("worth", "visits")
        )
        order = np.argsort(-(worth + self._guess) / (visits + 1), axis=1)
        ranked = max(RANKED_BLOCKS, RANKED_SHARE * self.routes.shape[1])
        late = np.cumsum(self._lengths[order], axis=1) > ranked
        order = np.take_along_axis(order, np.argsort(late * (order + 1), kind="stable"), 1).ravel()
        lengths = self._lengths[order]
        shifts = np.repeat(self._starts[order] - (np.cumsum(lengths) - lengths), lengths)
        self.routes.ravel()[:] = shifts + np.arange(len(shifts))
        self.yields.view(np.float32)[:] *= MEMORY
