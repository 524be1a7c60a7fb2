"""What a round builds terms from: inputs, bends in them, and calls that the formula already has."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from ..objectives.gain import gains
from ..programs.algebra import log, products
from .derivatives import MARGIN, Traced
from .expression import Atom, Call, Sum, alone, atoms_in, depth_of, scaled, size_of
from .prices import Prices
from .scene import Scene

MOST_INPUTS, MOST_CALLS, MOST_BENDS, MOST_LOGS = 64, 16, 6, 6
MOST_DEPTH = 3  # of calls in a term; more are hard to read
KNOTS = 7  # quantiles of an input, at which hinges are tried
POLES = np.array([[0.1], [1]], np.float32)  # below the least value, in distances to the median


class Pieces(NamedTuple):
    """The first MOST_BENDS or fewer are new bends, the best first."""

    atoms: list[Atom]
    values: np.ndarray  # [piece, lane], with a mean of 0 and, if they vary enough, a variance of 1
    prices: np.ndarray
    sizes: np.ndarray
    means: np.ndarray
    spreads: np.ndarray
    n_bends: int

    def standardised(self, index: int) -> Sum:
        mean, spread = float(self.means[index]), float(self.spreads[index])
        return scaled(alone(self.atoms[index]), 1 / spread, -mean / spread)


def best_of(scores: np.ndarray, count: int) -> list[int]:
    return list(map(int, np.argsort(-scores, kind="stable")[:count]))


def _calls(atom: Atom, traced: Traced) -> Iterator[tuple[Atom, np.ndarray]]:
    if isinstance(atom, Call):
        yield atom, traced.values
        for argument, inside in zip(atom.arguments, traced.inner, strict=True):
            for (_, inner), below in zip(argument.terms, inside.inner, strict=True):
                yield from _calls(inner, below)


def rank_inputs(scene: Scene, rng: np.random.Generator) -> list[int]:
    """For a wide table: those in use or of some promise come first, and any other may follow."""
    promise = np.maximum(*(gains(scene.left, one) for one in (scene.inputs, abs(scene.inputs))))
    urge = promise + 8 * rng.random(len(promise))
    atoms = (one for terms in scene.fit.terms for term in terms for one in atoms_in(term.atom))
    urge[[one for one in atoms if isinstance(one, int)]] += 10
    return best_of(urge, MOST_INPUTS)


def _bends(
    scene: Scene, chosen: list[int], rng: np.random.Generator
) -> tuple[list[tuple[Atom, np.ndarray]], int]:
    """The best bend in each of a few inputs, and how many. Then logarithms of long-tailed ones."""
    values = scene.inputs[chosen]
    present = np.sort(values[:, scene.curvatures > 0], axis=1)
    knots = present[:, present.shape[1] * np.arange(1, KNOTS + 1) // (KNOTS + 1)].T
    lowest, highest = scene.fit.rows.limits[chosen].T.astype(np.float32)
    poles = lowest - np.maximum((below := knots[KNOTS // 2] - lowest) * POLES, 2 * MARGIN)
    excess = values - knots[:, :, None]
    shifted = values - poles[:, :, None]
    columns = np.concatenate(
        [np.maximum(excess, 0), np.maximum(-excess, 0), log(shifted), 1 / shifted]
    )
    origins = np.concatenate([knots, knots, poles, poles]).tolist()
    ways = [("hinge", 1.0)] * KNOTS + [("hinge", -1.0)] * KNOTS
    ways += [(name, 1.0) for name in ("log", "reciprocal") for _ in POLES]

    def bend(way: int, place: int) -> tuple[Atom, np.ndarray]:
        name, sign = ways[way]
        argument = scaled(alone(chosen[place]), sign, -sign * origins[way][place])
        return Call(name, (argument,)), columns[way, place]

    found = gains(scene.left, columns.reshape(-1, values.shape[1])).reshape(len(columns), -1)
    # With two values, an input is its own every bend.
    bendable = ((lowest[:, None] < values) & (values < highest[:, None])).any(axis=1)
    places = [one for one in best_of(found.max(axis=0) * bendable, MOST_BENDS) if bendable[one]]
    tailed = np.flatnonzero(bendable & (highest - lowest > 4 * below))
    logs = [bend(2 * KNOTS, place) for place in rng.permutation(tailed)[:MOST_LOGS]]
    return [*(bend(int(found[:, place].argmax()), place) for place in places), *logs], len(places)


def gather(scene: Scene, inputs: list[int], prices: Prices, rng: np.random.Generator) -> Pieces:
    bends, n_bends = _bends(scene, inputs, rng)
    terms = (term for terms in scene.fit.terms for term in terms)
    known = [one for term in terms for one in _calls(term.atom, term.traced)]
    known = [one for one in known if depth_of(one[0]) < MOST_DEPTH]
    known = [known[index] for index in rng.permutation(len(known))[:MOST_CALLS]]
    pieces = [(atom, values, prices.input + prices.call) for atom, values in bends]
    pieces += ((index, scene.inputs[index], prices.input) for index in inputs)
    pieces += ((atom, values[scene.lanes], prices.call * size_of(atom)) for atom, values in known)
    atoms, columns, asked = zip(*pieces, strict=True)
    values, shares = np.array(columns), (scene.curvatures / scene.curvatures.sum())[None]
    values -= (means := products(values, shares)).astype(np.float32)
    values /= (spreads := np.sqrt(products(values * values, shares)).clip(0.01)).astype(np.float32)
    sizes = np.array(list(map(size_of, atoms)))
    return Pieces(list(atoms), values, np.array(asked), sizes, means[:, 0], spreads[:, 0], n_bends)
