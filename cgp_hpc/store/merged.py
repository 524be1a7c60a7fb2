"""Several records read as one, from which a new results.h5 can be built."""

import json
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from ..data.dataset import Dataset
from ..study.grid import Grid
from ..study.identity import Config
from ..study.versions import STREAMS, versions_of
from .catalogue import Catalogue, Entry
from .format import CONSTANT_CODE, SELECTION, join
from .ledger import Ledger
from .merged_study import disagreement, merge_studies, name_of, refuse
from .part import Part
from .record import Record

# The same run gives these again. Format 1 has them all.
OUTCOME = ("seed", "iterations", "solved", "train_score", "test_score", "active_nodes")
Records = dict[str, Record]  # by the name that the user gave


def _key(config: Config) -> tuple[Any, ...]:
    return config.condition, name_of(config.settings), config.tuning_apart


def _in_use(catalogue: Catalogue) -> list[Entry]:
    return [catalogue.entries[row] for row in catalogue.rows.values()]


def _copy_of(record: Record, name: str) -> Dataset | None:
    """None if it is lost."""
    return record.built.dataset(name) if record.built else None


def _other_data(records: Records) -> Iterator[str]:
    firsts: dict[str, str] = {}
    for folder, record in records.items():
        for name, digest in record.catalogue.datasets.items():
            first = records[firsts.setdefault(name, folder)]
            if digest != first.catalogue.datasets[name]:
                before, now = _copy_of(first, name), _copy_of(record, name)
                change = (before and now and before.difference(now)) or "its contents changed"
                yield f"data set {name}: from {firsts[name]} to {folder}, {change}"


def _other_code(records: Records) -> Iterator[str]:
    """A study has one version of each part. Runs that a folder has superseded may have others."""
    parts: dict[str, list[tuple[str, str]]] = {}
    for folder, record in records.items():
        for versions in sorted({entry.versions for entry in _in_use(record.catalogue)}):
            for part, version in ({STREAMS: "as usual"} | json.loads(versions)).items():
                parts.setdefault(part, []).append((folder, version))
    for part, by_folder in parts.items():
        yield from disagreement(f"the version of {part}", by_folder)


def _entries(catalogues: list[Catalogue], grid: Grid) -> Iterator[tuple[Config, str, int]]:
    """With their versions and revisions. A config's first is the one that the study would use."""
    used = [entry for one in catalogues for entry in _in_use(one)]
    revisions: dict[tuple[Any, ...], dict[str, int]] = {}
    configs = {_key(config): config for config in grid.configs()}
    kin = {(name_of(one.config.settings), one.config.condition.redundancy): one for one in used}
    kin = {(settings, ""): one for (settings, _), one in kin.items()} | kin
    for entry in sorted(used, key=lambda one: one.revision):
        revisions.setdefault(_key(entry.config), {}).setdefault(entry.versions, entry.revision)
    for key, config in configs.items():
        if key not in revisions:  # no folder's study has it, so it goes by the others' code
            like = kin.get((key[1], config.condition.redundancy)) or kin.get((key[1], ""))
            revisions[key] = {like.versions if like else versions_of(config): 0}
    for entry in (entry for one in catalogues for entry in one.entries):
        key = _key(configs.setdefault(_key(entry.config), entry.config))
        revisions.setdefault(key, {}).setdefault(entry.versions, entry.revision)
    for key, config in configs.items():
        # A run's id depends on its revision, which is kept unless two folders both used it.
        free = list(range(len(revisions[key])))
        for versions, revision in revisions[key].items():
            free.remove(revision := revision if revision in free else free[0])
            yield config, versions, revision


def _catalogue(records: Records) -> Catalogue:
    refuse([*_other_data(records), *_other_code(records)])
    study, grid = merge_studies({folder: one.catalogue for folder, one in records.items()})
    catalogues = [record.catalogue for record in records.values()]
    merged = Catalogue(
        json.dumps(study),
        grid,
        functions=list(dict.fromkeys(name for one in catalogues for name in one.functions)),
        datasets={name: digest for one in catalogues for name, digest in one.datasets.items()},
        sources={digest: source for one in catalogues for digest, source in one.sources.items()},
        environments=list(dict.fromkeys(text for one in catalogues for text in one.environments)),
    )
    if len(merged.functions) > CONSTANT_CODE:
        refuse([f"they name over {CONSTANT_CODE} functions"])
    rows: dict[Config, int] = {}
    for config, versions, revision in _entries(catalogues, grid):
        rows.setdefault(config, len(merged.entries))
        merged.entries.append(merged.new_entry(config, versions, revision))
    return replace(merged, rows={config: rows[config] for config in grid.configs()}).with_contests()


