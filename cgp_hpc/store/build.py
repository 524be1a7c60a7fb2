"""Write a record as a new results.h5.

The catalogue and the data go first, and then the chunks of all the tables in order of their runs.
So a file that is cut short loses only its last runs.
"""

import heapq
import io
import os
import zlib
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

import h5py
import numpy as np

from ..data.dataset import Dataset
from ..errors import Stopped
from .describe import COMPRESSED, put_catalogue, put_dataset, put_table
from .format import DETAILS, FORMAT_VERSION, RUN, STARTS
from .part import first_rows
from .record import Record
from .seal import seal

# A chunk is what damage can cost, so each holds some tens of runs.
CHUNK_ROWS = {"runs": 32, "starts": 32, "traces": 2048, "nodes": 2048, "outputs": 128}
CHUNK_ROWS |= {"inputs": 1024, "fronts": 2048, "hits": 128, "predictions": 8192}
CHUNKS_AT_ONCE = 64
HDF5_VERSIONS = "v110", "v110"  # the first whose structures all have checksums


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


class Chunk(NamedTuple):
    first_run: int
    table: str
    first_row: int
    data: bytes


def _compressed(rows: np.ndarray, size: int) -> bytes:
    """As HDF5's own filters would, but without holding the GIL."""
    planes = np.zeros((rows.itemsize, size), np.uint8)
    planes[:, : len(rows)] = rows.view(np.uint8).reshape(len(rows), -1).T
    return zlib.compress(planes.data, COMPRESSED["compression_opts"])


def _chunks(
    name: str, counts: np.ndarray, read: Callable[[np.ndarray], np.ndarray], old: h5py.File | None
) -> Iterator[Chunk]:
    """`read` gives some runs' rows. The full chunks of an `old` file are copied as they are."""
    size, total, starts = CHUNK_ROWS[name], int(counts.sum()), first_rows(counts)
    owners = (np.searchsorted(starts, np.arange(0, total, size), "right") - 1).tolist()
    table = old[name] if old else None
    copied = len(table) // size if table and table.chunks == (size,) else 0
    for index in range(copied):
        data = table.id.read_direct_chunk((index * size,))[1]  # type: ignore[union-attr]
        yield Chunk(owners[index], name, index * size, data)
    for first in range(copied, len(owners), CHUNKS_AT_ONCE):
        last = min(first + CHUNKS_AT_ONCE, len(owners))
        rows = read(np.arange(owners[first], np.searchsorted(starts, last * size)))
        for index in range(first, last):
            place = index * size - starts[owners[first]]
            yield Chunk(owners[index], name, index * size, _compressed(rows[place:][:size], size))


def _put_data(file: h5py.File, record: Record, datasets: dict[str, Dataset]) -> None:
    """One that is lost stays out, until a job brings it again."""
    data, built = file.create_group("data"), record.built
    file.flush()  # HDF5 would otherwise put the root's list of names at the very end
    for place, name in enumerate(record.catalogue.datasets):
        if built and built.is_whole and str(place) in built.file["data"]:
            data.copy(built.file["data"][str(place)], str(place))
        elif dataset := (built and built.dataset(name)) or datasets.get(name):
            put_dataset(data.create_group(str(place)), name, dataset)
    file.flush()


class Extras(NamedTuple):
    """What results.h5 holds beyond the record that it is built from."""

    datasets: dict[str, Dataset]
    folded: list[str]
    ranking: np.ndarray
    superseded: np.ndarray


def _fill(file: h5py.File, record: Record, extras: Extras) -> Iterator[None]:
    runs, built = record.runs, record.built
    starts = np.empty(len(runs), STARTS)
    ones = np.ones(len(runs), np.int8)
    tables: dict[str, Any] = {"runs": (RUN, ones, runs.take), "starts": (STARTS, ones, starts.take)}
    for name, dtype in DETAILS.items():
        starts[name] = first_rows(runs[f"n_{name}"])
        tables[name] = dtype, runs[f"n_{name}"], lambda rows, name=name: record.joined(name, rows)

    file.attrs.update(format_version=FORMAT_VERSION, protocol=record.catalogue.grid.design.protocol)
    made = {
        name: file.create_dataset(
            name, (counts.sum(),), dtype, chunks=(CHUNK_ROWS[name],), maxshape=(None,), **COMPRESSED
        )
        for name, (dtype, counts, _) in tables.items()
    }
    put_catalogue(file, record.catalogue, extras.folded)
    for name in ("selections", "failures", "tracebacks"):
        put_table(file, name, getattr(record, name))
    put_table(file, "ranking", extras.ranking)
    put_table(file, "superseded", extras.superseded)
    _put_data(file, record, extras.datasets)
    old = built.file if built and built.is_whole else None
    streams = (_chunks(name, counts, read, old) for name, (_, counts, read) in tables.items())
    for chunk in heapq.merge(*streams):
        made[chunk.table].id.write_direct_chunk((chunk.first_row,), chunk.data)
        yield


def build(draft: Path, record: Record, extras: Extras, should_stop: Callable[[], bool]) -> None:
    with _Sink(str(draft), "r+") as sink:
        try:
            with h5py.File(sink, "w", libver=HDF5_VERSIONS) as file:
                for _ in _fill(file, record, extras):
                    if sink.error or should_stop():
                        raise Stopped
            seal(sink)
        finally:
            if sink.error:
                raise sink.error
        os.fsync(sink.fileno())
