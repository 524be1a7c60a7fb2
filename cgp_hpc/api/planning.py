"""Check a study and its data, and say what it will take. Nothing is written."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple
from warnings import catch_warnings

import numpy as np

from ..analysis.posterior import require_backend
from ..data.dataset import Column, Dataset
from ..data.memory import require_memory
from ..plugins.loading import refresh
from ..plugins.trial import try_out
from ..registry import TASKS
from ..scheduling.placement import place
from ..store import RESULTS, Folder
from ..study.cost import Estimate, estimate
from ..study.grid import Grid
from ..study.loader import StudyFile, StudySource, load_study
from ..study.schema import DatasetEntry, Study
from ..study.sources import StoredTables, load_datasets
from ..study.splits import describe_tuning
from .recalling import folder_of, name_of, recall, results_named

MOST_SHOWN = 100  # columns or classes
Frames = Mapping[str, Any]  # by the name of a data set


class Plan(NamedTuple):
    name: str
    study: Study
    datasets: dict[str, Dataset]
    folder: Path
    estimate: Estimate

    def lines(self, in_detail: bool) -> Iterator[str]:
        yield f"{self.name} ({self.study.protocol} protocol): {self.estimate}"
        for entry in (entry for entry in self.study.datasets if entry.path):
            dataset = self.datasets[entry.name]
            yield from list(describe_dataset(entry.name, dataset))[: None if in_detail else 1]
            yield from (f"  {note}" for note in dataset.notes)
        yield from describe_tuning(Grid.of(self.study), self.datasets.__getitem__)

    def __repr__(self) -> str:
        return "\n".join(self.lines(in_detail=True))


def _stored_tables(file: StudyFile, results: Path) -> StoredTables:
    own = {entry.source for entry in file.study.datasets if entry.path}
    if not (own and results.exists()):
        return {}
    from ..store.part import Unreadable
    from ..store.record import Record

    # The job itself reports damage, and mends it.
    with suppress(Unreadable), catch_warnings(action="ignore"), Record(results) as record:
        stored = (one for one in record.catalogue.options["datasets"] if one["path"])
        entries = (one for one in map(DatasetEntry.model_validate, stored) if one.source in own)
        return {entry.source: record.dataset(entry.name) for entry in entries}
    return {}


def make_plan(
    study: StudySource,
    out: Folder | None = None,
    data: Frames | None = None,
    assignments: Sequence[str] = (),
) -> Plan:
    refresh()
    results = results_named(study)
    file = recall(results, assignments, data) if results else load_study(study, assignments, data)
    require_backend(file.study.ranking.backend)
    name = name_of(results) if results else file.path.stem
    if results:
        file, out = file._replace(copies=_stored_tables(file, results)), out or folder_of(results)
    folder = Path(out).expanduser() if out else Path("results", name)
    datasets = load_datasets(file, _stored_tables(file, folder / RESULTS))
    needs = estimate(grid := Grid.of(file.study), datasets)
    require_memory(needs.memory, f"{file.path.name}: one worker")
    try_out(grid, datasets)
    return Plan(name, file.study, datasets, folder, needs)


def plan(
    study: StudySource,
    out: Folder | None = None,
    data: Frames | None = None,
    workers: int | None = None,
) -> Plan:
    """Check what `run` would be given. Print the result to see the runs, their cost and tables."""
    made = make_plan(study, out, data)
    if workers is not None:
        place(made.estimate, None, workers)
    return made


def _describe_column(column: Column, values: np.ndarray, unit: str) -> str:
    present = values[~np.isnan(values)]
    missing = f", {len(values) - len(present):,} missing" if len(present) < len(values) else ""
    if column.categories:
        shown = ", ".join(map(repr, column.categories[:6])) + ", ..." * (len(column.categories) > 6)
        return f"{len(column.categories)} categories ({shown}){missing}"
    if not len(present):
        return "empty"
    ends = np.array([present.min(), present.max()])
    if unit == "date":
        first, last = np.floor(ends).astype("datetime64[D]")
        return f"dates from {first} to {last}, as days{missing}"
    written = {"": "", "%": ", written as percentages"}.get(unit, f", in {unit}")
    return "numbers from {:.10g} to {:.10g}".format(*ends) + written + missing


def describe_dataset(name: str, dataset: Dataset) -> Iterator[str]:
    yield f"{name}: {TASKS[dataset.task].summary(dataset)}"
    if TASKS[dataset.task].inputs != "attributes":
        return
    for column, values in zip(dataset.columns[:MOST_SHOWN], dataset.values, strict=False):
        unit = dataset.reading.get("units", {}).get(column.name, "")
        yield f"  {column.name!r}: {_describe_column(column, values, unit)}"
    if len(dataset.columns) > MOST_SHOWN:
        yield f"  and {len(dataset.columns) - MOST_SHOWN:,} more"
    if not dataset.classes:
        yield f"  target {dataset.target!r}: {_describe_column(Column(''), dataset.labels, '')}"
        return
    counts = zip(dataset.classes[:MOST_SHOWN], np.bincount(dataset.labels), strict=False)
    yield f"  target {dataset.target!r}: " + ", ".join(f"{one!r} {n:,}" for one, n in counts)