class Merged(Record):
    """It reads from `records`, which must stay open."""

    def __init__(self, records: Records) -> None:
        self.catalogue, self.built = _catalogue(records), None
        entries = enumerate(self.catalogue.entries)
        self._rows = {(_key(one.config), one.versions): row for row, one in entries}
        # Of two copies of a run the first counts, and format 1's has fewer details.
        order = sorted(records, key=lambda one: -records[one].built.version)  # type: ignore[union-attr]
        self._parts = [self._translated(records[folder]) for folder in order]
        refuse(self._other_outcomes(order))
        self._combine()
        self.datasets: dict[str, Dataset] = {}
        for record in records.values():
            for name in record.catalogue.datasets:
                if name not in self.datasets and (dataset := _copy_of(record, name)):
                    self.datasets[name] = dataset

    def _rows_of(self, record: Record) -> np.ndarray:
        """By its config's row, the row here, or -1."""
        keys = ((_key(one.config), one.versions) for one in record.catalogue.entries)
        return np.array([self._rows.get(key, -1) for key in keys])

    def _renumbered(self, record: Record, table: np.ndarray, rows: np.ndarray) -> np.ndarray:
        new, here = table.copy(), self.catalogue
        new["config"] = rows[table["config"]]
        new["digest"] = here.digests[new["config"]]
        before = record.catalogue.revisions[table["config"]]
        for index in np.flatnonzero(before != here.revisions[new["config"]]):
            new["run_id"][index] = here.revised(self.run(new[index]).id, new["config"][index])
        return new

    def _standing(self, record: Record, rows: np.ndarray) -> Iterator[np.ndarray]:
        """The selections that would come out the same again: from the same runs, by one method."""
        here, backend = self.catalogue, self.catalogue.options["ranking"]["backend"]
        for condition, stored in Ledger(record).selections.items():
            selection = stored.copy()
            selection["config"], selection["contest"] = (
                rows[stored["config"]],
                here.contests[condition],
            )
            selection["digest"] = here.digests[selection["config"]]
            if (
                record.catalogue.grid.contest(condition) == here.grid.contest(condition)
                and stored["backend"][0].decode() == backend
            ):
                yield selection

    def _translated(self, record: Record) -> Part:
        rows, codes = self._rows_of(record), np.arange(CONSTANT_CODE + 1, dtype=np.uint8)
        names = record.catalogue.functions
        codes[: len(names)] = [self.catalogue.functions.index(name) for name in names]

        def read(name: str, owners: np.ndarray) -> np.ndarray:
            table = record.joined(name, owners)
            if name == "nodes":
                table["function"] = codes[table["function"]]
            return table

        summaries = {
            "runs": self._renumbered(record, record.runs, rows),
            "failures": self._renumbered(record, record.failures, rows),
            "tracebacks": record.tracebacks,
            "selections": np.concatenate([np.empty(0, SELECTION), *self._standing(record, rows)]),
        }
        return Part(summaries, read, [])

    def _other_outcomes(self, folders: list[str]) -> Iterator[str]:
        """Something that no version tells of differed between the folders' machines."""
        tables = [part.summaries["runs"] for part in self._parts]
        runs, owners = join("runs", tables), np.repeat(folders, list(map(len, tables)))
        _, firsts, copies = np.unique(runs["run_id"], return_index=True, return_inverse=True)
        firsts, told = firsts[copies], np.zeros(len(runs), np.bool_)
        for name in OUTCOME:
            now, before = runs[name], runs[name][firsts]
            differs = ~told & (now != before) & ~(np.isnan(now) & np.isnan(before))
            for row in np.flatnonzero(differs):
                run = f"run {runs['run_id'][row].decode()} ({self.run(runs[row]).config.condition})"
                values = (owners[firsts[row]], before[row]), (owners[row], now[row])
                yield from disagreement(f"{run}: {name}", values)
            told |= differs

    def count_lacking(self, record: Record) -> int:
        """How many of another record's runs are not among these."""
        ours, theirs = self.catalogue, record.catalogue
        if (
            ours.grid.design != theirs.grid.design
            or theirs.datasets.items() - ours.datasets.items()
        ):
            return len(record.runs)
        rows = self._rows_of(record)
        known = self._renumbered(record, record.runs[rows[record.runs["config"]] >= 0], rows)
        return len(record.runs) - int(np.isin(known["run_id"], self.runs["run_id"]).sum())
