"""From what a run gave to rows of the stored tables, and back. Workers import this."""

from typing import Any

import numpy as np

from ..programs.program import CONSTANT, NODE, Program
from ..registry import FUNCTIONS
from ..runs.result import Result
from ..study.identity import Run
from .format import CONSTANT_CODE, DETAILS, FAILURE, RUN, Batch


def _table(dtype: np.dtype, columns: Any) -> np.ndarray:
    """Fields are taken by name, so a change to live code cannot shift a stored one."""
    if not dtype.names or not len(columns):
        return np.array(columns, dtype)
    table = np.empty(len(columns[dtype.names[0]]), dtype)
    for name in dtype.names:
        table[name] = columns[name]
    return table


def _row(dtype: np.dtype, run: Run, config: int, values: dict[str, Any]) -> np.ndarray:
    which = {"run_id": run.id, "stage": run.stage, "repeat": run.repeat, "fold": run.fold}
    values = values | which | {"config": config, "digest": 0}  # the writer knows the digest
    return np.array([tuple(values[name] for name in dtype.names or ())], dtype)


def encode(run: Run, config: int, result: Result) -> Batch:
    """`config` is the run's row in the stored table of configs."""
    batch = {name: _table(dtype, result.details.get(name, [])) for name, dtype in DETAILS.items()}
    counts = {f"n_{name}": len(rows) for name, rows in batch.items()}
    return batch | {"runs": _row(RUN, run, config, result.figures | counts)}


def encode_failure(run: Run, config: int, cause: str) -> Batch:
    text = np.frombuffer(cause.encode(errors="replace"), np.uint8)
    return {"failures": _row(FAILURE, run, config, {"n_tracebacks": len(text)}), "tracebacks": text}


def as_program(tables: Batch, functions: list[str]) -> Program:
    """From a run's `nodes`, `outputs` and `inputs`, and the record's names for functions."""
    nodes, here = _table(NODE, tables["nodes"]), list(FUNCTIONS)
    live_codes = np.full(CONSTANT_CODE + 1, CONSTANT)
    for code in set(nodes["function"].tolist()) - {CONSTANT_CODE}:
        FUNCTIONS.require(functions[code])
        live_codes[code] = here.index(functions[code])
    nodes["function"] = live_codes[nodes["function"]]
    return Program(int(tables["inputs"]["kept"].sum()), nodes, tables["outputs"].copy())
