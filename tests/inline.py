"""Run a study in this process, with its tasks finishing in any order."""

import random
from contextlib import nullcontext, suppress

from cgp_hpc.api.pipeline import run_study
from cgp_hpc.errors import Stopped
from cgp_hpc.parallel.pool import Reply
from cgp_hpc.scheduling.worker import take_job
from cgp_hpc.study.loader import StudyFile
from cgp_hpc.study.schema import Study
from cgp_hpc.study.sources import load_datasets


class ShufflingPool:
    def __init__(self, job, size, most_tasks):
        take_job(job, bool)
        self.size, self.busy, self.error = size, [], None
        self._left, self._rng = most_tasks, random.Random(size)

    def has_room(self, each):
        return len(self.busy) < each * self.size

    def submit(self, work, argument, seconds):
        self.busy.append((work, argument))

    def halt(self):
        self.busy.clear()

    def collect(self, timeout):
        if not self.busy:
            return []
        work, argument = self.busy.pop(self._rng.randrange(len(self.busy)))
        self._left -= 1
        self.error = None if self._left else Stopped()
        return [Reply(argument, work(argument))]


def run_inline(study, folder, workers=1, most_tasks=-1):
    study = Study.model_validate(study)
    datasets = load_datasets(StudyFile(study, folder), {})
    with suppress(Stopped):
        run_study(
            study,
            datasets,
            folder,
            lambda job: nullcontext(ShufflingPool(job, workers, most_tasks)),
            bool,
        )
    return folder
