"""The code that a config's runs depend on. Runs whose code differs never share a condition."""

import json
from collections.abc import Iterator
from functools import cache
from importlib import metadata

import numpy as np

from ..registry import KINDS, PROBLEMS, source_digest
from .identity import Config, digest

STREAMS = "NumPy's random streams"
USUAL_STREAMS = "739848896184e6eb"  # as in NumPy 2.0


@cache
def _streams() -> str:
    """NumPy may change its generators in any release, but seldom does. So they are tried."""
    rng = np.random.default_rng([1, 2])
    draws = rng.permutation(99), rng.integers([5, 2**40]), rng.choice(7, 9), rng.uniform(size=3)
    return digest([one.tolist() for one in (*draws, rng.standard_normal(3).round(12))]).hex()


def plugin_sources(config: Config) -> Iterator[tuple[str, str]]:
    """Each thing that the config takes from a plug-in, with that plug-in's source."""
    settings = config.settings
    named = (KINDS, config.condition.redundancy), (PROBLEMS, config.condition.dataset)
    for registry, name in (*named, *settings.named_things()):
        if name in registry.sources:
            yield f"{registry.what} {name}", registry.sources[name]


_version_of = cache(metadata.version)


def versions_of(config: Config) -> str:
    """As JSON: a version or digest for each part."""
    settings = config.settings
    parts = {settings.learner: str(settings.version)}
    parts |= {library: _version_of(library) for library in settings.libraries}
    parts |= {name: source_digest(source) for name, source in plugin_sources(config)}
    if _streams() != USUAL_STREAMS:
        parts[STREAMS] = _streams()
    return json.dumps(parts, sort_keys=True)


def version_changes(before: str, now: str) -> list[str]:
    old, new = json.loads(before), json.loads(now)
    return [
        f"{part} was {old.get(part, 'as usual')} and is now {new.get(part, 'as usual')}"
        for part in sorted(old.keys() | new.keys())
        if old.get(part) != new.get(part)
    ]
