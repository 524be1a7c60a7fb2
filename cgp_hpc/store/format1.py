"""Results format 1, read as format 2. Its dtypes are frozen here.

Nothing is changed on disk until a job or `analyse` next builds results.h5.
"""

import json
import os
import struct
import zlib
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any, BinaryIO

import h5py
import numpy as np
from pydantic import ValidationError

from ..data.dataset import Dataset
from ..errors import InputError
from ..study.grid import Grid
from ..study.identity import FINAL, Config, Run
from ..study.loader import explain
from ..study.schema import Study
from . import journal
from .built import Built
from .catalogue import Catalogue, data_digest
from .compatibility import with_stored_defaults
from .describe import as_configs, read_rows
from .encode import as_program
from .format import DETAILS, STARTS
from .format import TABLES as TODAY
from .part import Damage, Part, first_rows
from .seal import Mended


def _dtype(fields: str) -> np.dtype:
    pairs = (field.split(":") for field in fields.split())
    return np.dtype([(name, kind) for name, kind in pairs])


_WHICH = "run_id:S16 config:<i4 stage:S6 repeat:<i4 fold:<i4"
TABLES = {  # in the journal's order
    "traces": _dtype("iteration:<i8 train_score:<f8"),
    "nodes": _dtype("function:u1 arguments:(4,)<i4 value:<f4"),
    "outputs": np.dtype("<i4"),
    "inputs": _dtype(
        "source:<i4 category:<i4 added:? fill:<f8 mean:<f8 scale:<f8 kept:? used:? influence:<f8"
    ),
    "fronts": _dtype("generation:<i4 size:<i8 train_score:<f8 test_score:<f8 position:<i4"),
    "tracebacks": np.dtype("u1"),
    "failures": _dtype(f"{_WHICH} n_tracebacks:<i4"),
    "selections": _dtype(
        "contest:S16 config:<i4 selected:? weight:<f8 weight_low:<f8 weight_high:<f8 p_top:<f8 "
        "ess:<f8 rhat:<f8 backend:S8"
    ),
    "runs": _dtype(
        f"{_WHICH} seed:<i8 split_seed:<i8 added_seed:<i8 engine:<i2 iterations:<i8 solved:? "
        "train_score:<f8 test_score:<f8 active_nodes:<i8 added_used:<f8 cpu_seconds:<f8 "
        "n_traces:<i4 n_nodes:<i4 n_outputs:<i4 n_inputs:<i4 n_fronts:<i4"
    ),
}
FUNCTIONS = "add sub mul div sin cos log exp quotient if iflte and or nand nor xor not eq approx"
# A commit's number, each table's length, and each table's crc32.
_HEADER = struct.Struct(f"<Q{len(TABLES)}Q{len(TABLES)}I")


def _commits(
    descriptor: int, path: Path, built: int, damage: list[Damage]
) -> Iterator[journal.Commit]:
    """A last commit that is cut short was never committed."""
    position, size = 0, os.fstat(descriptor).st_size
    while (start := position + _HEADER.size + 4) <= size:
        bad = Damage(path, f"the commit at byte {position:,} fails its checksum")
        if not (fields := journal.read_fields(descriptor, _HEADER, position)):
            damage.append(bad)
            position = journal.find_header(descriptor, _HEADER, b"", position + 1, size)
            continue
        sizes, checksums = dict(zip(TABLES, fields[1:], strict=False)), fields[-len(TABLES) :]
        if (position := start + sum(sizes.values())) <= size and fields[0] > built:
            payload = os.pread(descriptor, position - start, start)
            commit = journal.as_commit(payload, start, sizes)
            tables = (payload[commit.places[name] - start :][: sizes[name]] for name in TABLES)
            if tuple(map(zlib.crc32, tables)) == checksums:
                yield commit
            else:
                damage.append(bad)


def _widened(name: str, rows: np.ndarray) -> np.ndarray:
    if not rows.dtype.names:
        return rows
    new = np.zeros(len(rows), TODAY[name])
    new[list(rows.dtype.names)] = rows
    return new


def _evaluations(config: Config) -> tuple[int, int]:
    """Before the first generation, and in each."""
    values = config.settings.values()
    if values["learner"] == "cgp":
        return values["parents"] + values["offspring"], values["offspring"]
    return (values["population"],) * 2 if values["learner"] == "tree" else (0, 0)


