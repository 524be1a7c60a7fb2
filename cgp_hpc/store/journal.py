"""The append-only journal. HDF5 does not survive a crash in mid-write; this does.

A commit is a header and then the bytes of each of TABLES. The header has the commit's number, each
table's length and crc32, and a crc32 of its own. A commit counts once fsync has returned. Readers
stop at the first one that is not whole.
"""

import os
import struct
import zlib
from collections.abc import Collection, Iterator
from itertools import accumulate
from pathlib import Path
from typing import BinaryIO

import numpy as np

from .format import TABLES, Batch

_FIELDS = struct.Struct(f"<Q{len(TABLES)}Q{len(TABLES)}I")
_HEADER_SIZE = _FIELDS.size + 4
_NO_ROWS = {name: np.empty(0, dtype) for name, dtype in TABLES.items()}


def _sealed(fields: bytes) -> bytes:
    return fields + zlib.crc32(fields).to_bytes(4, "little")


def sync_folder(folder: Path) -> None:
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


def append(path: Path, number: int, batch: Batch) -> None:
    payloads = [batch[name].tobytes() for name in TABLES]
    header = _sealed(_FIELDS.pack(number, *map(len, payloads), *map(zlib.crc32, payloads)))
    with path.open("ab") as file:
        is_new = file.tell() == 0
        file.writelines([header, *payloads])
        file.flush()
        os.fsync(file.fileno())
    if is_new:
        sync_folder(path.parent)


def read(file: BinaryIO, end: int, names: Collection[str]) -> Iterator[tuple[int, Batch]]:
    """Each whole commit in the first `end` bytes. Tables that are not named are skipped unread."""
    checked = [(place, name) for place, name in enumerate(TABLES) if name in {*names, "runs"}]
    position = file.seek(0)
    while len(header := file.read(_HEADER_SIZE)) == _HEADER_SIZE and header == _sealed(header[:-4]):
        number, *fields = _FIELDS.unpack_from(header)
        starts = list(accumulate(fields[: len(TABLES)], initial=position + _HEADER_SIZE))
        if (position := starts[-1]) > end:
            return
        batch = dict(_NO_ROWS)
        for place, name in checked:
            if fields[place]:
                file.seek(starts[place])
                if zlib.crc32(payload := file.read(fields[place])) != fields[len(TABLES) + place]:
                    return
                batch[name] = np.frombuffer(payload, TABLES[name])
        yield number, batch
        file.seek(position)
