"""What a study file may say. docs/studies.md is the reference."""

import codecs
from typing import Annotated, Any, Self

from pydantic import AfterValidator, BeforeValidator, Field, PrivateAttr, model_validator

from ..errors import suggest
from ..learners.parsing import distinct
from ..learners.settings import Settings
from ..registry import KINDS, PROBLEMS, TASKS
from ..tasks.builtin import task_of_file
from .backends import BACKENDS
from .fields import (
    MOST_CANDIDATES,
    Count,
    KeyProblem,
    Name,
    Section,
    Several,
    Whole,
    as_list,
    one_of,
)
from .identity import Design
from .protocol import PROTOCOLS
from .race import GRID, RACE, count_tuning_runs
from .ranges import expand
from .variants import Layer, Usage, check_fair, read_layer, variant_layers

MOST_RUNS = 20_000_000
MOST_CONFIGS = 200_000


def _codec(name: str) -> str:
    try:
        return codecs.lookup(name).name
    except LookupError:
        raise ValueError(f"unknown encoding '{name}'") from None


class Holdout(Section):
    rows: Count  # for training
    positives: Count | None = None
    in_order: bool = False


Files = Annotated[list[str], BeforeValidator(as_list), Field(min_length=1)]


class DatasetEntry(Section):
    name: Name
    path: Annotated[list[Files], BeforeValidator(as_list)] = Field(default=[])
    about: str = ""  # shown if a file is missing
    target: str | None = None
    task: Annotated[str, one_of("task", TASKS)] = "classification"
    drop: Annotated[list[str], *Several] = Field(default=[])
    categories: Annotated[list[str], *Several] = Field(default=[])
    keep: Annotated[list[str], *Several] = Field(default=[])
    groups: str | None = None
    copies: Annotated[str, one_of("choice", ("together", "apart"))] | None = None
    labels: dict[str, str | None] = Field(default={})
    one_hot: bool = True
    missing: Annotated[str, one_of("treatment", ("fill", "drop"))] = "fill"
    header: bool | None = None
    delimiter: Annotated[str, Field(pattern=r"^[\t !#-/:-@\[-`{-~]$")] | None = None
    decimal: Annotated[str, one_of("decimal mark", (".", ","))] | None = None
    dates: Annotated[str, one_of("order", ("day_first", "month_first"))] | None = None
    encoding: Annotated[str, AfterValidator(_codec)] | None = None
    sheet: str | None = None
    holdout: Holdout | None = None
    algorithm: Layer | None = None

    @property
    def real_task(self) -> str:
        """A named problem or a kind of file has its own."""
        if not self.path:
            return str(PROBLEMS[self.name].task)
        return task_of_file(self.path[0][0]) or self.task

    @property
    def source(self) -> str:
        """Equal for entries that read the same files in the same way."""
        return self.model_dump_json(exclude={"about", "holdout", "algorithm"})

    @model_validator(mode="after")
    def _has_a_source(self) -> Self:
        if not self.path and self.name not in PROBLEMS:
            nearest = suggest(self.name, PROBLEMS)
            raise ValueError(f"unknown data set '{self.name}'; {nearest}. Your own needs a path")
        if self.path and not task_of_file(self.path[0][0]):
            if TASKS[self.task].suffixes:
                files = ", ".join(TASKS[self.task].suffixes)
                raise KeyProblem(
                    ("task",), f"{self.task} is not read from a table, but from {files}"
                )
            if self.target is None:
                cause = f"name the column to predict, or give its number: {self.name} is a table"
                raise KeyProblem(("target",), f"{cause}, going by its file's suffix")
            return self
        given = self.model_dump(exclude_defaults=True).keys()
        if "task" in given and self.task != self.real_task:
            raise KeyProblem(("task",), f"its task is {self.real_task}")
        if sum(map(len, self.path)) > 1:
            raise KeyProblem(("path",), f"a {self.real_task} is read from one file")
        for key in given - {"name", "path", "about", "task", "holdout", "algorithm"}:
            raise KeyProblem((key,), "this is only for a table that has a path")
        return self


class Redundancy(Section):
    kinds: Annotated[list[Annotated[str, one_of("kind", KINDS)]], *Several, Field(min_length=1)]
    percent: Annotated[
        list[Annotated[Count, Field(le=10_000)]],
        BeforeValidator(expand),
        AfterValidator(lambda values: sorted(distinct(values))),
    ]


class Tuning(Section):
    repeats: Count = 4
    rows: Annotated[str, one_of("choice", ("apart", "shared"))] | None = None
    strategy: Annotated[str, one_of("strategy", (GRID, RACE))] = GRID
    candidates: Annotated[Whole, Field(ge=2, le=MOST_CANDIDATES)] | None = None  # to draw

    @model_validator(mode="after")
    def _only_a_race_draws(self) -> Self:
        if self.candidates and self.strategy != RACE:
            raise KeyProblem(("candidates",), "it has no effect, since it needs strategy: race")
        return self


