"""An evolved program as a predictor."""

import numpy as np

from ..programs.evaluate import evaluate
from ..programs.program import NODE, Program
from ..programs.trim import trimmed, used_inputs
from ..registry import DECODERS
from . import Candidate
from .settings import Settings


def as_candidate(program: Program, settings: Settings) -> Candidate:
    active = trimmed(program)

    def predict(inputs: np.ndarray) -> np.ndarray:
        return DECODERS[settings.rule].predict(evaluate(active, inputs))

    return Candidate(predict, used_inputs(active), program, len(active.nodes))


def load_evaluator() -> None:
    evaluate(Program(1, np.empty(0, NODE), np.zeros(1, int)), np.zeros((1, 1), np.float32))
