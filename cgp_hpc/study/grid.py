"""Expand a study into conditions, and each into the configurations that compete in it."""

from ..data.redundancy import BASELINE
from .identity import FINAL, TUNING, Condition, Config, beyond_defaults, digest
from .schema import Study


class Grid:
    def __init__(self, study: Study) -> None:
        self.study = study
        added = study.redundancy
        self.kinds = added.kinds if added else []
        levels = (
            [(kind, percent) for kind in self.kinds for percent in added.percent] if added else []
        )
        self.candidates: dict[Condition, list[Config]] = {}
        for entry in study.datasets:
            candidates = entry.algorithm.candidates()
            for kind, percent in [(BASELINE, 0), *levels]:
                condition = Condition(entry.name, kind, percent)
                self.candidates[condition] = [Config(condition, one) for one in candidates]
        # An instance is a (repeat, fold), numbered repeat * folds + fold.
        self.instances = {
            TUNING: study.tuning.repeats * study.folds,
            FINAL: study.final.repeats * study.folds,
        }

    def configs(self) -> list[Config]:
        return [config for candidates in self.candidates.values() for config in candidates]

    def is_tuned(self, condition: Condition) -> bool:
        return len(self.candidates[condition]) > 1

    def contest(self, condition: Condition) -> str:
        """Names what a selection was made from, so that an enlarged study selects again."""
        settings = [beyond_defaults(config.settings) for config in self.candidates[condition]]
        return digest(self.study.seed, condition, settings, self.instances[TUNING]).hex()

    def compared(self, dataset: str, kind: str) -> list[Condition]:
        """The conditions of one ranking: the baseline, and then each percentage."""
        return [
            condition
            for condition in self.candidates
            if condition.dataset == dataset and condition.redundancy in (BASELINE, kind)
        ]
