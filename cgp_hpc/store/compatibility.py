"""Decide whether a study may carry on in a folder that already has results."""

from collections.abc import Iterator

from ..cartesian import ENGINE_VERSION
from ..data.dataset import Dataset
from ..errors import InputError
from ..study.schema import Study
from .record import Record


def _differences(record: Record, study: Study, datasets: dict[str, Dataset]) -> Iterator[str]:
    for key, stored in record.study.design._asdict().items():
        if stored != getattr(study, key):
            yield f"{key} was {stored} and is now {getattr(study, key)}"
    for engine in set(record.runs["engine"].tolist()) - {ENGINE_VERSION}:
        yield f"its runs are from engine version {engine}, and this is version {ENGINE_VERSION}"
    stored_settings = {condition.dataset: settings for condition, settings in record.configs}
    for entry in study.datasets:
        if entry.name not in stored_settings:
            continue
        if change := record.dataset(entry.name).difference(datasets[entry.name]):
            yield f"data set {entry.name}: {change}"
        settings = entry.algorithm.candidates()[0]
        for key, stored in stored_settings[entry.name]._asdict().items():
            if key != "nodes" and stored != (now := getattr(settings, key)):
                yield f"data set {entry.name}: algorithm.{key} was {stored} and is now {now}"


def check_compatible(record: Record, study: Study, datasets: dict[str, Dataset]) -> None:
    if differences := list(_differences(record, study, datasets)):
        raise InputError(
            f"{record.path.parent} holds results that this study cannot extend:\n"
            + "".join(f"  {difference}\n" for difference in differences)
            + "Nothing was changed. Choose another folder with --out."
        )
