"""Run a finished program with the same arithmetic as the search that found it."""

import numpy as np

from ..compiler.lanes import WIDTH, aligned_blocks
from .program import CONSTANT, Program
from .steps import ARGUMENTS, STEP, interpreter
from .trim import used_inputs

WORKSPACE = 2**15  # blocks, so 2 MB


def evaluate(program: Program, inputs: np.ndarray) -> np.ndarray:
    """From float32 [input, row] to [output, row]."""
    n_inputs, n_rows = inputs.shape
    positions = n_inputs + len(program.nodes)
    n_blocks = min(WORKSPACE // positions, n_rows // WIDTH) | 1
    values = aligned_blocks(positions * n_blocks)
    columns = values.reshape(positions, -1)
    columns[:n_inputs] = 0
    steps = np.empty(len(program.nodes), STEP)
    steps["function"], steps["value"] = program.nodes["function"], program.nodes["value"]
    steps["result"] = np.arange(n_inputs, positions) * n_blocks
    for field, positions_read in zip(ARGUMENTS, program.nodes["arguments"].T, strict=True):
        steps[field] = positions_read.astype(np.int64).clip(0) * n_blocks
    last_code = steps["function"].max(where=steps["function"] != CONSTANT, initial=0)
    tile, compute = np.arange(n_blocks, dtype=np.uint32), interpreter(last_code).kernel
    used = np.flatnonzero(used_inputs(program))
    outputs = np.empty((len(program.outputs), n_rows), np.float32)
    for start in range(0, n_rows, n_blocks * WIDTH):
        count = min(n_blocks * WIDTH, n_rows - start)
        columns[used, :count] = inputs[used, start : start + count]
        compute(values, steps, tile)
        outputs[:, start : start + count] = columns[program.outputs, :count]
    return outputs
