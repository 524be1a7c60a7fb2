"""Build results.h5 under another name, and then swap it in. A crash leaves the old file whole."""

import io
import json
import os
import platform
import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from importlib import metadata
from pathlib import Path
from typing import Any

import h5py
import numpy as np

from ..data.dataset import Dataset
from ..errors import Stopped
from ..study.grid import Grid
from ..study.identity import Config
from ..study.schema import Study
from . import journal
from .format import FORMAT_VERSION, RANKING, TABLES, Batch, merge
from .record import Record

TEXT = h5py.string_dtype()
CONFIG = np.dtype(
    [
        ("dataset", TEXT),
        ("redundancy", TEXT),
        ("percent", "<i4"),
        ("variant", TEXT),
        ("nodes", "<i4"),
        ("settings", TEXT),
        ("tuning_apart", "?"),
    ]
)
CHUNK_BYTES, BATCH_BYTES = 2**18, 2**24
COMPRESSED = {"compression": "gzip", "compression_opts": 1, "shuffle": True}
LIBRARIES: tuple[str, ...] = ("cgp_hpc", "numpy", "numba", "llvmlite", "h5py", "pandas", "mpi4py")
LIBRARIES += ("scipy", "scikit-learn", "cmpbayes")


@contextmanager
def next_version(path: Path) -> Iterator[Path]:
    """A copy of the file, or a new one, which replaces it if the block succeeds."""
    draft = path.with_suffix(".draft")
    try:
        if path.exists():
            shutil.copyfile(path, draft)
        else:
            _create(draft)
        yield draft
        with draft.open("r+b") as file:
            os.fsync(file.fileno())
        draft.replace(path)
        journal.sync_folder(path.parent)
    finally:
        draft.unlink(missing_ok=True)


class _Sink(io.FileIO):
    """Keeps write errors from HDF5, which can crash on one, or ignore it and leave a bad file."""

    error: OSError | None = None

    def write(self, data: Any) -> int:
        rest = memoryview(data).cast("B")
        size = len(rest)
        try:
            while rest and not self.error:
                rest = rest[super().write(rest) :]
        except OSError as error:
            self.error = error
        return size

    def truncate(self, size: int | None = None) -> int:
        try:
            super().truncate(size)
        except OSError as error:
            self.error = error
        return size or 0


@contextmanager
def editing(path: Path, mode: str = "r+") -> Iterator[h5py.File]:
    with _Sink(path, mode) as sink:
        try:
            with h5py.File(sink, mode.replace("w+", "w")) as file:
                yield file
        finally:
            if sink.error:
                raise sink.error


def _create(path: Path) -> None:
    with editing(path, "w+") as file:
        file.attrs.update(format_version=FORMAT_VERSION, commits=0)
        others = {"configs": CONFIG, "ranking": RANKING, "superseded": np.dtype("?")}
        for name, dtype in (TABLES | others | {"environments": TEXT}).items():
            layout = {"chunks": (256,)} if dtype.hasobject else COMPRESSED
            layout = {"chunks": (CHUNK_BYTES // dtype.itemsize,)} | layout
            file.create_dataset(name, (0,), dtype, maxshape=(None,), **layout)
        file.create_dataset("study", (), TEXT)
        file.create_group("data")


def put(table: h5py.Dataset, rows: np.ndarray, start: int | None = None) -> None:
    """Append the rows, or write them from `start` in place of what follows it."""
    start = len(table) if start is None else start
    table.resize((start + len(rows),))
    if len(rows):
        table[start:] = rows


def _environment() -> str:
    versions = {"python": platform.python_version(), "system": platform.platform()}
    for library in LIBRARIES:
        for installed in metadata.distributions(name=library):
            versions.setdefault(library, installed.version)
    return json.dumps(versions)


def describe_study(
    file: h5py.File, study: Study, datasets: dict[str, Dataset], known: list[Config]
) -> None:
    """Store the study, with any data sets, configs and library versions that are new."""
    text = study.model_dump_json()
    if file["study"][()] != text.encode():
        file["study"][()] = text
        file.attrs["protocol"] = study.protocol
        put(file["ranking"], np.empty(0, RANKING), 0)
    stored = {group.attrs["name"] for group in file["data"].values()}
    for name in (name for name in datasets if name not in stored):
        group = file["data"].create_group(str(len(file["data"])))
        group.attrs["name"] = name
        group["description"] = datasets[name].describe()
        group.create_dataset("values", data=datasets[name].values, **COMPRESSED)
        group.create_dataset("labels", data=datasets[name].labels, **COMPRESSED)
    seen = set(known)
    new = [
        (*condition, getattr(settings, "nodes", 0), json.dumps(settings.beyond_defaults()), apart)
        for condition, settings, apart in Grid(study).configs()
        if (condition, settings, apart) not in seen
    ]
    put(file["configs"], np.array(new, CONFIG))
    if (environment := _environment().encode()) not in list(file["environments"]):
        put(file["environments"], np.array([environment], TEXT))


def fold_journal(file: h5py.File, record: Record, should_stop: Callable[[], bool]) -> None:
    """Append the journal's commits, a bounded amount at a time."""
    waiting: list[Batch] = []

    def flush() -> None:
        if should_stop():
            raise Stopped
        for name, rows in merge(waiting).items():
            put(file[name], rows)
        waiting.clear()

    size, last = 0, file.attrs["commits"]
    for number, batch in record.pending(TABLES):
        waiting.append(batch)
        size, last = size + sum(rows.nbytes for rows in batch.values()), number
        if size > BATCH_BYTES:
            flush()
            size = 0
    flush()
    file.attrs["commits"] = last
