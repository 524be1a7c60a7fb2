"""A study, resolved: its conditions, and the configs that compete in each."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

from ..data.redundancy import BASELINE
from .identity import FINAL, TUNING, Condition, Config, Design, digest
from .race import GRID, Round, count_tuning_runs, describe_rounds, rounds_of

if TYPE_CHECKING:  # a stored grid is read without the schema
    from .schema import Study

VARIANTS = "variants"  # the `kind` of a group of variants; otherwise it is a kind of redundancy


@dataclass(frozen=True)
class Grid:
    design: Design
    repeats: dict[str, int]  # by stage
    candidates: dict[Condition, list[Config]]
    by_cost: tuple[str, ...] = ()  # the data sets on which the first to solve is best
    strategy: str = GRID  # of tuning

    @classmethod
    def of(cls, study: "Study") -> "Grid":
        added, candidates = study.redundancy, {}
        levels = [(kind, one) for kind in added.kinds for one in added.percent] if added else []
        for entry in study.datasets:
            apart = study.tunes_apart(entry.name)
            for variant, settings in study.candidates(entry.name).items():
                for kind, percent in [(BASELINE, 0), *levels]:
                    condition = Condition(entry.name, kind, percent, variant)
                    candidates[condition] = [Config(condition, one, apart) for one in settings]
        repeats = {TUNING: study.tuning.repeats, FINAL: study.final.repeats}
        by_cost = tuple(entry.name for entry in study.datasets if study.ranks_by_cost(entry))
        return cls(study.design, repeats, candidates, by_cost, study.tuning.strategy)

    @cached_property
    def instances(self) -> dict[str, int]:
        """By stage. An instance is a (repeat, fold), numbered repeat * folds + fold."""
        return {stage: count * self.design.folds for stage, count in self.repeats.items()}

    @cached_property
    def datasets(self) -> list[str]:
        return list(dict.fromkeys(one.dataset for one in self.candidates))

    @cached_property
    def kinds(self) -> list[str]:
        return list(dict.fromkeys(one.redundancy for one in self.candidates if one.percent))

    def count_runs(self) -> tuple[int, int]:
        """Tuning runs and final runs."""
        tuning = sum(map(self.count_tuning, self.candidates))
        return tuning, len(self.candidates) * self.instances[FINAL]

    def count_tuning(self, condition: Condition) -> int:
        candidates = len(self.candidates[condition])
        return count_tuning_runs(self.strategy, candidates, self.instances[TUNING])

    def rounds(self, condition: Condition) -> tuple[Round, ...]:
        return rounds_of(self.strategy, len(self.candidates[condition]), self.instances[TUNING])

    def is_raced(self, condition: Condition) -> bool:
        return len(self.rounds(condition)) > 1

    def describe_races(self) -> Iterator[str]:
        races = set(map(self.rounds, filter(self.is_raced, self.candidates)))
        return (f"Tuning is a race: {describe_rounds(rounds)}." for rounds in sorted(races))

    def configs(self) -> list[Config]:
        return [config for candidates in self.candidates.values() for config in candidates]

    def is_tuned(self, condition: Condition) -> bool:
        return len(self.candidates[condition]) > 1

    def contest(self, condition: Condition) -> str:
        """Names what a selection was made from, so that an enlarged study selects again."""
        candidates = self.candidates[condition]
        settings = [config.settings.beyond_defaults() for config in candidates]
        tuning = self.instances[TUNING], *candidates[0].rows_mark
        ranked = ["by cost"] * (condition.dataset in self.by_cost)
        raced = [self.rounds(condition)] * self.is_raced(condition)
        return digest(self.design.seed, condition.key, settings, *tuning, *ranked, *raced).hex()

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
