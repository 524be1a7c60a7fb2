"""From a program's outputs to predictions, and from predictions to a score."""

import numpy as np


def winners(outputs: np.ndarray) -> np.ndarray:
    """By row: the largest output, the last of equals, NaN lowest. A lone output gives 0 or 1."""
    if len(outputs) == 1:
        return (outputs[0] > 0).astype(np.intp)
    return len(outputs) - 1 - np.fmax(outputs[::-1], -np.inf).argmax(axis=0)


def score(predicted: np.ndarray, targets: np.ndarray, balanced: bool = True) -> float:
    """The mean recall of the classes present or, if not balanced, plain accuracy."""
    correct = predicted == targets
    if not balanced:
        return float(correct.mean())
    counts = np.bincount(targets)
    return float((np.bincount(targets, correct)[counts > 0] / counts[counts > 0]).mean())
