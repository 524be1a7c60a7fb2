"""What one output of a formula lacks, on the rows that its next term is searched on."""

import math

import numpy as np

from ..objectives.gain import Shortfall, shortfall
from ..objectives.objective import in_blocks
from .rows import draw
from .tuning import ON_WEIGHT, Fitted, Scale, slopes_of

LEAST_STIFFNESS = 1e-6


class Scene:
    """Its gains are in the units of prices."""

    def __init__(
        self,
        fit: Fitted,
        output: int,
        scale: Scale,
        most: int,
        rng: np.random.Generator,
        *,
        wary: bool = True,
    ) -> None:
        """With more rows than `most`, the doubtful ones are the likelier to be drawn."""
        self.fit, self.output, self._scale = fit, output, scale
        rows, errors = fit.rows, fit.losses.errors[output]
        # A Newton step promises too much for a row that is far out, so such a row is made stiffer.
        outlying = wary * errors * errors / (4 * scale.noise) + LEAST_STIFFNESS
        stiffness = np.maximum(fit.losses.variances[output], outlying)
        pulls, curvatures, self._unit = rows.weights * errors, rows.weights * stiffness, scale.unit
        self.lanes: np.ndarray | slice = slice(None)
        if len(pulls) > most:
            self.lanes, whole = draw(curvatures, most, rng), float(curvatures.sum(dtype=float))
            pulls = pulls[self.lanes] * (whole / most / curvatures[self.lanes])
            curvatures = np.full(most, whole / most, np.float32)
            self._unit = max(scale.unit, float((pulls * pulls).sum(dtype=float)) / whole)
        self._pulls, self.curvatures = pulls, curvatures
        # The prior holds a new term's weight back, as if every row were this much stiffer.
        self._doubt = (
            curvatures / stiffness[self.lanes] * (ON_WEIGHT * scale.tension / rows.n_cases)
        )
        self.inputs = np.ascontiguousarray(rows.inputs[:, self.lanes])
        self.left = self.shortfall(loose=range(0))

    def shortfall(self, loose: range) -> Shortfall:
        """What is left if the weights are refitted, and the numbers inside these terms."""
        numbers, priors, slopes = slopes_of(self.fit, self.output, loose)
        # A number's prior is like one more row, which only that number affects.
        precisions = in_blocks(np.array(priors, np.float32) * self._scale.tension, 0)
        marks = in_blocks(np.eye(len(slopes), dtype=np.float32), 0)
        pulls = np.append(self._pulls, -precisions * in_blocks(np.array(numbers, np.float32), 0))
        left = shortfall(
            np.hstack([[one[self.lanes] for one in slopes], marks]),
            pulls / math.sqrt(self._unit),
            np.append(self.curvatures, precisions),
        )
        directions = left.directions[:, : len(self._pulls)].copy()
        return Shortfall(self.curvatures + self._doubt, directions, left.most_gain)
