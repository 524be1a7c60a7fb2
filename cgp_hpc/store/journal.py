"""An append-only journal. HDF5 does not survive a crash in mid-write; this does.

Its head says how many bytes are committed, which tells damage from a write that was cut short.
Each commit is a header and then the bytes of each of TABLES. The header has a marker, each table's
length, the crc32 of them all, and a crc32 of its own, so that reading goes on after a bad commit.
"""

import os
import struct
import zlib
from collections.abc import Iterable, Iterator
from itertools import accumulate
from pathlib import Path
from typing import BinaryIO, NamedTuple

import numpy as np

from . import folder
from .format import DETAILS, SUMMARIES, TABLES, Batch
from .part import Damage, Part, first_rows, spans

_MARKER = b"cgp run2"
_HEAD, _HEADER = struct.Struct("<Q"), struct.Struct(f"<8s{len(TABLES)}QI")
_CRC, _WINDOW = 4, 2**20


def _with_crc(fields: bytes) -> bytes:
    return fields + zlib.crc32(fields).to_bytes(_CRC, "little")


def read_fields(descriptor: int, layout: struct.Struct, position: int) -> tuple[int, ...] | None:
    """Fields that are followed by their crc32, if it is right."""
    data = os.pread(descriptor, layout.size + _CRC, position)
    return layout.unpack_from(data) if data == _with_crc(data[: layout.size]) else None


def find_header(descriptor: int, layout: struct.Struct, marker: bytes, start: int, end: int) -> int:
    """The place of the next sound header, or `end`."""
    for first in range(start, end, _WINDOW):
        data, at = os.pread(descriptor, _WINDOW + len(marker), first), -1
        while (at := data.find(marker, at + 1)) >= 0:
            if read_fields(descriptor, layout, first + at):
                return min(first + at, end)
    return end


class Appender:
    """One job's own journal. A build may close it at any moment, and then another is begun."""

    def __init__(self, path: Path) -> None:
        self._folder = path
        self._file: BinaryIO | None = None
        self._end = 0

    def append(self, batch: Batch) -> None:
        payloads = [batch[name].tobytes() for name in TABLES]
        payload = b"".join(payloads)
        header = _with_crc(_HEADER.pack(_MARKER, *map(len, payloads), zlib.crc32(payload)))
        while True:
            if not (self._file and folder.is_in_place(self._file)):
                self.close()
                self._file, self._end = folder.new_journal(self._folder), _HEAD.size + _CRC
                self._write_head(self._file)
            self._file.seek(self._end)
            self._file.writelines([header, payload])
            self._file.flush()
            os.fsync(self._file.fileno())
            self._end += len(header) + len(payload)
            self._write_head(self._file)
            # If it was closed meanwhile, the build may have read it too soon to see this commit.
            if folder.is_in_place(self._file):
                return

    def _write_head(self, file: BinaryIO) -> None:
        os.pwrite(file.fileno(), _with_crc(_HEAD.pack(self._end)), 0)

    def close(self) -> None:
        if self._file:
            self._file.raw.close()  # type: ignore[attr-defined]  # all of value has been flushed
            self._file = None


class Commit(NamedTuple):
    summaries: dict[str, bytes]
    places: dict[str, int]  # where each table starts in the file


def as_commit(payload: bytes, place: int, sizes: dict[str, int]) -> Commit:
    starts = dict(zip(sizes, accumulate(sizes.values(), initial=0), strict=False))
    summaries = {name: payload[starts[name] : starts[name] + sizes[name]] for name in SUMMARIES}
    return Commit(summaries, {name: place + start for name, start in starts.items()})


def _commits(file: BinaryIO, path: Path, damage: list[Damage]) -> Iterator[Commit]:
    descriptor = file.fileno()
    head = read_fields(descriptor, _HEAD, 0)
    position, size = _HEAD.size + _CRC, os.fstat(descriptor).st_size
    [committed] = head or [size]
    if size and not head:
        damage.append(Damage(path, "its first bytes are wrong", loses=size < position))
    while position < size:
        start = position + _HEADER.size + _CRC
        if fields := read_fields(descriptor, _HEADER, position):
            sizes, end = dict(zip(TABLES, fields[1:], strict=False)), start + sum(fields[1:-1])
            payload = os.pread(descriptor, end - start, start)
            if start + len(payload) == end and zlib.crc32(payload) == fields[-1]:
                yield as_commit(payload, start, sizes)
                position = end
                continue
        if position < committed:
            damage.append(Damage(path, f"the commit at byte {position:,} fails its checksum"))
        position = find_header(descriptor, _HEADER, _MARKER, position + 1, size)
    if size < committed:
        damage.append(Damage(path, f"it is cut short, at byte {size:,} of {committed:,}"))


def gather(
    file: BinaryIO, commits: Iterable[Commit], dtypes: dict[str, np.dtype], damage: list[Damage]
) -> Part:
    commits = list(commits)
    summaries = {
        name: np.frombuffer(bytearray().join(one.summaries[name] for one in commits), dtypes[name])
        for name in SUMMARIES
    }
    runs = summaries["runs"]
    counts = np.array([len(one.summaries["runs"]) // runs.itemsize for one in commits], int)
    firsts, starts = first_rows(counts).repeat(counts), dict[str, np.ndarray]()

    def read(name: str, rows: np.ndarray) -> np.ndarray:
        lengths = runs[f"n_{name}"][rows].astype(np.int64) * dtypes[name].itemsize
        pieces = (
            os.pread(file.fileno(), end - start, start)
            for start, end in spans(starts[name][rows], lengths)
        )
        return np.frombuffer(bytearray().join(pieces), dtypes[name])

    for name in DETAILS.keys() & dtypes.keys():
        offsets = first_rows(runs[f"n_{name}"]) * dtypes[name].itemsize
        places = np.array([one.places[name] for one in commits], np.int64)
        starts[name] = places.repeat(counts) + offsets - offsets[firsts]
    return Part(summaries, read, damage)


def read_journal(file: BinaryIO, path: Path) -> Part:
    """Every table of every commit is checked, so that all readers agree on what is there."""
    damage: list[Damage] = []
    return gather(file, _commits(file, path, damage), TABLES, damage)
