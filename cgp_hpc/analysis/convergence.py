"""Convergence curves against evaluations, and the areas under them."""

import numpy as np
import pandas as pd

from ..store.format import join
from ..study.identity import Condition
from .finals import Finals
from .summary import CONDITION

FLAT, EVEN, SUBSTANTIAL = 0.001, 0.15, 0.25
POINTS = 120
CURVE = [*CONDITION, "evaluations", "iteration", "mean", "low", "median", "high", "solved"]
SHAPE = [*CONDITION, "first_gain", "middle_gain", "last_gain", "shape"]
Window = tuple[float, float]  # from so many evaluations to so many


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


def scores_at(traces: list[np.ndarray], clock: str, times: np.ndarray) -> np.ndarray:
    """[run, time]. A run that has stopped keeps its last score."""
    return np.array(
        [trace["train_score"][trace[clock].searchsorted(times, "right") - 1] for trace in traces]
    )


def areas(traces: list[np.ndarray], start: float, end: float, floor: float) -> np.ndarray:
    """By run: its mean training score from `start` to `end` evaluations, on a logarithmic axis.

    No score counts as worse than `floor`, or a random program's huge error would be all of it.
    """
    steps, firsts = join("traces", traces), np.cumsum([0, *map(len, traces[:-1])])
    begins = np.log(steps["evaluations"].clip(start, end))
    ends = np.roll(begins, -1)
    ends[firsts - 1] = np.log(end)
    parts = np.where(ends > begins, (ends - begins) * np.fmax(steps["train_score"], floor), 0)
    return np.add.reduceat(parts, firsts) / np.log(end / start)


class Convergence:
    """For the conditions whose learners search. Errors are positive in all that it gives."""

    def __init__(self, finals: Finals) -> None:
        record = self._record = finals.record
        self._scales = finals.scales
        self._runs = {one: record.runs[rows] for one, rows in finals.rows.items()}
        self._traces = {
            condition: record.details("traces", rows.ravel())
            for condition, rows in finals.rows.items()
            if self._runs[condition]["evaluations"].all()
            and self._runs[condition]["n_traces"].all()
        }

    def _start(self, condition: Condition) -> int:
        return max(trace["evaluations"][0] for trace in self._traces[condition])

    @np.errstate(all="ignore")
    def curves(self) -> pd.DataFrame:
        """From `low` to `high` is the middle 80 % of the runs. `solved` is their share so far."""
        rows = []
        for condition, traces in self._traces.items():
            runs, start = self._runs[condition].ravel(), self._start(condition)
            last = runs[runs["evaluations"].argmax()]
            times = np.unique(np.geomspace(start, last["evaluations"], POINTS).round()).astype(int)
            each = max(last["evaluations"] - start, 1) / max(last["iterations"], 1)
            scores = scores_at(traces, "evaluations", times)
            sign = self._scales[condition.dataset].sign
            band = np.quantile(
                sign * np.fmax(scores, -np.inf), [0.1, 0.5, 0.9], 0, method="nearest"
            )
            solved = np.sort(runs["evaluations"][runs["solved"]]).searchsorted(times, "right")
            columns = times, ((times - start) // each).astype(int), sign * scores.mean(axis=0)
            key = [getattr(condition, name) for name in CONDITION]
            rows += [(*key, *one) for one in zip(*columns, *band, solved / len(runs), strict=True)]
        return pd.DataFrame(rows, columns=CURVE)

    @np.errstate(all="ignore")
    def shapes(self) -> pd.DataFrame:
        rows = []
        for condition, traces in self._traces.items():
            if horizon := self._runs[condition]["iterations"].max():
                thirds = scores_at(traces, "iteration", np.linspace(0, horizon, 4))
                gains = np.diff(thirds.mean(axis=0))
                key = [getattr(condition, name) for name in CONDITION]
                rows.append((*key, *gains, shape(gains) if np.isfinite(gains).all() else ""))
        return pd.DataFrame(rows, columns=SHAPE)

    def span(self, condition: Condition) -> Window | None:
        """The evaluations at which all its curves have begun, and at which the last one ends."""
        if condition not in self._traces:
            return None
        return self._start(condition), int(self._runs[condition]["evaluations"].max())

    @np.errstate(all="ignore")
    def areas(self, condition: Condition, rows: np.ndarray, window: Window) -> np.ndarray:
        """Of these stored runs of a condition, in their shape."""
        scale = self._scales[condition.dataset]
        traces = self._record.details("traces", rows.ravel())
        return scale.sign * areas(traces, *window, scale.sign * scale.chance).reshape(rows.shape)
