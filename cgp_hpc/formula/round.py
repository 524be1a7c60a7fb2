"""One round of growth: try some new terms for an output, and keep the best if it pays."""

from collections.abc import Callable, Hashable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from ..objectives.gain import gains
from .expression import Atom, Sum, depth_of, shape_of
from .kinship import vouched_by_groups
from .monomials import best_monomials
from .pieces import MOST_DEPTH, best_of, gather, rank_inputs
from .prices import Prices, regret
from .proposals import propose
from .pruning import pruned
from .scene import Scene
from .tuning import Fitted, Scale, changed, scale_of, tuned, tuned_throughout
from .widening import widened

SEARCHED_ROWS = 1024  # at first; twice as many after each round that fails
TRIED = 3  # proposals that are tuned in a round
LEAP = 0.6  # a try that leaves less than this share of the noise changes the scale of all prices
MOST_VOUCHED = 6  # the gain that one row can be evidence for
SEVERALFOLD = 4  # a row's error must change by this factor to count in the sign test
SLACK = 10  # a try that is this far behind may still win once every number is tuned


class Effort(NamedTuple):
    """The settings of the same names."""

    rounds: int
    term_evaluations: int
    term_size: int
    penalty: float


def extended(fit: Fitted, output: int, atoms: Sequence[Atom]) -> Fitted:
    constant, terms = fit.formula[output]
    known = {atom for _, atom in terms}
    new = tuple((0.0, atom) for atom in dict.fromkeys(atoms) if atom not in known)
    return changed(fit, {output: Sum(constant, terms + new)})


def _widespread(before: Fitted, after: Fitted) -> float:
    """A sign test. In a long tail a law gains most from a few rows, but mends the others too."""
    old, new, cases = before.losses.by_lane, after.losses.by_lane, before.rows.cases
    mended, spoilt = (
        float(cases[a * SEVERALFOLD**2 < b].sum()) for a, b in ((new, old), (old, new))
    )
    return max(mended - spoilt, 0) ** 2 / max(mended + spoilt, 1)


def luck(before: Fitted, after: Fitted, scale: Scale) -> float:
    """The part of a gain that rests on too few rows or groups, judged by how it varies in them."""
    falls = (before.losses.by_lane - after.losses.by_lane).astype(float)
    total, squares = max(float(falls.sum()), 0), float((falls * falls / before.rows.cases).sum())
    vouched = MOST_VOUCHED * total * total / squares if squares else 0
    if not before.rows.has_classes:
        vouched = max(vouched, _widespread(before, after))
    gain = max((before.cost(scale) - after.cost(scale)) / scale.unit, 0)
    return gain - vouched_by_groups(before, after, min(gain, vouched))


def _is_leap(before: Fitted, after: Fitted) -> bool:
    return scale_of(after).noise < LEAP * scale_of(before).noise


