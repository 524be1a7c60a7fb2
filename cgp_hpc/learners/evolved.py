"""An evolved program as a predictor."""

import numpy as np

from ..compiler import disk_cache
from ..programs.evaluate import compute, evaluate
from ..programs.program import NODE, Program
from ..programs.trim import mark_arguments, trimmed, used_inputs
from ..tasks.metrics import RULES
from . import Candidate
from .settings import Settings


def as_candidate(program: Program, settings: Settings) -> Candidate:
    active = trimmed(program)

    def predict(inputs: np.ndarray) -> np.ndarray:
        return RULES[settings.rule](evaluate(active, inputs))

    return Candidate(predict, used_inputs(active), program, len(active.nodes))


def _warm_up() -> None:
    evaluate(Program(1, np.empty(0, NODE), np.zeros(1, int)), np.zeros((1, 1), np.float32))


def load_evaluator() -> None:
    disk_cache.load((compute, mark_arguments), _warm_up)
