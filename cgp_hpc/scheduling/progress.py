"""Runs done and time left: a bar on a terminal or in a notebook, and plain lines in a log."""

import sys
import time
from datetime import timedelta
from typing import Self

import numpy as np

from ..study.identity import Config


def describe_failed(failure: np.void, configs: list[Config]) -> str:
    condition, settings, _ = configs[failure["config"]]
    which = f"{failure['stage'].decode()} repeat {failure['repeat']}, fold {failure['fold']}"
    return f"{failure['run_id'].decode()} ({condition}, {settings.beyond_defaults()}, {which})"


class Progress:
    """Time left is the expected work that remains, at the pace so far.

    slurm/sweep.sh compares the lines' counts, so the start and the first commit each get one.
    """

    def __init__(self, done: int, total: int) -> None:
        self._done, self._total = done, total
        self._worked = self._work_left = 0.0
        self._started = time.monotonic()
        self._next_line = 0.0
        self._has_moved = False
        self._bar = None
        if sys.stderr.isatty() or "ipykernel" in sys.modules:
            from tqdm import tqdm

            self._bar = tqdm(total=total, initial=done, miniters=0, bar_format="{bar:30} {desc}")

    def __enter__(self) -> Self:
        self.advance(0, 0, 0)
        return self

    def __exit__(self, *_: object) -> None:
        if self._bar is None:
            print(self._text(), file=sys.stderr, flush=True)
        else:
            self._bar.close()

    def _text(self) -> str:
        elapsed = time.monotonic() - self._started
        text = f"{self._done:,} of {self._total:,} runs done in {timedelta(seconds=round(elapsed))}"
        if self._has_moved and self._done < self._total:
            left = elapsed * max(self._work_left, 0) / self._worked
            return f"{text}, about {timedelta(seconds=round(left))} left"
        return text

    def advance(self, runs: int, work: float, work_left: float) -> None:
        self._done += runs
        self._worked += work
        self._work_left = work_left
        elapsed = time.monotonic() - self._started
        is_due = elapsed >= self._next_line or (runs and not self._has_moved)
        if self._bar is not None:
            self._bar.set_description_str(self._text(), refresh=False)
            self._bar.update(runs)
        elif is_due and self._done < self._total:
            print(self._text(), file=sys.stderr, flush=True)
            self._next_line = elapsed + min(max(5, elapsed / 4), 300)
        self._has_moved |= work > 0  # the first commit alone gives no pace
