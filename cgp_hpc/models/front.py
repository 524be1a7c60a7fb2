"""Fit a formula to a table, and keep its front: the best formula found at each smaller size."""

import time
from collections.abc import Callable, Sequence

import numpy as np

from ..data.dataset import Dataset
from ..formula.conversion import as_program
from ..formula.expression import atoms_in
from ..formula.units import EXACT, Columns
from ..learners.formula import Grower, Point
from ..programs.evaluate import evaluate
from ..programs.program import Program
from ..programs.trim import keep_only, needed_positions
from ..tasks.task import Problem
from .assemble import assemble, describe_inputs, nodes_of
from .format import Rounding
from .model import Model
from .readable import unit_of

# Numbers are rounded by the first of these that moves the outputs by under UNNOTICED of the noise.
TOLERANCES, UNNOTICED = (3e-3, 1e-3, 3e-4, 1e-4, 2e-5), 0.02
LEAST_NOISE = 2e-3  # of the outputs' spread, so that an exact law prints short too
CHECKED_ROWS = 10_000


def grow(
    grower: Grower, deadline: float, report: Callable[[Grower], object] = bool
) -> tuple[list[Point], str]:
    """Return its front, largest first, and what ended it: "done", "time_limit" or "interrupt"."""
    try:
        report(grower)
        while not grower.finished and time.monotonic() < deadline:
            grower.advance()
            report(grower)
        return list(grower.points()), "done" if grower.finished else "time_limit"
    except KeyboardInterrupt:
        return list(grower.points(hurried=True)), "interrupt"


class Front:
    """It holds no training rows. Its models' numbers are rounded, so that they print short."""

    def __init__(
        self,
        grower: Grower,
        points: list[Point],
        dataset: Dataset,
        inputs: np.ndarray,
        problem: Problem,
        stands_for: Sequence[int],
    ) -> None:
        self.points, self._inputs = points, describe_inputs(dataset, inputs)
        terms = (atom for one in points[0].formula for _, atom in one.terms)
        used = [atom for term in terms for atom in atoms_in(term) if isinstance(atom, int)]
        self._limits = {index: grower.limits[index] for index in used}
        self._columns = Columns({at: unit_of(self._inputs[at]) for at in used}, self._limits)
        self._tolerance = self._choose_tolerance(problem, has_classes=bool(dataset.classes))
        program = self._program(points[0], self._tolerance)
        self.largest = assemble(dataset, self._inputs, program, grower.settings.rule, stands_for)

    def _choose_tolerance(self, problem: Problem, has_classes: bool) -> float:
        rows, point = problem.inputs[:, :: 1 + problem.n_rows // CHECKED_ROWS], self.points[0]
        exact = evaluate(as_program(point.formula, len(rows), self._limits), rows).astype(float)
        noise = 1.0 if has_classes else max(point.train_loss**0.5, LEAST_NOISE * exact.std())
        for tolerance in TOLERANCES:
            moves = evaluate(self._program(point, tolerance), rows) - exact
            if np.sqrt((moves * moves).mean()) <= UNNOTICED * noise:
                return tolerance
        return EXACT

    def _program(self, point: Point, tolerance: float) -> Program:
        short = self._columns.rounded(self._columns.from_inputs(point.formula), tolerance)
        return as_program(self._columns.to_inputs(short), len(self._inputs), self._limits)

    def model(self, terms: int) -> Model:
        """The largest with at most so many terms. It reads no column that `largest` does not."""
        point = next(point for point in self.points if point.terms <= terms)
        needed = needed_positions(program := self._program(point, self._tolerance))
        inputs = [one for one, is_needed in zip(self._inputs, needed, strict=False) if is_needed]
        program = keep_only(program, needed)
        own = {"inputs": inputs, "nodes": nodes_of(program), "outputs": program.outputs.tolist()}
        return self.largest.model_copy(update=own | {"rounding": Rounding()})
