"""Decide whether a study may carry on in a folder that already has results."""

from collections.abc import Iterator
from dataclasses import fields

from ..data.dataset import Dataset
from ..errors import InputError
from ..learners.settings import Settings
from ..study.schema import Study
from .record import Record


def _changed_settings(stored: list[Settings], now: list[Settings]) -> Iterator[str]:
    """The node count, and anything tuned, may gain or lose values."""
    same_learner = stored[0].learner == now[0].learner
    for key in [one.name for one in fields(now[0])] if same_learner else ["learner"]:
        before, after = ({getattr(one, key) for one in side} for side in (stored, now))
        if key != "nodes" and len(before) == len(after) == 1 and before != after:
            yield f"algorithm.{key} was {before.pop()} and is now {after.pop()}"


def _differences(record: Record, study: Study, datasets: dict[str, Dataset]) -> Iterator[str]:
    for key, stored in record.study.design._asdict().items():
        if stored != getattr(study, key):
            yield f"{key} was {stored} and is now {getattr(study, key)}"
    for engine in set(record.runs["engine"].tolist()) - {1}:
        yield f"its runs are from engine version {engine}, and this is version 1"
    stored_settings: dict[tuple[str, str], list[Settings]] = {}
    for condition, settings, _ in record.configs:
        stored_settings.setdefault((condition.dataset, condition.variant), []).append(settings)
    for name in (name for name in datasets if name in record.dataset_names):
        if change := record.dataset(name).difference(datasets[name]):
            yield f"data set {name}: {change}"
        for variant, candidates in study.candidates(name).items():
            for change in _changed_settings(
                stored_settings.get((name, variant), candidates), candidates
            ):
                yield f"data set {name}{variant and ', variant ' + variant}: {change}"


def check_compatible(record: Record, study: Study, datasets: dict[str, Dataset]) -> None:
    if differences := list(_differences(record, study, datasets)):
        raise InputError(
            f"{record.path.parent} holds results that this study cannot extend:\n"
            + "".join(f"  {difference}\n" for difference in differences)
            + "Nothing was changed. Choose another folder with --out."
        )
