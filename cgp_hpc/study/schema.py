"""What a study file may say. docs/studies.md is the reference."""

from decimal import Decimal, InvalidOperation
from typing import Annotated, Any, Self

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    field_validator,
    model_validator,
)

from ..data import builtin
from ..data.redundancy import KINDS
from ..errors import suggest
from ..learners.settings import DEFAULT_NODES, MOST_NODES, MOST_OFFSPRING, Settings
from .identity import Design
from .protocol import PROTOCOLS

MOST_RUNS = 20_000_000
MOST_CANDIDATES = 1000
_DEFAULT = Settings(DEFAULT_NODES)


def _whole(value: Any) -> int:
    """Accept 100000, 100_000 and 1e5."""
    try:
        number = Decimal(str(value))
        if number.copy_abs() >= 2**63:
            raise ValueError(f"{value} is too large")
        if number == int(number):
            return int(number)
    except InvalidOperation:
        pass
    raise ValueError(f"expected a whole number, not {value!r}")


def _as_list(value: Any) -> Any:
    return value if isinstance(value, list | tuple) else [value]


def _distinct(values: list[Any]) -> list[Any]:
    seen = set()
    for value in values:
        if value in seen:
            raise ValueError(f"{value} is listed twice")
        seen.add(value)
    return values


def _one_of(what: str, names: Any) -> AfterValidator:
    def check(name: str) -> str:
        if name not in names:
            raise ValueError(f"unknown {what} '{name}'; {suggest(name, names)}")
        return name

    return AfterValidator(check)


Whole = Annotated[int, BeforeValidator(_whole)]
Count = Annotated[Whole, Field(ge=1)]
OneOrMore = BeforeValidator(_as_list), Field(min_length=1), AfterValidator(_distinct)


class UnknownKey(ValueError):
    def __init__(self, key: str, valid: list[str]) -> None:
        super().__init__(f"unknown key; {suggest(key, valid)}")
        self.key = key


class Section(BaseModel):
    model_config = ConfigDict(frozen=True, allow_inf_nan=False, serialize_by_alias=True)

    @model_validator(mode="before")
    @classmethod
    def _known_keys(cls, given: Any) -> Any:
        valid = [field.alias or name for name, field in cls.model_fields.items()]
        if isinstance(given, cls):
            return given
        if not isinstance(given, dict | None):
            raise ValueError(f"expected keys among {', '.join(valid)}; got {given!r}")
        for key in given or ():
            if key not in valid:
                raise UnknownKey(str(key), valid)
        return given or {}


class Range(Section):
    first: Count = Field(alias="from")
    to: Count
    step: Count = 1


def _expand(value: Any) -> Any:
    if not isinstance(value, dict):
        return _as_list(value)
    span = Range.model_validate(value)
    values = range(span.first, span.to + 1, span.step)
    if not values:
        raise ValueError(f"'from' ({span.first}) is above 'to' ({span.to})")
    if len(values) > MOST_CANDIDATES:
        raise ValueError(f"the range has {len(values):,} values; the limit is {MOST_CANDIDATES:,}")
    return list(values)


Series = (
    Field(min_length=1, max_length=MOST_CANDIDATES),
    BeforeValidator(_expand),
    AfterValidator(lambda values: sorted(_distinct(values))),
)


class Algorithm(Section):
    nodes: Annotated[list[Annotated[Count, Field(le=MOST_NODES)]], *Series] = [_DEFAULT.nodes]
    iterations: Count = _DEFAULT.iterations
    offspring: Annotated[Count, Field(le=MOST_OFFSPRING)] = _DEFAULT.offspring
    functions: Annotated[list[str], *OneOrMore] = list(_DEFAULT.functions)
    mutation: Annotated[str, _one_of("mutation", ("single", "point"))] = _DEFAULT.mutation
    mutation_rate: float = Field(default=_DEFAULT.mutation_rate, gt=0, le=1)
    solved_error: float = Field(default=_DEFAULT.solved_error, ge=0, lt=1)

    @field_validator("functions")
    @classmethod
    def _known_functions(cls, names: list[str]) -> list[str]:
        for name in set(names) - set(_DEFAULT.functions):
            from ..primitives.functions import CODES  # loads numba, so only when it must

            if name not in CODES:
                raise ValueError(f"unknown function '{name}'; {suggest(name, CODES)}")
        return sorted(names)

    def candidates(self) -> list[Settings]:
        fixed: dict[str, Any] = dict(self) | {"functions": tuple(self.functions)}
        return [Settings(**fixed)._replace(nodes=nodes) for nodes in self.nodes]


