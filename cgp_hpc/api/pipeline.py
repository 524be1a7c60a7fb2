"""The whole job: tune, select, rerun, rank and report."""

from collections.abc import Callable
from contextlib import AbstractContextManager
from pathlib import Path
from typing import TypeVar
from warnings import catch_warnings

from ..analysis.posterior import require_backend
from ..analysis.stages import open_contest, rank_stored
from ..data.dataset import Dataset
from ..errors import CgpError, Stopped
from ..parallel import signals
from ..parallel.pool import Pool
from ..plugins.loading import packed
from ..scheduling.scheduler import Scheduler
from ..scheduling.worker import Job
from ..store.ledger import Ledger
from ..store.part import Damage
from ..store.record import Record
from ..store.writer import Writer
from ..study.schema import Study

PoolFactory = Callable[[Job], AbstractContextManager[Pool]]
Shown = TypeVar("Shown")


def _select_and_rank(writer: Writer, ledger: Ledger, backend: str) -> None:
    for condition in ledger.grid.candidates:
        if contest := open_contest(ledger, condition, backend):
            ledger.add_selections(writer.commit([contest.decide()])["selections"])
    with signals.interruptible():
        ranking = rank_stored(writer.folder, backend)
    writer.checkpoint(ranking)


def run_study(
    study: Study,
    datasets: dict[str, Dataset],
    folder: Path,
    pool: PoolFactory,
    present: Callable[[], Shown],
) -> Shown:
    """Run whatever the folder lacks, leave the whole record in its results.h5, and present it."""
    job = Job(study.design, datasets, packed())
    with Writer(folder, signals.stop_requested) as writer:
        ledger = writer.begin(study, datasets)
        for line in ledger.outdated:
            print(line, flush=True)
        scheduler = Scheduler(job, ledger, writer)
        try:
            if scheduler.has_work:
                with pool(job) as workers:
                    scheduler.run(workers)
            _select_and_rank(writer, ledger, study.ranking.backend)
            if scheduler.failed:
                raise CgpError(
                    f"{scheduler.failed:,} runs failed, so their conditions are not selected or "
                    f"ranked. `status {folder}` shows why, and the same command retries them."
                )
            with signals.interruptible():
                return present()
        except Stopped:
            # slurm/sweep.sh reads this line to decide whether to requeue.
            raise Stopped(f"Stopped after committing {scheduler.committed:,} runs.") from None


def analyse(folder: Path, backend: str | None = None) -> list[Damage]:
    """Bring results.h5 up to date. Selections that were made from the same runs stand."""
    with catch_warnings(action="ignore"), Record(folder) as record:  # the writer reports damage
        backend = backend or record.catalogue.options["ranking"]["backend"]
    require_backend(backend)
    with Writer(record.path.parent) as writer:
        _select_and_rank(writer, writer.checkpoint(), backend)
    return writer.damage
