"""Expand a study into conditions, and each into the configurations that compete in it."""

from ..data.redundancy import BASELINE
from ..store.format import VARIANTS
from .identity import FINAL, TUNING, Condition, Config, digest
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
            apart = study.tunes_apart(entry.name)
            for variant, candidates in study.candidates(entry.name).items():
                for kind, percent in [(BASELINE, 0), *levels]:
                    condition = Condition(entry.name, kind, percent, variant)
                    self.candidates[condition] = [
                        Config(condition, one, apart) for one in candidates
                    ]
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
        candidates = self.candidates[condition]
        settings = [config.settings.beyond_defaults() for config in candidates]
        tuning = self.instances[TUNING], *["tuning apart"] * candidates[0].tuning_apart
        return digest(self.study.seed, condition.key, settings, *tuning).hex()

    def groups(self) -> list[tuple[str, list[Condition]]]:
        """The conditions that are compared, each group led by its reference.

        For each kind, a baseline leads its percentages. Under VARIANTS, the first leads the rest.
        """
        groups: dict[tuple[object, ...], list[Condition]] = {}
        for kind in self.kinds:
            for one in self.candidates:
                if one.redundancy in (BASELINE, kind):
                    groups.setdefault((kind, one.dataset, one.variant), []).append(one)
        for one in self.candidates:
            if one.variant:
                groups.setdefault((VARIANTS, *one[:3]), []).append(one)
        return [(str(key[0]), group) for key, group in groups.items() if len(group) > 1]
