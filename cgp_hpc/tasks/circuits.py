"""Boolean circuits. Values are bits [input, row], and labels bits [row, output] or DONT_CARE."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from ..data.dataset import Column, Dataset
from ..data.reading.truth_tables import (
    DONT_CARE,
    MOST_INPUTS,
    TruthTable,
    all_rows,
    read_truth_table,
)
from ..registry import DECODERS, FUNCTIONS, METRICS, PROBLEMS, TASKS
from .task import Decoder, Metric, NamedProblem, Problem, Task

NAME = "circuit"
GATES = ("and", "nand", "nor", "or")


def _as_dataset(table: TruthTable) -> Dataset:
    columns, names = tuple(map(Column, table.input_names)), " ".join(table.output_names)
    return Dataset(table.inputs, table.outputs, columns, names, task=NAME)


class Circuit(Task):
    splits_rows = False
    ranks_by = "cost"
    inputs = "bits"
    suffixes = (".pla", ".plu", ".tt")

    def defaults(self, learner: str) -> dict[str, Any]:
        return {"score": "right_bits", "functions": GATES, "solved_error": 0.0, "scale": False}

    def unsuitable(self, settings: dict[str, Any]) -> str | None:
        if settings["learner"] != "cgp":
            return "which needs learner: cgp"
        if settings["loss"] != "score":
            return "which is trained on its right bits, and takes no other loss"
        if settings["scale"]:
            return "whose inputs are not scaled, so it needs scale: false"
        if not set(settings["constants"]) <= {0, 1}:
            return "whose constants can only be 0 and 1"
        for name in sorted(set(settings["functions"]) - set(GATES)):
            if not FUNCTIONS[name].gate:
                gates = ", ".join(key for key, one in FUNCTIONS.items() if one.gate)
                return f"whose functions are gates ({gates}), and '{name}' is not one"
        return None

    def read(self, path: Path) -> Dataset:
        return _as_dataset(read_truth_table(path))

    def summary(self, dataset: Dataset) -> str:
        rows, outputs = dataset.labels.shape
        open_bits = np.count_nonzero(dataset.labels == DONT_CARE)
        text = f"a circuit of {len(dataset.columns)} inputs, {outputs:,} outputs and {rows:,} rows"
        return text + f", with {open_bits:,} don't-cares" * bool(open_bits)

    def output_names(self, dataset: Dataset) -> list[str]:
        return dataset.target.split()

    def n_outputs(self, dataset: Dataset) -> int:
        return int(dataset.labels.shape[1])


def bits(y: np.ndarray) -> np.ndarray:
    """A bit for each output: 1 where it is above 0."""
    return (y > 0).T.astype(np.int8)


def _cared_for(targets: np.ndarray) -> int:
    return int(np.count_nonzero(targets != DONT_CARE))


def _right_bits(predicted: np.ndarray, targets: np.ndarray) -> np.ndarray:
    """As 1 less the wrong share, so that it equals the search's own figure to the last bit."""
    total = _cared_for(targets)
    return np.array(1 - (total - np.count_nonzero(predicted == targets)) / total)


def _best_constants(targets: np.ndarray) -> float:
    ones, zeros = ((targets == bit).sum(axis=0) for bit in (1, 0))
    return float(np.maximum(ones, zeros).sum() / _cared_for(targets))


def _objective(problem: Problem) -> Any:
    from ..objectives.bits import Bits  # checking a study loads no compiler

    return Bits(problem.targets.T, problem.targets.T != DONT_CARE)


def circuit_of(inputs: np.ndarray, outputs: np.ndarray) -> Dataset:
    """Both are [column, row]."""
    return _as_dataset(TruthTable.unnamed(inputs, outputs.T))


def _binary(numbers: np.ndarray, width: int) -> np.ndarray:
    """[bit, row], the most significant first."""
    return np.array([numbers >> place & 1 for place in reversed(range(width))], np.uint8)


def _parity(count: int) -> Dataset:
    return circuit_of(inputs := all_rows(count), 1 - inputs.sum(axis=0, keepdims=True) % 2)


def _encoder(count: int) -> Dataset:
    return circuit_of(np.eye(count, dtype=np.uint8), all_rows(count.bit_length() - 1))


def _decoder(width: int) -> Dataset:
    return circuit_of(all_rows(width), np.eye(2**width, dtype=np.uint8))


def _multiplier(width: int) -> Dataset:
    first, second = np.divmod(np.arange(4**width, dtype=np.int32), 2**width)
    return circuit_of(all_rows(2 * width), _binary(first * second, 2 * width))


def _adder(width: int) -> Dataset:
    both, carry = np.divmod(np.arange(2 * 4**width, dtype=np.int32), 2)
    total = (both >> width) + both % 2**width + carry
    return circuit_of(all_rows(2 * width + 1), _binary(total, width + 1))


FAMILIES: dict[str, tuple[Callable[[int], Dataset], Any]] = {
    "parity": (_parity, range(2, MOST_INPUTS + 1)),
    "encode": (_encoder, [2**width for width in range(1, 7)]),
    "decode": (_decoder, range(1, 9)),
    "multiply": (_multiplier, range(1, MOST_INPUTS // 2 + 1)),
    "adder": (_adder, range(1, (MOST_INPUTS + 1) // 2)),
}

TASKS.add(NAME, Circuit(NAME))
DECODERS.add("bits", Decoder(bits))
METRICS.add(
    "right_bits",
    Metric(
        "share of right bits", NAME, _right_bits, _best_constants, _cared_for, _objective, "bits"
    ),
)
for family, (make, sizes) in FAMILIES.items():
    for size in sizes:
        PROBLEMS.add(f"{family}-{size}", NamedProblem(NAME, partial(make, size)))
