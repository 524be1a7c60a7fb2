"""Decide whether a study may carry on in a folder that already has results."""

from collections.abc import Collection, Iterator
from dataclasses import fields, replace

from ..data.dataset import Dataset
from ..errors import InputError
from ..learners.settings import Settings
from ..learners.settings.base import unlisted_value
from ..study.grid import Grid
from ..study.identity import Config
from .built import Built
from .catalogue import data_digest


def with_stored_defaults(grid: Grid, stored: list[Config], typed: Collection[str]) -> Grid:
    """A default that has changed since a folder was begun does not change the study in it."""
    before = {config.settings for config in stored}
    earlier = {
        (kind, one.name): unlisted_value(one)
        for kind in set(map(type, before))
        for one in fields(kind)
        if one.name not in typed and unlisted_value(one) != one.default
        if all(getattr(old, one.name) == unlisted_value(one) for old in before if type(old) is kind)
    }

    def as_before(config: Config) -> Config:
        own = {
            key: value for (kind, key), value in earlier.items() if kind is type(config.settings)
        }
        return config._replace(settings=replace(config.settings, **own)) if own else config

    candidates = {key: list(map(as_before, configs)) for key, configs in grid.candidates.items()}
    return replace(grid, candidates=candidates)


def _changed_settings(stored: set[Settings], now: set[Settings]) -> Iterator[str]:
    """The node count, anything tuned, and the settings of plug-ins may gain or lose values."""
    old, new = ([one.values() for one in side] for side in (stored, now))
    free = {"nodes", *(key for one in now for key, _ in one.own)}
    for key in new[0] if old[0]["learner"] == new[0]["learner"] else ["learner"]:
        before, after = ({one.get(key) for one in side} for side in (old, new))
        if key not in free and len(before) == len(after) == 1 and before != after:
            yield f"algorithm.{key} was {before.pop()} and is now {after.pop()}"


def _by_variant(configs: list[Config]) -> dict[tuple[str, str], set[Settings]]:
    found: dict[tuple[str, str], set[Settings]] = {}
    for config in configs:
        key = config.condition.dataset, config.condition.variant
        found.setdefault(key, set()).add(config.settings)
    return found


def _differences(built: Built, grid: Grid, datasets: dict[str, Dataset]) -> Iterator[str]:
    catalogue = built.catalogue
    for key, stored in catalogue.grid.design._asdict().items():
        if stored != getattr(grid.design, key):
            yield f"{key} was {stored} and is now {getattr(grid.design, key)}"
    for name in (name for name in datasets if name in catalogue.datasets):
        if data_digest(datasets[name]) != catalogue.datasets[name]:
            copy = built.dataset(name)
            if change := copy.difference(datasets[name]) if copy else "its contents changed":
                yield f"data set {name}: {change}"
    before = _by_variant([entry.config for entry in catalogue.entries])
    for (name, variant), settings in _by_variant(grid.configs()).items():
        for change in _changed_settings(before.get((name, variant), settings), settings):
            yield f"data set {name}{variant and ', variant ' + variant}: {change}"


def check_compatible(built: Built, grid: Grid, datasets: dict[str, Dataset]) -> None:
    if differences := list(_differences(built, grid, datasets)):
        raise InputError(
            f"{built.path.parent} holds results that this study cannot extend:\n"
            + "".join(f"  {difference}\n" for difference in differences)
            + "Nothing was changed. Choose another folder with --out."
        )
