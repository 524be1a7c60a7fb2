"""Rank 0's loop: keep the workers fed, commit what they return, and release what that unlocks.

There is no barrier between the stages. A condition's settings are selected as soon as its own
tuning is complete, and its final runs then go ahead of all cheaper work. Likewise a race's
next round waits only for its own condition's.
"""

import sys
from collections import Counter
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor

import numpy as np

from ..analysis.posterior import Contest
from ..analysis.stages import open_contest
from ..errors import CgpError, Stopped
from ..parallel import signals
from ..parallel.pool import Pool, Reply
from ..store.encode import encode_failure
from ..store.format import Batch
from ..store.ledger import Ledger
from ..store.writer import Writer
from ..study.cost import Costs
from ..study.identity import FINAL, TUNING, Condition
from .backlog import Backlog
from .progress import Progress, describe_failed
from .worker import Job, Outcome, Share, run_chunk, run_of, run_step

MOST_FAILURES_SHOWN = 20
MOST_CRASHES = 3  # a process may be killed for reasons of its own, but hardly so often in one run
CONTEST_SECONDS = 1.0


class Scheduler:
    def __init__(self, job: Job, ledger: Ledger, writer: Writer) -> None:
        self._design, self._ledger, self._writer = job.design, ledger, writer
        self._backend = ledger.catalogue.options["ranking"]["backend"]
        self._backlog = Backlog()
        self._contests: list[Contest] = []
        self._tuning_left: Counter[Condition] = Counter()
        self._asked: Counter[Condition] = Counter()  # tuning runs, in the rounds queued so far
        self._later_work: dict[Condition, float] = {}  # expected, in the other rounds
        self._reused = 0  # stored runs that the study has come to use since progress was shown
        self._tracebacks: set[str] = set()
        self.committed = self.failed = 0
        self._seconds = {stage: np.zeros(len(ledger.configs)) for stage in (TUNING, FINAL)}
        self._urgency: dict[Condition, float] = {}
        self._work_left = 0.0
        costs = {name: Costs(one, job.design.folds) for name, one in job.datasets.items()}
        for condition, candidates in ledger.grid.candidates.items():
            rows = [ledger.index[config] for config in candidates]
            for stage, seconds in self._seconds.items():
                seconds[rows] = [costs[condition.dataset].seconds(one, stage) for one in candidates]
            self._urgency[condition] = float(self._seconds[FINAL][rows].max())
            if condition in ledger.chosen:
                self._queue(ledger.chosen[condition], FINAL)
            else:
                self._work_left += self._expected_final_work(condition)
            # Damage can take tuning runs from under a selection, which then still stands.
            if ledger.grid.is_tuned(condition):
                self._tune(condition)
        self._reused = 0  # so far, all are in the ledger's own count

    @property
    def has_work(self) -> bool:
        return bool(self._backlog.runs or self._contests)

    def _expected_final_work(self, condition: Condition) -> float:
        return self._urgency[condition] * self._ledger.grid.instances[FINAL]

    def _expected_work(self, runs: np.ndarray) -> float:
        return sum(
            float(seconds[runs["config"][runs["stage"] == stage.encode()]].sum())
            for stage, seconds in self._seconds.items()
        )

    def _queue(self, row: int, stage: str) -> int:
        config, missing = self._ledger.configs[row], self._ledger.missing(row, stage)
        seconds = float(self._seconds[stage][row])
        self._backlog.add(
            Share(row, config, stage, missing, seconds, self._urgency[config.condition])
        )
        self._work_left += seconds * len(missing)
        return len(missing)

    def _tune(self, condition: Condition) -> None:
        """With none of its runs in hand: queue the round that it has reached, or its selection."""
        ledger, rivals = self._ledger, self._ledger.rounds(condition)[-1]
        left = self._tuning_left[condition] = sum(self._queue(row, TUNING) for row in rivals[::-1])
        asked = ledger.count_asked(condition)
        self._reused += asked - self._asked[condition] - left
        later = (ledger.grid.count_tuning(condition) - asked) * self._seconds[TUNING][rivals].mean()
        self._work_left += later - self._later_work.get(condition, 0)
        self._asked[condition], self._later_work[condition] = asked, later
        if not left:
            del self._tuning_left[condition]
            if contest := open_contest(ledger, condition, self._backend):
                self._contests.append(contest)

    def _feed(self, pool: Pool) -> None:
        # While runs are plentiful, each worker has a second task waiting and so never idles.
        while self.has_work and pool.has_room(2 if self._backlog.runs > 2 * pool.size else 1):
            if not self._contests:
                chunk = self._backlog.next_chunk(pool.size)
                pool.submit(run_chunk, chunk, sum(s.seconds * len(s.instances) for s in chunk))
            elif self._backend == "gibbs":
                pool.submit(run_step, self._contests.pop().decide, CONTEST_SECONDS)
            else:  # cmpbayes compiles C++ and starts processes, which only rank 0 should do
                self._absorb(self._writer.commit([self._contests.pop().decide()]))

    def _absorb(self, batch: Batch) -> None:
        ledger, runs = self._ledger, batch["runs"]
        self.committed += len(runs)
        ledger.add_runs(runs)
        tuned = runs["config"][runs["stage"] == TUNING.encode()].tolist()
        for condition, count in Counter(ledger.configs[row].condition for row in tuned).items():
            self._tuning_left[condition] -= count
            if not self._tuning_left[condition]:
                self._tune(condition)
        ledger.add_selections(batch["selections"])
        for row in batch["selections"]["config"][batch["selections"]["selected"]].tolist():
            self._work_left -= self._expected_final_work(ledger.configs[row].condition)
            self._reused += ledger.grid.instances[FINAL] - self._queue(row, FINAL)
        self._show_failures(batch)

    def _show_failures(self, batch: Batch) -> None:
        texts = np.split(batch["tracebacks"], np.cumsum(batch["failures"]["n_tracebacks"]))
        for failed, raw in zip(batch["failures"], texts, strict=False):
            self.failed += 1
            text = raw.tobytes().decode()
            is_new = text not in self._tracebacks and len(self._tracebacks) < MOST_FAILURES_SHOWN
            if is_new or self.failed <= MOST_FAILURES_SHOWN:
                run = describe_failed(failed, self._ledger.configs)
                cause = f"\n{text}" if is_new else f" {text.splitlines()[-1]}"
                print(f"Run {run} failed:{cause}", file=sys.stderr, flush=True)
                self._tracebacks.add(text)

    def _after_crash(self, reply: Reply) -> Outcome:
        """Each run that was in hand is tried alone. One that keeps crashing has failed."""
        if not isinstance(reply.argument, list):  # a selection, which rank 0 can make itself
            return Outcome(reply.argument(), [])
        suspects = [
            share._replace(instances=alone, crashes=share.crashes + 1)
            for share in reply.argument
            for alone in share.instances[:, None]
        ]
        if (share := suspects[0]).crashes < MOST_CRASHES:
            return Outcome({}, suspects)
        run = run_of(self._design, share, int(share.instances[0]))
        cause = f"It ended its process {MOST_CRASHES} times. The last time, {reply.crash}.\n"
        return Outcome(encode_failure(run, share.row, cause), [])

    def _settle(self, outcomes: list[Outcome], progress: Progress) -> None:
        batches = [one.batch for one in outcomes if any(map(len, one.batch.values()))]
        runs, work = 0, 0.0
        if batches:
            batch = self._writer.commit(batches)
            self._absorb(batch)
            runs, work = len(batch["runs"]), self._expected_work(batch["runs"])
        for share in (share for outcome in outcomes for share in outcome.unfinished):
            self._backlog.add(share)
        self._work_left -= work
        progress.advance(runs + self._reused, work, self._work_left)
        self._reused = 0

    def run(self, pool: Pool, should_stop: Callable[[], bool] = signals.stop_requested) -> None:
        """Return when nothing is left to try. Whatever ends it sooner, finished runs are kept."""
        ending: CgpError | None = None
        published: Future[None] | None = None
        is_tuning = bool(self._tuning_left)
        counts = sum(self._ledger.count_done()), sum(self._ledger.grid.count_runs())
        with Progress(*counts) as progress, ThreadPoolExecutor(1) as background:
            while pool.busy or (self.has_work and not ending):
                if ending:
                    pool.halt()
                else:
                    self._feed(pool)
                replies = pool.collect(timeout=0.1)
                ending = ending or pool.error or (Stopped() if should_stop() else None)
                outcomes = [reply.answer for reply in replies if not reply.crash]
                if not ending:
                    outcomes += [self._after_crash(reply) for reply in replies if reply.crash]
                self._settle(outcomes, progress)
                if any(outcome.stopped for outcome in outcomes):
                    ending = ending or Stopped()
                if is_tuning and not (self._tuning_left or published or ending):
                    published = background.submit(self._writer.publish)
        if ending:
            raise ending
        if published:
            published.result()
