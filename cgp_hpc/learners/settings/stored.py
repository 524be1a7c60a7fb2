"""Settings as a record gives them back."""

import json
from dataclasses import dataclass, fields
from typing import Any

from ...errors import InputError
from ...registry import LEARNERS
from .base import DEFAULT_LEARNER, Settings, unlisted_value


def _parse(text: str) -> dict[str, Any]:
    values = json.loads(text).items()
    return {key: tuple(value) if isinstance(value, list) else value for key, value in values}


@dataclass(frozen=True)
class ForeignSettings(Settings):
    """Of a learner that is not here as it was. They can be shown, but not run."""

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
    if kind and given.keys() <= {one.name for one in fields(kind)}:
        return kind(**{one.name: unlisted_value(one) for one in fields(kind)} | given)
    score = _parse(resolved or listed).get("score", Settings.score)
    return ForeignSettings(score, listed=listed, resolved=resolved or listed)


def require_here(settings: Settings) -> None:
    """Stored source is never run, so what a run used must have been loaded by the user."""
    if isinstance(settings, ForeignSettings):
        raise InputError(f"the settings {settings.listed} need the plug-in that they were run with")
    for registry, name in settings.named_things():
        if name not in registry:
            raise InputError(f"the {registry.what} '{name}' needs the plug-in that added it")
