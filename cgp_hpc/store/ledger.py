"""How far the stored runs take the stored study."""

import numpy as np

from ..study.grid import Grid
from ..study.identity import FINAL, TUNING, Condition
from .record import Record


class Ledger:
    """Holds the test score of each run that the study asks for; NaN while it is missing."""

    def __init__(self, record: Record) -> None:
        self.grid = Grid(record.study)
        self.configs = record.configs
        self.index = {config: index for index, config in enumerate(self.configs)}
        self._contests = {self.grid.contest(one).encode(): one for one in self.grid.candidates}
        self._scores: dict[tuple[int, bytes], np.ndarray] = {}
        self.selections: dict[Condition, np.ndarray] = {}
        self.chosen = {
            condition: self.index[candidates[0]]
            for condition, candidates in self.grid.candidates.items()
            if len(candidates) == 1
        }
        self.add_runs(record.runs)
        self.add_selections(record.selections)

    def add_runs(self, runs: np.ndarray) -> None:
        order = np.lexsort((runs["stage"], runs["config"]))
        config, stage = runs["config"][order], runs["stage"][order]
        instance = (runs["repeat"].astype(int) * self.grid.study.folds + runs["fold"])[order]
        score = runs["test_score"][order]
        starts = np.flatnonzero((config[1:] != config[:-1]) | (stage[1:] != stage[:-1])) + 1
        for start, end in zip([0, *starts], [*starts, len(runs)], strict=True):
            if start < end:
                scores = self.scores(int(config[start]), stage[start].decode())
                wanted = instance[start:end] < len(scores)
                scores[instance[start:end][wanted]] = score[start:end][wanted]

    def add_selections(self, rows: np.ndarray) -> None:
        for contest in np.unique(rows["contest"]).tolist():
            if condition := self._contests.get(contest):
                ranked = self.selections[condition] = rows[rows["contest"] == contest]
                self.chosen[condition] = int(ranked["config"][ranked["selected"]][0])

    def scores(self, config: int, stage: str) -> np.ndarray:
        key = config, stage.encode()
        if key not in self._scores:
            self._scores[key] = np.full(self.grid.instances[stage], np.nan)
        return self._scores[key]

    def missing(self, config: int, stage: str) -> np.ndarray:
        return np.flatnonzero(np.isnan(self.scores(config, stage)))

    def tuned_configs(self, condition: Condition) -> list[int]:
        candidates = self.grid.candidates[condition]
        return [self.index[config] for config in candidates] if len(candidates) > 1 else []

    def tuning_scores(self, condition: Condition) -> np.ndarray:
        """[instance, candidate]"""
        return np.array([self.scores(one, TUNING) for one in self.tuned_configs(condition)]).T

    def is_complete(self, condition: Condition) -> bool:
        return condition in self.chosen and not len(self.missing(self.chosen[condition], FINAL))

    def count_done(self) -> tuple[int, int]:
        """Tuning runs and final runs, to set beside Study.count_runs."""
        tuning = sum(np.isfinite(self.tuning_scores(one)).sum() for one in self.grid.candidates)
        final = sum(np.isfinite(self.scores(one, FINAL)).sum() for one in self.chosen.values())
        return int(tuning), int(final)

    def superseded(self, runs: np.ndarray) -> np.ndarray:
        """Runs that are kept, but are no part of the study as it now stands."""
        tuned, chosen = np.zeros((2, len(self.configs)), np.bool_)
        tuned[
            [one for condition in self.grid.candidates for one in self.tuned_configs(condition)]
        ] = 1
        chosen[list(self.chosen.values())] = True
        study, config = self.grid.study, runs["config"]
        return ~np.where(
            runs["stage"] == FINAL.encode(),
            chosen[config] & (runs["repeat"] < study.final.repeats),
            tuned[config] & (runs["repeat"] < study.tuning.repeats),
        )
