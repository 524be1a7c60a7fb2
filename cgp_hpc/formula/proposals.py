"""Find terms that an output lacks: screen the simplest ones, and let CGP evolve from the best."""

from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

import numpy as np

from ..cartesian.genome import FUNCTION, LEFT, RIGHT, Genome
from ..cartesian.plus import PlusSearch
from ..cartesian.search import Strategy
from ..objectives.gain import Gain, Shortfall, Tariff, gains
from ..programs.algebra import products
from ..programs.functions import arities, code_of, function_at
from .expression import Atom, Call, Sum, add, call, scaled, size_of
from .pieces import Pieces, best_of
from .prices import Prices

FUNCTIONS = ("absolute", "add", "maximum", "minimum", "mul", "soft_step", "sub")
CONSTANTS = (0.0, -1.0, 0.5, 2.0)  # they are tuned afterwards
NODES, SEARCHES, SHORTLIST, MOST_KINKED = 8, 4, 60, 12
DISCOUNT = 0.7  # on prices in a search, where a term gains less than it will once it is tuned
Start = tuple[str, int, int]  # a node's function and sources


class Proposal(NamedTuple):
    promise: float  # its gain less its price
    atoms: tuple[Atom, ...]


def _best_products(left: Shortfall, pieces: Pieces, largest: int) -> list[Start]:
    """Their factors may show nothing by themselves, which would leave evolution with no lead."""
    values, squares = pieces.values, pieces.values * pieces.values
    along = products(values * left.directions[-1], values, symmetric=True)
    whole = products(squares * left.curvatures, squares, symmetric=True)
    a, b = np.triu_indices(len(values))
    too_large = pieces.sizes[a] + pieces.sizes[b] > largest
    prices = np.where(too_large, np.inf, pieces.prices[a] + pieces.prices[b])
    likely = best_of((along * along / (whole + 1e-9))[a, b] * left.most_gain - prices, SHORTLIST)
    a, b = a[likely], b[likely]
    exact = gains(left, values[a] * values[b]) - prices[likely]
    return [("mul", a[index], b[index]) for index in best_of(exact, 2)]


def _best_kinks(left: Shortfall, pieces: Pieces, prices: Prices) -> Iterator[Proposal]:
    """Along a diagonal of two inputs, which evolution would imitate with their product."""
    inputs = [at for at, atom in enumerate(pieces.atoms) if isinstance(atom, int)][:MOST_KINKED]
    a, b = np.take(inputs, np.triu_indices(len(inputs), 1))
    for sign in (1, -1):
        found = gains(left, abs(pieces.values[a] + sign * pieces.values[b]))
        for at in best_of(found, 1):
            line = add(pieces.standardised(a[at]), scaled(pieces.standardised(b[at]), sign))
            [(_, atom)] = call("absolute", line).terms
            yield Proposal(found[at] - 2 * (prices.input + prices.call), (atom,))


def _plant(start: Start, genome: Genome) -> None:
    name, *sources = start
    genome.genes[genome.n_inputs, [FUNCTION, LEFT, RIGHT]] = code_of(name), *sources
    genome.genes[genome.first_output, LEFT] = genome.n_inputs


def _expression(genome: Genome, position: int, pieces: Pieces) -> Sum:
    if position < genome.n_inputs:
        beyond = position - len(pieces.atoms)
        return pieces.standardised(position) if beyond < 0 else Sum(CONSTANTS[beyond])
    code, *sources = genome.genes[position].tolist()
    name, arity, *_ = function_at(code)
    return call(name, *(_expression(genome, source, pieces) for source in sources[:arity]))


def _strategy(evaluations: int) -> Strategy:
    return Strategy(
        nodes=NODES,
        iterations=max(1, evaluations // SEARCHES),
        parents=1,
        offspring=1,
        functions=[code_of(name) for name in FUNCTIONS],
        levels_back=0,
        mutation="single",
        mutation_rate=0,
        neutral_drift=True,
        reorder=False,
        solved_error=0,
    )


def propose(
    left: Shortfall,
    pieces: Pieces,
    prices: Prices,
    largest: int,
    evaluations: int,
    rng: np.random.Generator,
) -> list[Proposal]:
    """The most promising first."""
    bends = (
        gains(left, pieces.values[: pieces.n_bends]) - pieces.prices[: pieces.n_bends]
    ).tolist()
    found = [Proposal(promise, (pieces.atoms[index],)) for index, promise in enumerate(bends)]
    found += _best_kinks(left, pieces, prices) if largest > 1 else ()
    constants = np.array(CONSTANTS, np.float32)[:, None].repeat(pieces.values.shape[1], axis=1)
    inputs, strategy = np.vstack([pieces.values, constants]), _strategy(evaluations)
    charges = np.full(len(arities()), prices.call)
    charges[[code_of("add"), code_of("sub")]] = prices.call / 4
    starts = [("add", 0, len(pieces.atoms)), *_best_products(left, pieces, largest)]
    for start in [*starts, *[None] * SEARCHES][:SEARCHES]:
        labels = np.zeros((len(inputs), 2))
        labels[: len(pieces.atoms)] = np.column_stack([pieces.prices, pieces.sizes])
        if start is None or start[0] == "mul":  # or every search would end at the best bend
            banned = [one for one in range(pieces.n_bends) if one not in (start or ())]
            labels[banned, 1] = largest + 1
        tariff = Tariff(labels * [DISCOUNT, 1], charges * DISCOUNT, largest)
        search = PlusSearch(
            inputs, Gain(left, tariff), strategy, rng, start and partial(_plant, start)
        )
        while not search.finished:
            search.advance()
        best = search.last_generation()[0]
        atoms = [atom for _, atom in _expression(best, int(best.genes[-1, LEFT]), pieces).terms]
        if (
            any(isinstance(one, Call) for one in atoms)
            and (size := sum(map(size_of, atoms))) <= largest
        ):
            promise = float(search.trace()[1][-1]) - (1 - DISCOUNT) * prices.call * size
            found.append(Proposal(promise, tuple(atoms)))
    return sorted(found, key=lambda one: -one.promise)
