"""Checksums and parity for a whole file, kept after its end, where HDF5 does not look.

A few bytes of HDF5's own structures stand between a reader and every run, so finding damage is not
enough. Blocks are dealt into stripes, and each stripe's XOR restores one damaged block of it.
"""

import io
import os
import struct
import zlib
from typing import Any, BinaryIO

import numpy as np

BLOCK, STRIPES = 4096, 8
_ROUND, _SPAN = BLOCK * STRIPES, 2**22
_FOOTER = struct.Struct("<QI8s")  # the length that is sealed, and the crc32 of the seal
_MAGIC = b"cgp seal"


def _survey(descriptor: int, length: int) -> tuple[np.ndarray, np.ndarray]:
    """The parity [stripe, byte], and each block's crc32."""
    parity, checksums = np.zeros(_ROUND // 8, np.uint64), []
    for start in range(0, length, _SPAN):
        size = min(_SPAN, length - start)
        data = memoryview(os.pread(descriptor, size, start).ljust(size + -size % _ROUND, b"\0"))
        parity ^= np.bitwise_xor.reduce(np.frombuffer(data, np.uint64).reshape(-1, len(parity)))
        checksums += [zlib.crc32(data[at : at + BLOCK]) for at in range(0, size, BLOCK)]
    return parity.view(np.uint8).reshape(STRIPES, BLOCK), np.array(checksums, "<u4")


def seal(file: BinaryIO) -> None:
    length = file.seek(0, os.SEEK_END)
    body = b"".join(part.tobytes() for part in _survey(file.fileno(), length))
    file.write(body + _FOOTER.pack(length, zlib.crc32(body), _MAGIC))


def _read_seal(descriptor: int, size: int) -> tuple[int, np.ndarray, np.ndarray] | None:
    if (end := size - _FOOTER.size) < 0:
        return None
    length, checksum, magic = _FOOTER.unpack(os.pread(descriptor, _FOOTER.size, end))
    if magic != _MAGIC or end - length != _ROUND + 4 * -(-length // BLOCK):
        return None
    if zlib.crc32(body := os.pread(descriptor, end - length, length)) != checksum:
        return None
    parity = np.frombuffer(body, np.uint8, _ROUND).reshape(STRIPES, BLOCK)
    return length, parity, np.frombuffer(body, "<u4", offset=_ROUND)


class Mended(io.RawIOBase):
    """A file as it was sealed, as far as that can be told. Past its end it reads as zeros."""

    def __init__(self, descriptor: int) -> None:
        self._descriptor, self._position = descriptor, 0
        self.size = os.fstat(descriptor).st_size
        self.restored: dict[int, bytes] = {}  # by block
        self.beyond_repair = 0
        self.is_sealed = bool(found := _read_seal(descriptor, self.size))
        if found:
            self._mend(*found)

    def _mend(self, length: int, parity: np.ndarray, checksums: np.ndarray) -> None:
        parity_now, checksums_now = _survey(self._descriptor, length)
        for block in np.flatnonzero(checksums != checksums_now).tolist():
            data = os.pread(self._descriptor, min(BLOCK, length - block * BLOCK), block * BLOCK)
            flips = (parity ^ parity_now)[block % STRIPES]
            guess = (np.frombuffer(data.ljust(BLOCK, b"\0"), np.uint8) ^ flips).tobytes()
            if zlib.crc32(guess) == checksums[block]:
                self.restored[block] = guess
            else:
                self.beyond_repair += 1

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> int:
        self._position = offset + (0, self._position, self.size)[whence]
        return self._position

    def readinto(self, buffer: Any) -> int:
        start, target = self._position, memoryview(buffer).cast("B")
        self._position = end = start + len(target)
        target[:] = os.pread(self._descriptor, len(target), start).ljust(len(target), b"\0")
        for block, data in self.restored.items():
            low, high = max(start, block * BLOCK), min(end, (block + 1) * BLOCK)
            if low < high:
                target[low - start : high - start] = data[low % BLOCK :][: high - low]
        return len(target)
