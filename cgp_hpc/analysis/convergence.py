"""Mean convergence curves, and their shapes."""

import numpy as np
import pandas as pd

from .summary import CONDITION

FLAT, EVEN, SUBSTANTIAL = 0.001, 0.15, 0.25
POINTS = 120


def shape(gains: np.ndarray) -> str:
    """From the gain in mean training score in each third of the iterations."""
    if gains.sum() < FLAT:
        return "flat"
    first, middle, last = shares = gains / gains.sum()
    if np.ptp(shares) < EVEN:
        return "steady"
    if middle > max(first, last):
        return "slow, fast, slow"
    if middle < min(first, last) and min(first, last) >= SUBSTANTIAL:
        return "fast, slow, fast"
    return "fast to slow" if first > last else "slow to fast"


def scores_at(traces: list[np.ndarray], iterations: np.ndarray) -> np.ndarray:
    """[run, iteration]. A run that has stopped keeps its last score."""
    return np.array(
        [
            trace["train_score"][np.searchsorted(trace["iteration"], iterations, "right") - 1]
            for trace in traces
        ]
    )


def curves_and_shapes(
    runs: pd.DataFrame, traces: dict[int, np.ndarray]
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The band of a curve holds the middle 80 % of its runs."""
    curves, shapes = [], []
    for condition, members in runs.groupby(CONDITION):
        if not (horizon := members["iterations"].max()):
            continue
        own = [traces[row] for row in members.index]
        iterations = np.unique(np.append(np.geomspace(1, horizon, POINTS).round(), 0)).astype(int)
        scores = scores_at(own, iterations)
        points = zip(
            iterations, scores.mean(axis=0), *np.quantile(scores, [0.1, 0.9], axis=0), strict=True
        )
        curves += [(*condition, *point) for point in points]
        gains = np.diff(scores_at(own, np.linspace(0, horizon, 4)).mean(axis=0))
        shapes.append((*condition, *gains, shape(gains)))
    return (
        pd.DataFrame(curves, columns=[*CONDITION, "iteration", "mean", "low", "high"]),
        pd.DataFrame(
            shapes, columns=[*CONDITION, "first_gain", "middle_gain", "last_gain", "shape"]
        ),
    )
