"""Drive the real scheduler and store with measured runs, on workers that exist only in a clock."""

import heapq
import itertools
import random
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

from cgp_hpc.data import builtin
from cgp_hpc.learners import cgp
from cgp_hpc.parallel.pool import Reply
from cgp_hpc.runs.execute import execute
from cgp_hpc.scheduling.scheduler import Scheduler
from cgp_hpc.scheduling.worker import Job, Outcome, Share, run_chunk
from cgp_hpc.store.encode import encode
from cgp_hpc.store.format import DETAILS, Batch, merge
from cgp_hpc.store.record import Record
from cgp_hpc.store.writer import Writer
from cgp_hpc.study.cost import Costs
from cgp_hpc.study.grid import Grid
from cgp_hpc.study.identity import FINAL, Config, Run
from cgp_hpc.study.loader import load_study

MESSAGE_SECONDS = 0.0005  # rank 0's time in MPI for each task
# Real runs and their expected seconds, by data set and whether they have added attributes.
Samples = dict[tuple[str, bool], list[tuple[Batch, float]]]


def _sort_of(config: Config) -> tuple[str, bool]:
    return config.condition.dataset, config.condition.percent > 0


def relabelled(sample: Batch, run: Run, row: int) -> Batch:
    runs = sample["runs"].copy()
    runs[["run_id", "config", "stage", "repeat", "fold"]] = (
        run.id,
        row,
        run.stage,
        run.repeat,
        run.fold,
    )
    return sample | {"runs": runs}


def sample_runs(folder: str | None, each: int) -> Samples:
    samples: Samples = {}
    if folder:
        with Record(folder) as record:
            details = {name: record.details(name, range(len(record.runs))) for name in DETAILS}
            for index, row in enumerate(record.runs):
                design, config, stage = record.run(row)[:3]
                batch = {name: parts[index] for name, parts in details.items()}
                dataset = record.dataset(config.condition.dataset)
                expected = Costs(dataset, design.folds).seconds(config, stage)
                sample = batch | {"runs": record.runs[index : index + 1]}, expected
                samples.setdefault(_sort_of(config), []).append(sample)
        return samples
    cgp.load()
    study = load_study("quick", ["redundancy={kinds: noise, percent: 60}"]).study
    for config, repeat in itertools.product(Grid.of(study).configs(), range(each)):
        dataset = builtin.load(config.condition.dataset)
        run = Run(study.design, config, FINAL, repeat, 0)
        batch = encode(run, 0, execute(run, dataset))
        sample = batch, Costs(dataset, study.folds).seconds(config, FINAL)
        samples.setdefault(_sort_of(config), []).append(sample)
    return samples


class SimulatedPool:
    """The clock also runs while rank 0 works for real, so its costs are in the result."""

    error = None

    def __init__(self, workers: int, job: Job, samples: Samples) -> None:
        self.size, self.busy, self.clock, self.worked = workers, 0, 0.0, 0.0
        self._job, self._samples, self._rng = job, samples, random.Random(1)
        self._free_at = [0.0] * workers
        self._finishing: list[tuple[float, int, Reply]] = []
        self._left_at, self._order = time.perf_counter(), itertools.count()

    def has_room(self, depth: int) -> bool:
        return self.busy < depth * self.size

    def _play(self, chunk: list[Share]) -> tuple[Outcome, float]:
        batches, seconds, design = [], 0.0, self._job.design
        for share in chunk:
            for instance in share.instances.tolist():
                sample, expected = self._rng.choice(self._samples[_sort_of(share.config)])
                seconds += sample["runs"]["cpu_seconds"][0] * share.seconds / expected
                run = Run(design, share.config, share.stage, *divmod(instance, design.folds))
                batches.append(relabelled(sample, run, share.row))
        self.worked += seconds
        return Outcome(merge(batches), []), seconds

    def submit(self, function: Callable[[Any], Outcome], argument: Any, _expected: float) -> None:
        self.clock += (entered := time.perf_counter()) - self._left_at + MESSAGE_SECONDS
        if function is run_chunk:
            outcome, seconds = self._play(argument)
        else:
            outcome, seconds = Outcome(argument(), []), time.perf_counter() - entered
        end = max(self.clock, self._free_at[0]) + seconds
        heapq.heapreplace(self._free_at, end)
        heapq.heappush(self._finishing, (end, next(self._order), Reply(argument, outcome)))
        self.busy += 1
        self._left_at = time.perf_counter()

    def collect(self, timeout: float) -> list[Reply]:
        self.clock = max(self.clock + time.perf_counter() - self._left_at, self._finishing[0][0])
        finished = []
        while self._finishing and self._finishing[0][0] <= self.clock:
            finished.append(heapq.heappop(self._finishing)[2])
        self.busy -= len(finished)
        self._left_at = time.perf_counter()
        return finished


def simulate(name: str, ranks: int, samples: Samples, folder: Path) -> tuple[float, float]:
    """The share of all ranks' time spent on runs, and the seconds until the last is committed."""
    study = load_study(name).study
    job = Job(study.design, {entry.name: builtin.load(entry.name) for entry in study.datasets})
    with Writer(folder) as writer:
        scheduler = Scheduler(job, writer.begin(study, job.datasets), writer)
        writer.publish = lambda: None  # type: ignore[method-assign]  # the build is timed apart
        pool: Any = SimulatedPool(ranks - 1, job, samples)
        scheduler.run(pool)
    return pool.worked / (ranks * pool.clock), pool.clock
