"""Read results.h5: all of it if it is as it was sealed, and otherwise whatever can be trusted."""

import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import BinaryIO

import h5py
import numpy as np

from ..data.dataset import Dataset
from ..errors import InputError
from .catalogue import Catalogue
from .describe import get_catalogue, get_dataset
from .format import DETAILS, FORMAT_VERSION, RANKING, TABLES, Batch
from .journal import read_journal
from .part import Damage, Part, Unreadable, spans
from .seal import Mended

HDF5_ERRORS = OSError, KeyError, RuntimeError, ValueError, TypeError, IndexError
_CHECKSUMMED = b"\x89HDF\r\n\x1a\n\x03"  # the start of a file whose structures all have checksums


def open_hdf5(handle: BinaryIO, path: Path) -> tuple[h5py.File, Mended, int]:
    """The file, the bytes that it is read from, and its format.

    Read through Python, it meets neither HDF5's locks nor another h5py.File's flags.
    """
    view = Mended(handle.fileno())
    if not view.is_sealed and os.pread(handle.fileno(), len(_CHECKSUMMED), 0) == _CHECKSUMMED:
        view.size = 2**62  # or HDF5 would refuse a file that is cut short
    try:
        file = h5py.File(view)
        is_ours = "format_version" in file.attrs  # `get` would take damage for absence
        version = file.attrs["format_version"] if is_ours else None
    except HDF5_ERRORS as error:
        raise Unreadable(Damage(path, f"it cannot be read as HDF5 ({error})")) from None
    if version not in range(1, FORMAT_VERSION + 1):
        file.close()
        cause = f"has format {version}; upgrade cgp_hpc" if version else "is not from cgp_hpc"
        raise InputError(f"{path} {cause}")
    return file, view, int(version or 0)


def _chunks(table: h5py.Dataset) -> Iterator[tuple[slice, np.ndarray]]:
    """Those that can be read."""
    for start in range(0, len(table), table.chunks[0]):
        with suppress(*HDF5_ERRORS):
            yield (rows := slice(start, start + table.chunks[0])), table[rows]


class Built:
    """Format 2. An older format's reader overrides what differs."""

    version, dtypes = FORMAT_VERSION, TABLES

    def __init__(self, file: h5py.File, view: Mended, path: Path, thorough: bool) -> None:
        self.file, self.path = file, path
        self.damage = list(self._broken_seal(view))
        self.is_whole = view.is_sealed and not view.beyond_repair
        self._checks_all = thorough or not self.is_whole
        self._datasets: dict[str, Dataset | None] = {}
        try:
            self.catalogue, self.folded = self._read_catalogue()
            self.part = self._read_part()
        except InputError:
            raise
        except HDF5_ERRORS as error:
            raise Unreadable(Damage(path, f"its study cannot be read ({error})")) from None
        for place, name in enumerate(self.catalogue.datasets):
            is_there = self.dataset(name) if self._checks_all else str(place) in file["data"]
            if not is_there and name in self.catalogue.grid.datasets:
                self.damage.append(Damage(path, f"its copy of the data set {name} is lost"))

    def _broken_seal(self, view: Mended) -> Iterator[Damage]:
        if not view.is_sealed:
            yield Damage(self.path, "it was cut short or edited, and has lost its seal", False)
        elif view.beyond_repair:
            yield Damage(self.path, f"{view.beyond_repair:,} blocks fail their checksums", False)
        elif view.restored:
            yield Damage(self.path, f"parity restores {len(view.restored)} bad blocks", False)

    def _read_catalogue(self) -> tuple[Catalogue, list[str]]:
        return get_catalogue(self.file)

    def _read_dataset(self, group: h5py.Group) -> Dataset:
        return get_dataset(group)

    def read_journal(self, handle: BinaryIO, path: Path) -> Part:
        return read_journal(handle, path)

    def dataset(self, name: str) -> Dataset | None:
        """None if it is lost."""
        if name not in self._datasets:
            self._datasets[name] = None
            with suppress(*HDF5_ERRORS):
                group = self.file["data"][str(list(self.catalogue.datasets).index(name))]
                self._datasets[name] = self._read_dataset(group)
        return self._datasets[name]

    def ranking(self) -> np.ndarray:
        """It is worked out again if it is lost, or if runs are."""
        with suppress(*HDF5_ERRORS):
            if not any(one.loses for one in self.damage):
                return np.asarray(self.file["ranking"][()])
        return np.empty(0, RANKING)

    def _all_or_none(self, *names: str) -> Batch:
        try:
            return {name: self.file[name][()] for name in names}
        except HDF5_ERRORS:
            self.damage.append(Damage(self.path, f"its {names[0]} are lost"))
            return {name: np.empty(0, self.dtypes[name]) for name in names}

    def _salvage(self, name: str) -> tuple[np.ndarray, np.ndarray]:
        """A table, and a mask of the rows that could be read."""
        table = self.file[name]
        if not self._checks_all:
            return table[()], np.ones(len(table), np.bool_)
        rows, readable = np.zeros(len(table), table.dtype), np.zeros(len(table), np.bool_)
        for place, chunk in _chunks(table):
            rows[place], readable[place] = chunk, True
        return rows, readable

    def _starts(self, runs: np.ndarray, readable: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return self._salvage("starts")

    def _has_its_rows(self, name: str, starts: np.ndarray, counts: np.ndarray) -> np.ndarray:
        table = self.file[name]
        size, is_bad = table.chunks[0], np.ones(len(table) // table.chunks[0] + 1, np.bool_)
        is_bad[[place.start // size for place, _ in _chunks(table)]] = False
        bad_before = np.append(0, np.cumsum(is_bad))
        first, last = (np.clip(row, 0, len(table)) // size for row in (starts, starts + counts - 1))
        is_sound = (bad_before[last + 1] == bad_before[first]) & (starts + counts <= len(table))
        return is_sound | (counts == 0)

    def _read_part(self) -> Part:
        runs, whole = self._salvage("runs")
        starts, placed = self._starts(runs, whole)
        whole &= placed
        for name in DETAILS.keys() & self.dtypes.keys() if self._checks_all else ():
            whole &= self._has_its_rows(name, starts[name], runs[f"n_{name}"])
        if not whole.all():
            cause = f"{(~whole).sum():,} of its {len(runs):,} runs are lost"
            self.damage.append(Damage(self.path, cause))
            runs, starts = runs[whole], starts[whole]
        summaries = self._all_or_none("selections") | self._all_or_none("failures", "tracebacks")
        tables = {name: self.file[name] for name in DETAILS.keys() & self.dtypes.keys()}

        def read(name: str, rows: np.ndarray) -> np.ndarray:
            ranges = spans(starts[name][rows], runs[f"n_{name}"][rows])
            pieces = bytearray().join(tables[name][start:end].data for start, end in ranges)
            return np.frombuffer(pieces, self.dtypes[name])

        return Part(summaries | {"runs": runs}, read, self.damage)
