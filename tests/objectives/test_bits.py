import numpy as np
import plain
import pytest
from decisions import (
    GATES,
    STRATEGY,
    Case,
    assert_decides_like_the_plain_search,
    finish,
    new_search,
    random_circuit,
)

from cgp_hpc.errors import InputError
from cgp_hpc.objectives.bits import Bits
from cgp_hpc.programs.functions import code_of
from cgp_hpc.registry import FUNCTIONS

CIRCUIT = STRATEGY._replace(functions=GATES, solved_error=0)
EVERY_GATE = [code_of(name) for name, function in FUNCTIONS.items() if function.gate]


@pytest.mark.parametrize(
    ("n_outputs", "n_rows", "cared_for", "variant"),
    [
        (1, 8, 1, {}),
        (1, 1025, 1, {"functions": EVERY_GATE}),
        (3, 33, 0.5, {"functions": EVERY_GATE}),
        (5, 1024, 1, {"parents": 3, "mutation": "point"}),
        (4, 9000, 0.7, {"solved_error": 0.2, "iterations": 60}),
        (108, 64, 0.9, {"nodes": 300}),
    ],
)
def test_decisions(n_outputs, n_rows, cared_for, variant):
    case = random_circuit(np.random.default_rng(n_rows), 6, n_outputs, n_rows, cared_for)
    assert_decides_like_the_plain_search(case, CIRCUIT._replace(**variant), 0)


def test_one_bit_counts_among_twenty_inputs():
    inputs = (np.arange(2**20) >> np.arange(20)[:, None] & 1).astype(np.uint8)
    targets = inputs[:1] & inputs[19:]
    targets[0, -2] ^= 1
    case = Case(inputs, lambda: Bits(targets), None)
    search = finish(new_search(case, CIRCUIT._replace(nodes=10, iterations=2000), 0))
    assert not search.solved
    assert search.trace()[1][-1] == 1 - 2**-20
    assert (plain.all_outputs(search.last_generation()[0], inputs) != targets).sum() == 1


def test_only_gates_make_a_circuit():
    with pytest.raises(InputError, match="'add' is not one"):
        new_search(random_circuit(np.random.default_rng(0), 2, 1, 4), STRATEGY, 0)
