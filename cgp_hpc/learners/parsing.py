"""Turn what a user typed into a setting's value, or say why it is none."""

import math
from contextlib import suppress
from dataclasses import Field
from decimal import Decimal, InvalidOperation
from typing import Any

from ..errors import suggest
from .settings.base import Limits

_TRUTH = {"true": True, "yes": True, "on": True, "false": False, "no": False, "off": False}


def whole_number(value: Any) -> int:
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


def _real_number(value: Any) -> float:
    try:
        if math.isfinite(number := float(value)):
            return number
    except (TypeError, ValueError):
        pass
    raise ValueError(f"expected a number, not {value!r}")


def _as_typed(value: Any) -> Any:
    """For a setting of no fixed type, such as an estimator's `gamma`."""
    if isinstance(value, list | dict):
        raise ValueError(f"expected a number or a word, not {value!r}")
    if not isinstance(value, str):
        return value
    for kind in (int, _real_number):
        with suppress(ValueError):
            return kind(value)
    return {"true": True, "false": False}.get(value.lower(), None if value == "None" else value)


def distinct(values: list[Any]) -> list[Any]:
    seen = set()
    for value in values:
        if value in seen:
            raise ValueError(f"{value} is listed twice")
        seen.add(value)
    return values


def _scalar(limits: Limits, usual: tuple[Any, ...], value: Any) -> Any:
    if limits.names:
        # Looking the names up may load an engine, so the defaults are taken on trust.
        if value not in usual and str(value) not in limits.names():
            raise ValueError(f"unknown name '{value}'; {suggest(value, limits.names())}")
        return value
    if limits.kind is object:
        return _as_typed(value)
    if limits.kind is bool:
        if str(value).lower() not in _TRUTH:
            raise ValueError(f"expected true or false, not {value!r}")
        return _TRUTH[str(value).lower()]
    if limits.zero_means and (value is None or str(value).lower() == limits.zero_means):
        return 0
    number = whole_number(value) if limits.kind is int else _real_number(value)
    if number < limits.low:
        raise ValueError(f"should be at least {limits.low:,}, not {value}")
    if number > limits.high:
        raise ValueError(f"should be at most {limits.high:,}, not {value}")
    return number


def parse_value(field: Field[Any], value: Any) -> Any:
    default, limits = field.default, field.metadata["limits"]
    if not limits.many:
        return _scalar(limits, (default,), value)
    assert isinstance(default, tuple)
    items = value if isinstance(value, list | tuple) else [value]
    if default and not items:
        raise ValueError("list at least one")
    return tuple(sorted(distinct([_scalar(limits, default, item) for item in items])))
