"""How far the stored runs take the stored study."""

from collections import Counter
from collections.abc import Iterator

import numpy as np

from ..study.identity import FINAL, TUNING, Condition
from ..study.merits import merits_of
from ..study.race import leaders
from ..study.versions import version_changes
from .record import Record

_SLOT = np.dtype([("done", "?"), ("test_score", float), ("evaluations", int), ("solved", "?")])


class Ledger:
    """For each run that the study asks for: whether it is done, and if so what it is ranked by.

    A race asks for a round's runs once the round before is complete.
    """

    def __init__(self, record: Record) -> None:
        self.catalogue, self.configs = record.catalogue, record.configs
        self.grid, self.index = self.catalogue.grid, self.catalogue.rows
        self._contests = {name.encode(): one for one, name in self.catalogue.contests.items()}
        self._slots: dict[tuple[int, str], np.ndarray] = {}
        self.selections: dict[Condition, np.ndarray] = {}
        self.chosen = {
            condition: self.index[candidates[0]]
            for condition, candidates in self.grid.candidates.items()
            if len(candidates) == 1
        }
        self._asked = np.zeros(len(self.configs), int)  # by config: its tuning instances so far
        self._rounds: dict[Condition, list[list[int]]] = {}  # the configs in each round so far
        for condition in filter(self.grid.is_tuned, self.grid.candidates):
            self._begin_round(condition, self.tuned_configs(condition))
        self.add_runs(record.runs)
        self.outdated = list(self._outdated(record))
        self.add_selections(record.selections)

    def _outdated(self, record: Record) -> Iterator[str]:
        """Why runs that the folder's study used a moment ago are no longer used."""
        before, entries = (
            record.built.catalogue.rows if record.built else {},
            self.catalogue.entries,
        )
        counts, causes = np.bincount(record.runs["config"], minlength=len(entries)), Counter[str]()
        for config, row in before.items():
            if (now := self.index.get(config, row)) != row:
                changes = version_changes(entries[row].versions, entries[now].versions)
                causes["; ".join(changes)] += counts[row]
        for cause, count in (+causes).items():
            yield f"The version of {cause}, so {count:,} stored runs are superseded."

    def _instances(self, runs: np.ndarray) -> np.ndarray:
        return runs["repeat"].astype(int) * self.grid.design.folds + runs["fold"]

    def add_runs(self, runs: np.ndarray) -> None:
        order = np.lexsort((runs["stage"], runs["config"]))
        config, stage = runs["config"][order], runs["stage"][order]
        instance = self._instances(runs)[order]
        starts = np.flatnonzero((config[1:] != config[:-1]) | (stage[1:] != stage[:-1])) + 1
        for start, end in zip([0, *starts], [*starts, len(runs)], strict=True):
            if start < end:
                slots = self._slots_of(int(config[start]), stage[start].decode())
                wanted = start + np.flatnonzero(instance[start:end] < len(slots))
                slots["done"][instance[wanted]] = True
                for name in ("test_score", "evaluations", "solved"):
                    slots[name][instance[wanted]] = runs[name][order[wanted]]
        tuned = np.unique(config[stage == TUNING.encode()]).tolist()
        for condition in {self.configs[row].condition for row in tuned} & self._rounds.keys():
            self._race_on(condition)

    def _begin_round(self, condition: Condition, configs: list[int]) -> None:
        begun = self._rounds.setdefault(condition, [])
        self._asked[configs] = self.grid.rounds(condition)[len(begun)].instances
        begun.append(configs)

    def _race_on(self, condition: Condition) -> None:
        begun = self._rounds[condition]
        for following in self.grid.rounds(condition)[len(begun) :]:
            if not self.is_tuned_through(condition):
                return
            best = leaders(self.merits(begun[-1]), following.candidates)
            self._begin_round(condition, [begun[-1][place] for place in best])

    def rounds(self, condition: Condition) -> list[list[int]]:
        """The configs in each round that has begun."""
        return self._rounds[condition]

    def merits(self, configs: list[int]) -> np.ndarray:
        """[config, instance], on the tuning instances that all these rivals have run."""
        shared = self._asked[configs].min()
        runs = np.array([self._slots_of(config, TUNING)[:shared] for config in configs])
        return merits_of(runs, self.configs[configs[0]].condition.dataset in self.grid.by_cost)

    def add_selections(self, rows: np.ndarray) -> None:
        for contest in np.unique(rows["contest"]).tolist():
            if condition := self._contests.get(contest):
                ranked = self.selections[condition] = rows[rows["contest"] == contest]
                self.chosen[condition] = int(ranked["config"][ranked["selected"]][0])

    def _slots_of(self, config: int, stage: str) -> np.ndarray:
        if (config, stage) not in self._slots:
            self._slots[config, stage] = np.zeros(self.grid.instances[stage], _SLOT)
        return self._slots[config, stage]

    def _asked_for(self, config: int, stage: str) -> np.ndarray:
        return self._slots_of(config, stage)[: self._asked[config] if stage == TUNING else None]

    def count_asked(self, condition: Condition) -> int:
        """Its tuning runs, in the rounds that have begun."""
        return int(self._asked[self.tuned_configs(condition)].sum())

    def results(self, config: int, stage: str) -> np.ndarray:
        """Of the runs that are done, in order of repeat and fold. NaN is a result like any."""
        slots = self._asked_for(config, stage)
        return slots[slots["done"]]

    def missing(self, config: int, stage: str) -> np.ndarray:
        return np.flatnonzero(~self._asked_for(config, stage)["done"])

    def tuned_configs(self, condition: Condition) -> list[int]:
        candidates = self.grid.candidates[condition]
        return [self.index[config] for config in candidates] if len(candidates) > 1 else []

    def is_tuned_through(self, condition: Condition) -> bool:
        return not any(len(self.missing(one, TUNING)) for one in self.rounds(condition)[-1])

    def is_complete(self, condition: Condition) -> bool:
        return condition in self.chosen and not len(self.missing(self.chosen[condition], FINAL))

    def _all_tuned(self) -> list[int]:
        return [one for condition in self.grid.candidates for one in self.tuned_configs(condition)]

    def count_done(self) -> tuple[int, int]:
        """Tuning runs and final runs, to set beside Grid.count_runs."""
        tuning = sum(len(self.results(one, TUNING)) for one in self._all_tuned())
        return tuning, sum(len(self.results(one, FINAL)) for one in self.chosen.values())

    def superseded(self, runs: np.ndarray) -> np.ndarray:
        """Runs that are kept, but are no part of the study as it now stands."""
        chosen, config = np.zeros(len(self.configs), np.bool_), runs["config"]
        chosen[list(self.chosen.values())] = True
        return ~np.where(
            runs["stage"] == FINAL.encode(),
            chosen[config] & (runs["repeat"] < self.grid.repeats[FINAL]),
            self._instances(runs) < self._asked[config],
        )
