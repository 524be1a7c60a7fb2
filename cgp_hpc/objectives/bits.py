"""Wrong bits of a circuit. Each bit of a lane is a row, so a block holds 1,024 of them."""

import functools
from collections.abc import Sequence
from fractions import Fraction
from typing import NamedTuple

import numpy as np

from ..compiler.lanes import WIDTH, count_lane_bits, from_bits, load, store, to_bits, total
from ..errors import InputError
from ..programs.functions import function_at
from ..registry import FUNCTIONS
from .objective import Objective, in_blocks
from .outputs import OutputErrors, new_errors
from .trial import Trial, output_block


def _packed(bits: np.ndarray) -> np.ndarray:
    """From [column, row] to int32 [column, lane]. The bits beyond the last row are 0."""
    packed = np.packbits(bits > 0, axis=1, bitorder="little")
    return in_blocks(packed, 0, width=4 * WIDTH).view(np.int32)


@functools.cache
def _terms(truth: str) -> tuple[int, ...]:
    """Which of 1, a, b and a & b give this gate when joined by xor, as masks."""
    neither, only_b, only_a, both = (-int(bit) for bit in truth for _ in range(4 // len(truth)))
    return neither, neither ^ only_a, neither ^ only_b, neither ^ only_a ^ only_b ^ both


class Table(NamedTuple):
    wanted: np.ndarray  # [output, lane]
    cared_for: np.ndarray
    terms: np.ndarray  # [function, term]

    def compute(self, trial: Trial, tile: np.ndarray, interpreter: int) -> None:
        """One formula serves every gate: a branch would be mispredicted, and take longer."""
        for step in trial.steps:
            terms = self.terms[np.uint32(step.function)]
            one, with_a, with_b, with_both = terms[0], terms[1], terms[2], terms[3]
            left, right, result = step.a, step.b, step.result
            for block in tile:
                a = to_bits(load(trial.values, left + block))
                b = to_bits(load(trial.values, right + block))
                value = (a & with_a) ^ one ^ (b & ((a & with_both) ^ with_b))
                store(trial.values, result + block, from_bits(value))

    def output_error(self, trial: Trial, output: int, tile: np.ndarray) -> int:
        wanted, cared_for = self.wanted[output], self.cared_for[output]
        counts = load(wanted, 0) & 0
        for block in tile:
            wrong = to_bits(output_block(trial, output, block)) ^ load(wanted, block)
            counts = counts + count_lane_bits(wrong & load(cared_for, block))
        return total(counts)


class Bits(Objective):
    """The score is the share of right bits, among those cared for.

    Inputs, targets and `care` are [column, row], and 0 or 1.
    """

    def __init__(self, targets: np.ndarray, care: np.ndarray | None = None) -> None:
        care = np.ones(targets.shape, np.bool_) if care is None else care
        gates = (function.gate for function in FUNCTIONS.values())
        terms = np.array([_terms(gate.truth if gate else "0") for gate in gates], np.int32)
        self._table = Table(_packed(targets), _packed(care), terms)
        self._count = max(int(np.count_nonzero(care)), 1)
        self.n_outputs, self.n_lanes = self._table.wanted.shape

    def interpreter(self, functions: Sequence[int]) -> int:
        for function in map(function_at, functions):
            if not function.gate:
                raise InputError(f"a circuit needs gates, and '{function.name}' is not one")
        return 0

    def arrange(self, inputs: np.ndarray) -> np.ndarray:
        return _packed(inputs).view(np.float32)

    def new_state(self, parents: int, offspring: int) -> OutputErrors:
        return new_errors(self._table, self.n_outputs, parents, offspring)

    def goal(self, solved_error: float) -> int:
        return int(Fraction(str(solved_error)) * self._count)

    def score(self, errors: np.ndarray) -> np.ndarray:
        return 1 - errors / self._count