class Format1(Built):
    version, dtypes = 1, TABLES

    def _broken_seal(self, view: Mended) -> Iterator[Damage]:
        yield from ()  # it never had one, so every chunk is tried

    def _read_dataset(self, group: h5py.Group) -> Dataset:
        fields = json.loads(group["description"][()])
        if fields.pop("image_width", 0):
            fields |= {"task": "picture", "classes": []}
        arrays = {key: group[key][()] for key in ("values", "labels")}
        return Dataset.restore(json.dumps(fields), **arrays)

    def _read_catalogue(self) -> tuple[Catalogue, list[str]]:
        """It held no resolved grid, so its study is expanded again."""
        file, text = self.file, self.file["study"][()].decode()
        try:
            study = Study.model_validate_json(text)
        except ValidationError as error:
            cause = explain(error.errors()[0])[1]
            raise InputError(f"{self.path} needs the cgp_hpc that made it: {cause}") from None
        configs = as_configs(read_rows(file["configs"]))
        grid = with_stored_defaults(Grid.of(study), configs, study.typed_settings)
        groups = [file["data"][str(place)] for place in range(len(file["data"]))]
        datasets = {group.attrs["name"]: self._read_dataset(group) for group in groups}
        self._datasets |= datasets
        catalogue = Catalogue(
            text,
            grid,
            contests={condition: grid.contest(condition) for condition in grid.candidates},
            functions=FUNCTIONS.split(),
            datasets={name: data_digest(dataset) for name, dataset in datasets.items()},
            environments=file["environments"].asstr()[()].tolist(),
        )
        environments = list(map(json.loads, catalogue.environments))
        for config in configs:
            versions = {config.settings.learner: "1"}
            for library in config.settings.libraries:  # it did not say which runs had which
                versions[library] = " or ".join(sorted({one[library] for one in environments}))
            catalogue.entries.append(
                catalogue.new_entry(config, json.dumps(versions, sort_keys=True), 0)
            )
        rows = {config: row for row, config in enumerate(configs)}
        return replace(catalogue, rows={config: rows[config] for config in grid.configs()}), []

    def _starts(self, runs: np.ndarray, readable: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        starts = np.zeros(len(runs), STARTS)
        for name in DETAILS.keys() & TABLES.keys():
            starts[name] = first_rows(runs[f"n_{name}"])
        return starts, np.logical_and.accumulate(readable)

    def _read_part(self) -> Part:
        return self._migrated(super()._read_part())

    def read_journal(self, handle: BinaryIO, path: Path) -> Part:
        damage: list[Damage] = []
        commits = _commits(handle.fileno(), path, int(self.file.attrs["commits"]), damage)
        return self._migrated(journal.gather(handle, commits, TABLES, damage))

    def _migrated(self, old: Part) -> Part:
        summaries = {name: _widened(name, rows) for name, rows in old.summaries.items()}
        for name in ("runs", "failures", "selections"):
            summaries[name]["digest"] = self.catalogue.digests[summaries[name]["config"]]
        runs, configs = summaries["runs"], [entry.config for entry in self.catalogue.entries]
        first, each = np.array(list(map(_evaluations, configs)))[runs["config"]].T
        runs["evaluations"] = first + each * runs["iterations"]
        # A stored program gives its hits again. Those of other learners are unavailable.
        classes = np.array([self._count_classes(config) for config in configs])[runs["config"]]
        runs["n_hits"] = classes * (runs["n_outputs"] > 0) * (runs["stage"] == FINAL.encode())

        def read(name: str, rows: np.ndarray) -> np.ndarray:
            if name == "hits":
                found = [self._hits(old, runs, row) for row in rows[runs["n_hits"][rows] > 0]]
                return np.concatenate([np.empty(0, TODAY[name]), *found])
            if name not in TABLES:
                return np.empty(0, TODAY[name])
            table = _widened(name, old.read(name, rows))
            if name == "traces":
                owners = rows.repeat(runs["n_traces"][rows])
                table["evaluations"] = first[owners] + each[owners] * table["iteration"]
            return table

        return Part(summaries, read, old.damage)

    def _data_of(self, config: Config) -> Any:
        return self.dataset(config.condition.dataset)

    def _count_classes(self, config: Config) -> int:
        return 0 if config.settings.score == "top_fifth" else len(self._data_of(config).classes)

    def _hits(self, old: Part, runs: np.ndarray, row: int) -> np.ndarray:
        """All zero, which stands for unavailable, unless the stored score is met again."""
        from ..runs.execute import count_hits, retest

        config, stored = self.catalogue.entries[runs["config"][row]].config, runs[row]
        run = Run(self.catalogue.grid.design, config, FINAL, *stored[["repeat", "fold"]].tolist())
        tables = {name: old.read(name, np.array([row])) for name in ("nodes", "outputs", "inputs")}
        dataset, hits = self._data_of(config), np.zeros(stored["n_hits"], TODAY["hits"])
        predicted, test = retest(run, dataset, as_program(tables, self.catalogue.functions))
        if test.score_of(predicted) == stored["test_score"]:
            for name, counts in count_hits(run, dataset, predicted, test).items():
                hits[name] = counts
        return hits
