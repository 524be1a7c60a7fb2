"""What a worker does with a chunk of runs. It reads no study, data file or results folder."""

import time
import traceback
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np

from ..data.dataset import Dataset
from ..errors import CgpError, Stopped
from ..learners import Watch, learner_for
from ..learners.settings import Settings
from ..store.encode import encode, encode_failure
from ..store.format import Batch, merge
from ..study.identity import Config, Design, Run

REPORT_AFTER = 5.0  # seconds; a chunk that overruns its estimate hands the rest back


class Job(NamedTuple):
    """Sent to each worker once."""

    design: Design
    datasets: dict[str, Dataset]
    plugins: bytes = b""


class Share(NamedTuple):
    """Some of one config's runs."""

    row: int  # the config's row in the store
    config: Config
    stage: str
    instances: np.ndarray
    seconds: float  # expected, for each run
    urgency: float
    crashes: int = 0  # how often in this job a process has died with these runs in hand


class Outcome(NamedTuple):
    batch: Batch
    unfinished: list[Share]
    stopped: bool = False


_job: Job
_should_stop: Callable[[], bool]
_ready: set[str] = set()


def take_job(job: Job, should_stop: Callable[[], bool]) -> None:
    global _job, _should_stop
    _job, _should_stop = job, should_stop
    if job.plugins:
        from ..plugins.loading import receive

        receive(job.plugins)


def _await_learner(settings: Settings) -> None:
    """Compilation cannot be interrupted, so it goes in a thread that a stop can leave behind."""
    if settings.module not in _ready:
        Watch(_should_stop).wait_for(lambda: learner_for(settings).load())
        _ready.add(settings.module)


def run_of(design: Design, share: Share, instance: int) -> Run:
    return Run(design, share.config, share.stage, *divmod(instance, design.folds))


def _attempt(share: Share, instance: int) -> Batch:
    _await_learner(share.config.settings)
    from ..runs import execute

    run = run_of(_job.design, share, instance)
    dataset = _job.datasets[share.config.condition.dataset]
    work = partial(execute.execute, run, dataset, _should_stop)
    try:
        result = work() if share.config.settings.sliced else Watch(_should_stop).wait_for(work)
    except Stopped:
        raise
    except Exception as error:
        cause = f"{error}\n" if isinstance(error, CgpError) else traceback.format_exc()
        return encode_failure(run, share.row, cause)
    return encode(run, share.row, result)


def run_chunk(chunk: list[Share]) -> Outcome:
    batches: list[Batch] = []
    try:
        deadline = time.monotonic() + REPORT_AFTER
        for place, share in enumerate(chunk):
            for done, instance in enumerate(share.instances.tolist()):
                if batches and ("failures" in batches[-1] or time.monotonic() > deadline):
                    rest = share._replace(instances=share.instances[done:])
                    return Outcome(merge(batches), [rest, *chunk[place + 1 :]])
                if _should_stop():
                    raise Stopped
                batches.append(_attempt(share, instance))
    except Stopped:
        return Outcome(merge(batches), [], stopped=True)
    return Outcome(merge(batches), [])


def run_step(step: Callable[[], Batch]) -> Outcome:
    return Outcome({}, [], stopped=True) if _should_stop() else Outcome(step(), [])