class DatasetEntry(Section):
    name: str = Field(min_length=1, max_length=100)
    algorithm: Algorithm = Algorithm()

    @field_validator("name")
    @classmethod
    def _printable(cls, name: str) -> str:
        if not name.isprintable():
            raise ValueError(f"{name!r} holds a character that cannot be printed")
        return name

    @model_validator(mode="after")
    def _has_a_source(self) -> Self:
        if self.name not in builtin.NAMES:
            raise ValueError(f"unknown data set '{self.name}'; {suggest(self.name, builtin.NAMES)}")
        return self


class Redundancy(Section):
    kinds: Annotated[list[Annotated[str, _one_of("kind", KINDS)]], *OneOrMore]
    percent: Annotated[list[Annotated[Count, Field(le=10_000)]], *Series]


class Tuning(Section):
    repeats: Count = 4


class Final(Section):
    repeats: Count = 10


class Ranking(Section):
    backend: Annotated[str, _one_of("backend", ("gibbs", "cmpbayes"))] = "gibbs"


def _named(entry: Any) -> Any:
    return {"name": entry} if isinstance(entry, str) else entry


class Study(Section):
    seed: Annotated[Whole, Field(ge=0)] = 1
    protocol: Annotated[str, _one_of("protocol", PROTOCOLS)] = "corrected"
    algorithm: Algorithm = Algorithm()
    datasets: Annotated[
        list[Annotated[DatasetEntry, BeforeValidator(_named)]],
        BeforeValidator(_as_list),
        Field(min_length=1),
    ]
    redundancy: Redundancy | None = None
    folds: Annotated[Whole, Field(ge=2)] = 5
    tuning: Tuning = Tuning()
    final: Final = Final()
    ranking: Ranking = Ranking()

    @field_validator("datasets")
    @classmethod
    def _inherit_algorithm(cls, entries: list[DatasetEntry], known: Any) -> list[DatasetEntry]:
        """From here on, each data set carries its whole algorithm."""
        _distinct([entry.name for entry in entries])
        shared = known.data.get("algorithm", Algorithm())
        return [
            entry.model_copy(
                update={"algorithm": shared.model_copy(update=_given(entry.algorithm))}
            )
            for entry in entries
        ]

    @model_validator(mode="after")
    def _sensible(self) -> Self:
        for entry in self.datasets:
            algorithm = entry.algorithm
            if algorithm.mutation == "single" and algorithm.mutation_rate != _DEFAULT.mutation_rate:
                raise ValueError(f"{entry.name}: mutation_rate has no effect on 'single' mutation")
        if (runs := sum(self.count_runs())) > MOST_RUNS:
            raise ValueError(
                f"the grid has {runs:,} runs and the limit is {MOST_RUNS:,}; "
                "use fewer repeats, folds, node counts or conditions"
            )
        return self

    @property
    def design(self) -> Design:
        return Design(self.seed, self.protocol, self.folds)

    def count_runs(self) -> tuple[int, int]:
        """Tuning runs and final runs, without expanding the grid."""
        added = self.redundancy
        conditions = 1 + (len(added.kinds) * len(added.percent) if added else 0)
        counts = [len(entry.algorithm.nodes) for entry in self.datasets]
        tuned = sum(count for count in counts if count > 1)
        each = conditions * self.folds
        return tuned * each * self.tuning.repeats, len(counts) * each * self.final.repeats


def _given(section: Section) -> dict[str, Any]:
    return {name: getattr(section, name) for name in section.model_fields_set}
