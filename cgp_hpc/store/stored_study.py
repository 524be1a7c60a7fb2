"""The study that a record holds, as a study file would say it. It needs no plug-in."""

import copy
from dataclasses import fields
from typing import Any

from pydantic import BaseModel

from ..learners.settings.base import unlisted_value
from ..study.schema import DatasetEntry, Holdout, Study
from .catalogue import Catalogue

Document = dict[str, Any]
ALWAYS_SHOWN = ("seed", "protocol", "folds", "repeats")


def layers_of(study: Document) -> list[Document]:
    """The layers of settings, apart from `compare`."""
    own = (entry["algorithm"] for entry in study["datasets"])
    return [study["algorithm"], *own, *study["variants"].values()]


def stored_study(catalogue: Catalogue) -> Document:
    """A default that has changed since the folder was begun is spelt out as it was."""
    study = copy.deepcopy(catalogue.options)
    for holder in (study, *study["datasets"]):
        holder["algorithm"] = holder["algorithm"] or {}
    study["variants"] = {name: layer or {} for name, layer in study["variants"].items()}
    typed = {key for layer in (*layers_of(study), study["compare"]) for key in layer}
    for settings in {config.settings for config in catalogue.grid.configs()}:
        left_out = typed | settings.without_effect().keys()
        for one in (one for one in fields(settings) if one.name not in left_out):
            if one.default != (earlier := unlisted_value(one)) == getattr(settings, one.name):
                study["algorithm"][one.name] = earlier
    return study


def _beyond_defaults(given: Document, section: type[BaseModel]) -> Document:
    shown = {}
    for key, value in given.items():
        default = section.model_fields[key].default if key in section.model_fields else None
        if isinstance(default, BaseModel) or (key == "holdout" and value):
            value = _beyond_defaults(value, type(default) if default else Holdout)
        if key in ALWAYS_SHOWN or value not in (default, {}):
            shown[key] = value
    return shown


def in_short(study: Document) -> Document:
    """Without what goes without saying."""
    entries = [_beyond_defaults(entry, DatasetEntry) for entry in study["datasets"]]
    for entry in entries:
        if len(entry.get("path", ())) == 1 == len(entry["path"][0]):
            [[entry["path"]]] = entry["path"]
    named = [entry if len(entry) > 1 else entry["name"] for entry in entries]
    return _beyond_defaults(study, Study) | {"datasets": named}
