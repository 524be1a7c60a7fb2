"""A catalogue and its data sets, into an HDF5 file and out of it."""

import json
import zlib
from functools import cache
from typing import Any

import h5py
import numpy as np

from ..data.dataset import ARRAYS, Dataset
from ..learners.settings.stored import restore
from ..study.grid import Grid
from ..study.identity import Condition, Config, Design
from .catalogue import Catalogue, Entry
from .format import CONFIG_FIELDS, GRID, TEXT

# zlib's own checksum then covers every chunk.
COMPRESSED: dict[str, Any] = {"compression": "gzip", "compression_opts": 1, "shuffle": True}


def _text_dtype(texts: list[bytes]) -> np.dtype:
    return h5py.string_dtype(length=max(map(len, [b" ", *texts])))


def _put_text(group: h5py.Group, name: str, text: str) -> None:
    data = text.encode()
    stored = group.create_dataset(name, data=np.array(data, _text_dtype([data])))
    stored.attrs["crc32"] = zlib.crc32(data)


def _get_text(group: h5py.Group, name: str) -> str:
    if zlib.crc32(data := bytes(group[name][()])) != group[name].attrs["crc32"]:
        raise OSError(f"{name} fails its checksum")
    return data.decode()


def put_table(group: h5py.Group, name: str, rows: np.ndarray) -> None:
    size = min(max(1, len(rows)), max(1, 2**18 // rows.itemsize))
    group.create_dataset(name, data=rows, chunks=(size,), maxshape=(None,), **COMPRESSED)


def config_columns(entries: list[Entry]) -> dict[str, list[Any]]:
    rows = [
        entry._asdict()
        | entry.config.condition._asdict()
        | {"nodes": entry.config.settings.node_count, "tuning_apart": entry.config.tuning_apart}
        for entry in entries
    ]
    return {name: [row[name] for row in rows] for name in CONFIG_FIELDS}


def _config_table(entries: list[Entry]) -> np.ndarray:
    columns, dtypes = config_columns(entries), dict[str, Any](CONFIG_FIELDS)
    for name in (name for name, kind in CONFIG_FIELDS.items() if kind == TEXT):
        columns[name] = [text.encode() for text in columns[name]]
        dtypes[name] = _text_dtype(columns[name])
    return np.array(list(zip(*columns.values(), strict=True)), list(dtypes.items()))


def put_catalogue(file: h5py.File, catalogue: Catalogue, folded: list[str]) -> None:
    grid = catalogue.grid
    contents = {"design": grid.design._asdict(), "repeats": grid.repeats, "folded": folded}
    contents |= {"by_cost": grid.by_cost, "strategy": grid.strategy}
    lists = {key: getattr(catalogue, key) for key in ("functions", "datasets", "sources")}
    _put_text(file, "catalogue", json.dumps(contents | lists))
    _put_text(file, "study", catalogue.study)
    put_table(file, "configs", _config_table(catalogue.entries))
    places = [(catalogue.rows[one], catalogue.contests[one.condition]) for one in grid.configs()]
    put_table(file, "grid", np.array(places, GRID))
    environments = [text.encode() for text in catalogue.environments]
    put_table(file, "environments", np.array(environments, _text_dtype(environments)))


def read_rows(table: h5py.Dataset) -> list[dict[str, Any]]:
    return [
        {
            name: value.decode() if isinstance(value, bytes) else value
            for name, value in zip(table.dtype.names, row, strict=True)
        }
        for row in table[()].tolist()
    ]


def as_configs(rows: list[dict[str, Any]]) -> list[Config]:
    settings_of = cache(restore)  # conditions repeat the same settings
    return [
        Config(
            Condition(*(row[name] for name in Condition._fields)),
            settings_of(row["settings"], row.get("resolved", "")),
            row["tuning_apart"],
        )
        for row in rows
    ]


def get_catalogue(file: h5py.File) -> tuple[Catalogue, list[str]]:
    """Also the names of the journals that the file holds already."""
    contents, stored = json.loads(_get_text(file, "catalogue")), read_rows(file["configs"])
    entries = [
        Entry(config, *(row[name] for name in Entry._fields[1:]))
        for config, row in zip(as_configs(stored), stored, strict=True)
    ]
    ranked = tuple(contents.get("by_cost", ())), contents.get("strategy", Grid.strategy)
    grid, rows, contests = (
        Grid(Design(**contents["design"]), contents["repeats"], {}, *ranked),
        {},
        {},
    )
    for row, contest in file["grid"][()].tolist():
        config = entries[row].config
        grid.candidates.setdefault(config.condition, []).append(config)
        rows[config], contests[config.condition] = row, contest.decode()
    catalogue = Catalogue(
        _get_text(file, "study"),
        grid,
        entries,
        rows,
        contests,
        environments=file["environments"].asstr()[()].tolist(),
        **{key: contents[key] for key in ("functions", "datasets", "sources")},
    )
    return catalogue, contents["folded"]


def put_dataset(group: h5py.Group, name: str, dataset: Dataset) -> None:
    group.attrs["name"] = name
    _put_text(group, "description", dataset.describe())
    for key, array in dataset.arrays().items():
        group.create_dataset(key, data=array, **COMPRESSED)


def get_dataset(group: h5py.Group) -> Dataset:
    arrays = {key: group[key][()] for key in ARRAYS if key in group}
    return Dataset.restore(_get_text(group, "description"), **arrays)
