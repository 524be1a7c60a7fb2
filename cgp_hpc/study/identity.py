"""What names a run, and where its seeds come from.

Nothing here may change, or stored runs would be renamed. Values at their defaults are left out
of a hash, so a new setting renames nothing.
"""

import hashlib
import json
from typing import NamedTuple

from ..learners.settings import Settings

TUNING, FINAL = "tuning", "final"


class Design(NamedTuple):
    """What all the runs of a study share."""

    seed: int
    protocol: str = "corrected"
    folds: int = 5

    def beyond_defaults(self) -> dict[str, object]:
        defaults = self._field_defaults
        return {key: value for key, value in self._asdict().items() if value != defaults.get(key)}


class Condition(NamedTuple):
    dataset: str
    redundancy: str
    percent: int
    variant: str = ""

    def __str__(self) -> str:
        added = f"{self.percent} % {self.redundancy}" if self.percent else ""
        return ", ".join(filter(None, [self.dataset, self.variant, added]))

    @property
    def key(self) -> tuple[object, ...]:
        return self if self.variant else self[:3]


class Config(NamedTuple):
    condition: Condition
    settings: Settings
    tuning_apart: bool = False  # whether its data set is tuned, on rows that are kept for that

    @property
    def rows_mark(self) -> list[str]:
        return ["tuning apart"] * self.tuning_apart

    def identity(self) -> tuple[object, ...]:
        return self.condition.key, self.settings.beyond_defaults(), *self.rows_mark


def digest(*parts: object) -> bytes:
    return hashlib.blake2b(json.dumps(parts, sort_keys=True).encode(), digest_size=8).digest()


def seed_from(*parts: object) -> int:
    return int.from_bytes(digest(*parts), "little") >> 1


class Run(NamedTuple):
    design: Design
    config: Config
    stage: str
    repeat: int
    fold: int

    def _repeat(self) -> tuple[object, ...]:
        return self.design.beyond_defaults(), self.stage, self.repeat

    @property
    def id(self) -> str:
        return digest("id", self._repeat(), self.config.identity(), self.fold).hex()

    @property
    def search_seed(self) -> int:
        return seed_from("search", self._repeat(), self.config.identity(), self.fold)

    def split_seed(self, paired: bool) -> int:
        """Paired folds are shared by every condition and setting of a data set's repeat."""
        scope = self.config.condition.dataset if paired else self.config.identity()
        return seed_from("split", self._repeat(), scope)

    @property
    def tuning_rows_seed(self) -> int:
        """One for a data set, in every stage and repeat."""
        return seed_from("tuning rows", self.design.seed, self.config.condition.dataset)

    @property
    def added_seed(self) -> int:
        """Every variant meets the same added columns."""
        return seed_from("added", self._repeat(), self.config.condition[:3])
