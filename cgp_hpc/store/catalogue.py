"""All that a record says of itself: its study, resolved, and what its numbers stand for."""

import hashlib
import json
import platform
from collections import Counter
from dataclasses import dataclass, field, replace
from functools import cached_property
from importlib import metadata
from typing import Any, NamedTuple

import numpy as np

from ..data.dataset import Dataset
from ..registry import FUNCTIONS, source_digest
from ..study.grid import Grid
from ..study.identity import Condition, Config, digest
from ..study.versions import plugin_sources, versions_of
from .format import Batch

LIBRARIES: tuple[str, ...] = ("cgp_hpc", "numpy", "numba", "llvmlite", "h5py", "pandas", "mpi4py")
LIBRARIES += ("scipy", "scikit-learn", "cmpbayes")


class Entry(NamedTuple):
    """A row of `configs`."""

    config: Config
    settings: str  # JSON, of those that differ from the defaults
    resolved: str  # JSON, of them all
    versions: str
    revision: int  # how many earlier entries differ from it only in their code
    digest: int


def data_digest(dataset: Dataset) -> str:
    hashed = hashlib.blake2b(json.dumps(dataset.essentials()).encode(), digest_size=8)
    for array in dataset.arrays().values():
        hashed.update(np.ascontiguousarray(array).data)
    return hashed.hexdigest()


def _environment() -> str:
    versions = {"python": platform.python_version(), "system": platform.platform()}
    for library in LIBRARIES:
        for installed in metadata.distributions(name=library):
            versions.setdefault(library, installed.version)
    return json.dumps(versions)


@dataclass(frozen=True)
class Catalogue:
    """Entries, functions and data sets are only ever added, so their numbers never change."""

    study: str  # JSON
    grid: Grid
    entries: list[Entry] = field(default_factory=list)
    rows: dict[Config, int] = field(default_factory=dict)  # the entries that the grid uses
    contests: dict[Condition, str] = field(default_factory=dict)
    functions: list[str] = field(default_factory=list)
    datasets: dict[str, str] = field(default_factory=dict)  # digests, by name
    sources: dict[str, str] = field(default_factory=dict)  # of plug-ins, by digest; never run
    environments: list[str] = field(default_factory=list)

    @cached_property
    def options(self) -> dict[str, Any]:
        return dict(json.loads(self.study))

    @cached_property
    def digests(self) -> np.ndarray:
        return np.array([entry.digest for entry in self.entries], np.uint64)

    @cached_property
    def revisions(self) -> np.ndarray:
        return np.array([entry.revision for entry in self.entries], int)

    def new_entry(self, config: Config, versions: str, revision: int) -> Entry:
        settings, parts = config.settings, json.loads(versions)
        borrowed = [code for code, one in enumerate(self.functions) if f"function {one}" in parts]
        data = self.datasets[config.condition.dataset]
        whole = digest(self.grid.design, data, config.identity(), versions, revision, borrowed)
        texts = json.dumps(settings.beyond_defaults()), json.dumps(settings.values())
        return Entry(config, *texts, versions, revision, int.from_bytes(whole, "little"))

    def for_study(self, study: str, grid: Grid, datasets: dict[str, Dataset]) -> "Catalogue":
        """With entries for whatever is new, or has other code now."""
        added = {
            name: data_digest(datasets[name]) for name in datasets if name not in self.datasets
        }
        new = replace(
            self,
            study=study,
            grid=grid,
            entries=list(self.entries),
            rows={},
            functions=list(dict.fromkeys([*self.functions, *FUNCTIONS])),
            datasets=self.datasets | added,
            sources=dict(self.sources),
            environments=list(dict.fromkeys([*self.environments, _environment()])),
        )
        known = {(entry.config, entry.versions): row for row, entry in enumerate(self.entries)}
        earlier = Counter(entry.config for entry in self.entries)
        for config in grid.configs():
            versions = versions_of(config)
            new.rows[config] = known.get((config, versions), len(new.entries))
            if (config, versions) not in known:
                new.entries.append(new.new_entry(config, versions, earlier[config]))
                new.sources.update({source_digest(one): one for _, one in plugin_sources(config)})
        return new.with_contests()

    def with_contests(self) -> "Catalogue":
        contests = {}
        for condition, candidates in self.grid.candidates.items():
            revisions = [self.entries[self.rows[config]].revision for config in candidates]
            name = self.grid.contest(condition)
            contests[condition] = digest(name, revisions).hex() if any(revisions) else name
        return replace(self, contests=contests)

    def revised(self, run_id: str, row: int) -> str:
        """The superseded run keeps the plain id."""
        revision = self.entries[row].revision
        return digest(run_id, revision).hex() if revision else run_id

    def stamp(self, batch: Batch) -> None:
        """Put a worker's rows in this record's terms."""
        for name in ("runs", "failures", "selections"):
            batch[name]["digest"] = self.digests[batch[name]["config"]]
        for rows in (batch["runs"], batch["failures"]):
            for index in np.flatnonzero(self.revisions[rows["config"]]):
                plain = rows["run_id"][index].decode()
                rows["run_id"][index] = self.revised(plain, rows["config"][index])
        batch["nodes"]["function"] = self._stored_codes[batch["nodes"]["function"]]

    @cached_property
    def _stored_codes(self) -> np.ndarray:
        """By live code. A constant's stays as it is."""
        codes = np.arange(256, dtype=np.uint8)
        for live, name in enumerate(FUNCTIONS):
            if name in self.functions:
                codes[live] = self.functions.index(name)
        return codes