class Final(Section):
    repeats: Count = 10


class Ranking(Section):
    backend: Annotated[str, one_of("backend", BACKENDS)] = "gibbs"
    by: Annotated[str, one_of("choice", ("score", "cost"))] | None = None  # or as the task says


class Reporting(Section):
    margin: float = Field(default=0.01, gt=0, lt=1)  # scores this close are practically equal
    target_hits: Count | None = None  # for tree GP: the held-out hits that count as good


def _named(entry: Any) -> Any:
    return {"name": entry} if isinstance(entry, str) else entry


class Study(Section):
    seed: Annotated[Whole, Field(ge=0)] = 1
    protocol: Annotated[str, one_of("protocol", PROTOCOLS)] = "corrected"
    datasets: Annotated[
        list[Annotated[DatasetEntry, BeforeValidator(_named)]],
        BeforeValidator(as_list),
        Field(min_length=1),
    ]
    redundancy: Redundancy | None = None
    algorithm: Layer | None = None
    variants: dict[Name, Layer | None] = Field(default={})
    compare: Layer = Field(default={})
    folds: Count = 5
    tuning: Tuning = Tuning()
    final: Final = Final()
    ranking: Ranking = Ranking()
    report: Reporting = Reporting()
    _candidates: dict[str, dict[str, list[Settings]]] = PrivateAttr(default_factory=dict)

    @model_validator(mode="after")
    def _resolve(self) -> Self:
        shared = read_layer(self.algorithm, ("algorithm",))
        usage = Usage(self.tuning.strategy == RACE, self.tuning.candidates, self.seed)
        layers, configs = variant_layers(self.variants, self.compare), 0
        for index, entry in enumerate(self.datasets):
            if entry.name in self._candidates:
                raise KeyProblem(("datasets", index), f"{entry.name} is listed twice")
            base = shared | read_layer(entry.algorithm, ("datasets", index, "algorithm"))
            variants = self._candidates[entry.name] = {}
            for name, layer in layers.items():
                variants[name] = usage.candidates(base | layer, TASKS[entry.real_task])
                if (configs := configs + len(variants[name]) * self._count_levels()) > MOST_CONFIGS:
                    cause = "combinations of a condition and its settings, which is the limit"
                    raise ValueError(f"the grid has over {MOST_CONFIGS:,} {cause}")
            check_fair(variants)
            if self.ranking.by == "cost" and not self.ranks_by_cost(entry):
                raise KeyProblem(("ranking", "by"), "only learner: cgp stops at a solution")
        usage.check()
        if (runs := sum(self.count_runs())) > MOST_RUNS:
            raise ValueError(
                f"the grid has {runs:,} runs and the limit is {MOST_RUNS:,}; "
                "use fewer repeats, folds, node counts or conditions"
            )
        return self

    @property
    def design(self) -> Design:
        return Design(self.seed, self.protocol, self.folds)

    @property
    def typed_settings(self) -> set[str]:
        layers = self.algorithm, self.compare, *self.variants.values()
        layers += tuple(entry.algorithm for entry in self.datasets)
        return {key for layer in layers for key in layer or ()}

    def candidates(self, dataset: str) -> dict[str, list[Settings]]:
        """By variant: the settings that compete in its tuning."""
        return self._candidates[dataset]

    def is_tuned(self, dataset: str) -> bool:
        return any(len(candidates) > 1 for candidates in self._candidates[dataset].values())

    def ranks_by_cost(self, entry: DatasetEntry) -> bool:
        variants = self._candidates[entry.name].values()
        can_solve = all(one.can_solve for candidates in variants for one in candidates)
        return can_solve and (self.ranking.by or TASKS[entry.real_task].ranks_by) == "cost"

    def tunes_apart(self, dataset: str) -> bool:
        """It holds for the untuned variants too, so that all are tested on the same rows."""
        rows = self.tuning.rows or PROTOCOLS[self.protocol].tuning_rows
        return rows == "apart" and self.is_tuned(dataset)

    def _count_levels(self) -> int:
        added = self.redundancy
        return 1 + (len(added.kinds) * len(added.percent) if added else 0)

    def count_runs(self) -> tuple[int, int]:
        """Tuning runs and final runs, without expanding the grid."""
        counts = [len(one) for variants in self._candidates.values() for one in variants.values()]
        levels, instances = self._count_levels(), self.folds * self.tuning.repeats
        tuning = sum(count_tuning_runs(self.tuning.strategy, one, instances) for one in counts)
        return levels * tuning, levels * len(counts) * self.folds * self.final.repeats