class Round:
    def __init__(
        self,
        scene: Scene,
        prices_of: Callable[[Fitted], Prices],
        effort: Effort,
        rng: np.random.Generator,
    ) -> None:
        self._scene, self._prices_of, self._effort, self._rng = scene, prices_of, effort, rng
        self._fit, self._output = scene.fit, scene.output
        self._prices, self._scale = prices_of(scene.fit), scale_of(scene.fit)

    def improve(self, spent: set[Hashable]) -> Fitted | None:
        """`spent` has the shapes that were tried in vain, and gains those that are tried now."""
        inputs = rank_inputs(self._scene, self._rng)
        tries = [self._sifted(ready)] if (ready := self._ready_made()) else []
        tries += [*self._with_monomials(inputs), *self._with_evolved(inputs, spent)]
        best, to_beat = self._choose(tries or [self._fit]), self._judged(self._fit) - 1
        if not self._judged(best) < to_beat + SLACK:
            return None
        enough = max(0.5, 1e-3 * best.loss / self._scale.unit)
        best = pruned(tuned_throughout(best, self._scale, 3, enough), self._prices, self._scale)
        return best if self._judged(best) < to_beat else None

    def _judged(self, tried: Fitted, standard: Fitted | None = None) -> float:
        prices, scale = self._prices, self._scale
        if standard:
            prices, scale = self._prices_of(standard), scale_of(standard)
        return regret(tried, prices, scale) + luck(self._fit, tried, self._scale)

    def _choose(self, tries: list[Fitted]) -> Fitted:
        """Against the present noise, an exact law would gain little over a close one."""
        closest = min(tries := list(map(self._settled, tries)), key=lambda one: one.loss)
        standard = closest if _is_leap(self._fit, closest) else None
        return min(tries, key=lambda one: self._judged(one, standard))

    def _settled(self, tried: Fitted) -> Fitted:
        """After a leap, the prior is weaker, and what had only imitated the new term can go."""
        if not _is_leap(before := self._fit, tried):
            return tried
        while _is_leap(before, tried):
            before, tried = tried, tuned_throughout(tried, scale_of(tried), 3)
        return pruned(tried, self._prices_of(tried), scale_of(tried))

    def _sifted(self, atoms: list[Atom]) -> Fitted:
        """With all of these terms, and then without any that is not needed."""
        tried = tuned(extended(self._fit, self._output, atoms), {self._output: ()}, self._scale, 3)
        return tried if _is_leap(self._fit, tried) else pruned(tried, self._prices, self._scale)

    def _ready_made(self) -> list[Atom]:
        """The inputs, and the other outputs' terms, that this one would gain from."""
        scene, prices = self._scene, self._prices
        terms = [term for own in scene.fit.terms for term in own if not term.is_linear]
        n_inputs, own = len(scene.inputs), scene.fit.terms[scene.output]
        asked = [prices.linear(1 + sum(term.is_linear for term in own))] * n_inputs
        columns = np.vstack([scene.inputs, *(term.traced.values[scene.lanes] for term in terms)])
        worth = gains(scene.left, columns) - [*asked, *map(prices.upkeep, terms)]
        atoms = [*range(n_inputs), *(term.atom for term in terms)]
        return [atoms[index] for index in best_of(worth, 10) if worth[index] > 0]

    def _with_monomials(self, inputs: list[int]) -> Iterator[Fitted]:
        # A law with a long tail shows in the very rows that the usual scene is wary of.
        wary = self._fit.rows.has_classes
        scene = Scene(self._fit, self._output, self._scale, SEARCHED_ROWS, self._rng, wary=wary)
        if monomials := best_monomials(scene, inputs, self._prices, self._effort.term_size):
            yield (likeliest := self._sifted(monomials[:1]))
            if _is_leap(self._fit, likeliest):  # then it matters which is exactly right
                yield from (self._sifted([one]) for one in monomials[1:TRIED])
                yield self._sifted(monomials)

    def _with_evolved(self, inputs: list[int], spent: set[Hashable]) -> Iterator[Fitted]:
        scene, fit, output, scale = self._scene, self._fit, self._output, self._scale
        prices, (_, evaluations, largest, _) = self._prices, self._effort
        pieces, fresh = gather(scene, inputs, prices, self._rng), 0
        wider = widened(scene, pieces, largest)
        if wider and depth_of(wider[1].terms[wider[0]][1]) <= MOST_DEPTH:
            yield tuned(changed(fit, {output: wider[1]}), {output: wider[:1]}, scale, 4, 1)
        for _, atoms in propose(scene.left, pieces, prices, largest, evaluations, self._rng):
            shape, depth = frozenset(map(shape_of, atoms)), max(map(depth_of, atoms))
            if fresh < TRIED and depth <= MOST_DEPTH and shape not in spent:
                spent.add(shape)
                fresh, first = fresh + 1, len(fit.terms[output])
                tried = tuned(extended(fit, output, atoms), {output: ()}, scale, 1)
                yield tuned(tried, {output: range(first, first + len(atoms))}, scale, 4, 1)
