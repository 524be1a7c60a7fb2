"""Find a piece that one of the sums inside a term lacks. Evolution only adds whole terms."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from ..objectives.gain import gains
from ..programs.algebra import products
from .derivatives import Traced, argument_slopes
from .expression import OF_POSITIVES, Atom, Call, Sum, size_of
from .pieces import Pieces, best_of
from .scene import Scene

Path = tuple[int, ...]  # an argument's place, and then perhaps a term's and an argument's again
SHORTLIST = 32


def _inner_sums(atom: Atom, traced: Traced, outer: Any) -> Iterator[tuple[Path, np.ndarray]]:
    """With the output's slope in each."""
    if isinstance(atom, int) or atom.pinned or atom.name in OF_POSITIVES:
        return
    for at, slope in enumerate(argument_slopes(atom, traced, outer)):
        yield (at,), slope
        for index, (weight, inner) in enumerate(atom.arguments[at].terms):
            for path, deeper in _inner_sums(inner, traced.inner[at].inner[index], slope * weight):
                yield (at, index, *path), deeper


def _with_piece(atom: Any, path: Path, piece: Atom) -> Call:
    arguments = list(atom.arguments)
    terms = list(arguments[path[0]].terms)
    if path[1:]:
        weight, inner = terms[path[1]]
        terms[path[1]] = weight, _with_piece(inner, path[2:], piece)
    elif all(inner != piece for _, inner in terms):
        terms.append((0.0, piece))
    arguments[path[0]] = arguments[path[0]]._replace(terms=tuple(terms))
    return Call(atom.name, tuple(arguments))


def widened(scene: Scene, pieces: Pieces, largest: int) -> tuple[int, Sum] | None:
    """A term's place, and the output with the best piece inside that term, at a weight of 0."""
    one, traces = scene.fit.formula[scene.output], scene.fit.terms[scene.output]
    openings = [
        (place, path, room, slope[scene.lanes])
        for place, (weight, atom) in enumerate(one.terms)
        if (room := largest - size_of(atom)) > 0
        for path, slope in _inner_sums(atom, traces[place].traced, weight)
    ]
    if not openings:
        return None
    places, paths, rooms, columns = zip(*openings, strict=True)
    left, slopes, values = scene.shortfall(range(len(traces))), np.array(columns), pieces.values
    prices = np.where(pieces.sizes <= np.array(rooms)[:, None], pieces.prices, np.inf)
    along = products(slopes * left.directions[-1], values)
    whole = products(slopes * slopes * left.curvatures, values * values)
    rough = along * along / (whole + 1e-9) * left.most_gain - prices
    sums, chosen = np.divmod(best_of(rough.ravel(), SHORTLIST), len(values))
    promises = gains(left, slopes[sums] * values[chosen]) - prices[sums, chosen]
    if not promises[best := promises.argmax()] > 0:
        return None
    place, terms = places[sums[best]], list(one.terms)
    weight, atom = terms[place]
    terms[place] = weight, _with_piece(atom, paths[sums[best]], pieces.atoms[chosen[best]])
    return place, one._replace(terms=tuple(terms))
