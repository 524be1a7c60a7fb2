"""The append-only journal. HDF5 does not survive a crash in mid-write; this does.

A record is [length][crc32][payload]. A commit is a record with its number, then one for each of
TABLES. It counts once fsync has returned. Readers stop at the first commit that is not whole.
"""

import os
import struct
import zlib
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import BinaryIO

import numpy as np

from ..study.tables import TABLES, Batch

_HEAD, _NUMBER = struct.Struct("<QI"), struct.Struct("<Q")


def _checksum(payload: bytes) -> int:
    # Starting from the length keeps a run of zeros from passing as empty records.
    return zlib.crc32(payload, zlib.crc32(_NUMBER.pack(len(payload))))


def sync_folder(folder: Path) -> None:
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


def append(path: Path, number: int, batch: Batch) -> None:
    payloads = [_NUMBER.pack(number), *(batch[name].tobytes() for name in TABLES)]
    with path.open("ab") as file:
        is_new = file.tell() == 0
        for payload in payloads:
            file.write(_HEAD.pack(len(payload), _checksum(payload)) + payload)
        file.flush()
        os.fsync(file.fileno())
    if is_new:
        sync_folder(path.parent)


def read(file: BinaryIO, end: int, names: Collection[str]) -> Iterator[tuple[int, Batch]]:
    """Each whole commit in the first `end` bytes. Tables that are not named are skipped unread."""
    file.seek(0)
    position = 0
    while True:
        payloads = {}
        for name in ("number", *TABLES):
            if len(head := file.read(_HEAD.size)) < _HEAD.size:
                return
            length, checksum = _HEAD.unpack(head)
            position += _HEAD.size + length
            if position > end:
                return
            if name in names or name in ("number", "runs"):
                payloads[name] = file.read(length)
                if _checksum(payloads[name]) != checksum:
                    return
            elif length:
                file.seek(position)
        [number] = _NUMBER.unpack(payloads["number"])
        yield number, {name: np.frombuffer(payloads[name], TABLES[name]) for name in names}
