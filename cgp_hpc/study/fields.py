"""The parts that the schema is built from."""

from collections.abc import Collection
from typing import Annotated, Any

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, model_validator

from ..errors import suggest
from ..learners.parsing import distinct, whole_number

MOST_CANDIDATES = 1000


class KeyProblem(ValueError):
    """An error that belongs further down the file than the section that found it."""

    def __init__(self, keys: tuple[str | int, ...], cause: str) -> None:
        super().__init__(cause)
        self.keys = keys


def as_list(value: Any) -> list[Any]:
    return list(value) if isinstance(value, list | tuple) else [value]


def one_of(what: str, names: Collection[str]) -> AfterValidator:
    def check(name: str) -> str:
        if name not in names:
            raise ValueError(f"unknown {what} '{name}'; {suggest(name, names)}")
        return name

    return AfterValidator(check)


def _printable(name: str) -> str:
    if not name.isprintable():
        raise ValueError(f"{name!r} holds a character that cannot be printed")
    return name


Whole = Annotated[int, BeforeValidator(whole_number)]
Count = Annotated[Whole, Field(ge=1)]
Name = Annotated[str, Field(min_length=1, max_length=100), AfterValidator(_printable)]
Several = BeforeValidator(as_list), AfterValidator(distinct)


class Section(BaseModel):
    model_config = ConfigDict(
        frozen=True, allow_inf_nan=False, serialize_by_alias=True, coerce_numbers_to_str=True
    )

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
                raise KeyProblem((str(key),), f"unknown key; {suggest(key, valid)}")
        return given or {}
