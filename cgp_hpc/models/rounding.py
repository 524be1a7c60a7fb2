"""How far a model's formula, in real numbers, is the model, which computes in float32."""

from typing import Any

import numpy as np

from ..registry import FUNCTIONS
from .format import Definition, Rounding, Values
from .formulas import node_lines, symbols_of

FLOAT32 = np.finfo(np.float32)


@np.errstate(all="ignore")
def measure_rounding(model: Definition, values: Values, n_rows: int) -> Rounding:
    """Float64 stands for real numbers, except on the rows that leave the range of float32."""
    symbols, known = symbols_of(model), dict[str, Any]()
    for symbol, one in zip(symbols, model.inputs, strict=False):
        known[symbol] = sum((part.compute(values) for part in one.parts), np.zeros(n_rows))
    scalars = (one.scalar for one in FUNCTIONS.values() if one.scalar)
    known |= {one.symbol: np.vectorize(one.compiled, [float]) for one in scalars}
    strays = np.zeros(n_rows, np.bool_)
    for node, (symbol, formula) in zip(
        model.nodes, node_lines(model, "numpy", symbols), strict=True
    ):
        # The formula is a registered function's own, on symbols that were made here.
        value = known[symbol] = np.zeros(n_rows) + eval(formula, {"np": np}, known)
        is_nonzero = (value != 0) | (node.function == "exp")
        strays |= ~(abs(value) <= FLOAT32.max) | (is_nonzero & (abs(value) < FLOAT32.tiny))
    outputs = model.compute(values, n_rows)
    real = np.array([known[symbols[position]] for position in model.outputs])
    slack = 0 if model.classes else 1e-3
    same = np.isclose(model.decide(outputs), model.decide(real), slack, 0, equal_nan=True)
    return Rounding(
        rows=n_rows,
        differing=(~same.reshape(n_rows, -1).all(axis=1)).sum(),
        out_of_range=strays.sum(),
        undefined=np.isnan(outputs).any(axis=0).sum(),
    )
