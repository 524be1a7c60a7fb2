"""Settings as a record gives them back."""

import json
from dataclasses import dataclass, fields
from typing import Any

from ...errors import InputError
from ...registry import LEARNERS, Registry
from .base import DEFAULT_LEARNER, Settings, unlisted_value


def _parse(text: str) -> dict[str, Any]:
    values = json.loads(text).items()
    return {key: tuple(value) if isinstance(value, list) else value for key, value in values}


@dataclass(frozen=True)
class ForeignSettings(Settings):
    """Of a learner that is not here. They can be shown, but not run."""

    learner = ""

    listed: str = ""  # JSON
    resolved: str = ""

    def values(self) -> dict[str, Any]:
        return _parse(self.resolved)

    def beyond_defaults(self) -> dict[str, Any]:
        return _parse(self.listed)


def restore(listed: str, resolved: str = "") -> Settings:
    """From the JSON of `beyond_defaults`, and of `values` if that is known."""
    given = _parse(listed)
    kind = LEARNERS.get(given.pop("learner", DEFAULT_LEARNER))
    if kind:
        values = {one.name: given.pop(one.name, unlisted_value(one)) for one in fields(kind)}
        return kind(**values | {"own": tuple(sorted(given.items()))})
    score = _parse(resolved or listed).get("score", Settings.score)
    return ForeignSettings(score, listed=listed, resolved=resolved or listed)


def require_here(settings: Settings, *registries: Registry[Any]) -> None:
    """Stored source is never run, so what a run used must have been loaded by the user.

    With `registries`, only the things in those are needed.
    """
    if isinstance(settings, ForeignSettings):
        LEARNERS.require(settings.values()["learner"])
    for registry, name in settings.named_things():
        if not registries or any(registry is one for one in registries):
            registry.require(name)
    if not registries and dict(settings.own).keys() != settings.own_defaults().keys():
        raise InputError(f"the settings {settings.beyond_defaults()} are not those that it has now")
