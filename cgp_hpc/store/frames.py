"""Stored results as DataFrames."""

from collections.abc import Iterable

import numpy as np
import pandas as pd

from . import Folder
from .describe import config_columns
from .format import join
from .ledger import Ledger
from .record import Record

RUN_COLUMNS = [
    *("run_id", "stage", "dataset", "redundancy", "percent", "nodes", "repeat", "fold", "seed"),
    *("iterations", "solved", "train_score", "test_score", "active_nodes", "added_used"),
    *("cpu_seconds", "protocol", "superseded", "variant", "settings", "tuning_apart"),
    *("evaluations", "versions"),
]
CONFIG_COLUMNS = [
    "dataset",
    "redundancy",
    "percent",
    "variant",
    "nodes",
    "settings",
    "tuning_apart",
]


def with_configs(rows: np.ndarray, record: Record) -> pd.DataFrame:
    """A stored table, with its text decoded and each row's config spelt out."""
    frame = pd.DataFrame(
        {
            name: rows[name].astype(str) if rows[name].dtype.kind == "S" else rows[name]
            for name in rows.dtype.names or ()
        }
    )
    configs = pd.DataFrame(config_columns(record.catalogue.entries))[CONFIG_COLUMNS]
    configs = configs.astype({"percent": np.int32, "nodes": np.int32})
    return frame.join(configs, on="config")


def runs_frame(record: Record, ledger: Ledger, rows: np.ndarray | None = None) -> pd.DataFrame:
    """Indexed by row of the stored table, in an order that does not depend on who ran what."""
    stored = record.runs if rows is None else record.runs[rows]
    runs = with_configs(stored, record).set_axis(range(len(stored)) if rows is None else rows)
    runs["protocol"] = record.catalogue.grid.design.protocol
    runs["superseded"] = ledger.superseded(stored)
    order = [
        "dataset",
        "variant",
        "percent",
        "redundancy",
        "stage",
        "nodes",
        "settings",
        "tuning_apart",
        "repeat",
        "fold",
        "superseded",
    ]
    return runs.sort_values(order, ascending=[key != "stage" for key in order])


def _varying_settings(record: Record) -> pd.DataFrame:
    """By config. A setting that shares its name with a run's figure gets a suffix."""
    table = pd.DataFrame([config.settings.values() for config in record.configs], dtype=object)
    table = table.loc[:, table.nunique() > 1].drop(columns="nodes", errors="ignore")
    return table.infer_objects().rename(columns={name: f"{name}_setting" for name in RUN_COLUMNS})


def load_runs(folder: Folder) -> pd.DataFrame:
    """One row for each committed run. docs/results.md describes the columns."""
    with Record(folder) as record:
        runs = runs_frame(record, Ledger(record))
        versions = pd.Series(
            [entry.versions for entry in record.catalogue.entries], name="versions"
        )
        settings = _varying_settings(record)
        runs = runs.join(versions, on="config")[[*RUN_COLUMNS, "config"]].join(
            settings, on="config"
        )
        return runs.drop(columns="config").reset_index(drop=True)


def details_frame(record: Record, name: str, rows: np.ndarray) -> pd.DataFrame:
    """What these runs have in a table, with each one's `run_id`."""
    details, runs = pd.DataFrame(join(name, record.details(name, rows))), record.runs[rows]
    # A category spares tens of millions of copies of the ids.
    owner = np.repeat(np.arange(len(runs), dtype=np.int32), runs[f"n_{name}"])
    details.insert(0, "run_id", pd.Categorical.from_codes(owner, runs["run_id"].astype(str)))
    return details


def _load_details(folder: Folder, name: str, run_ids: Iterable[str] | None) -> pd.DataFrame:
    with Record(folder) as record:
        if run_ids is None:
            return details_frame(record, name, np.argsort(record.runs["run_id"]))
        wanted = [run_ids] if isinstance(run_ids, str) else list(dict.fromkeys(run_ids))
        return details_frame(record, name, np.array(record.find(wanted), int))


def load_traces(folder: Folder, run_ids: Iterable[str] | None = None) -> pd.DataFrame:
    """The best training score at the start of each run, and at every improvement."""
    return _load_details(folder, "traces", run_ids)


def load_fronts(folder: Folder, run_ids: Iterable[str] | None = None) -> pd.DataFrame:
    """Each generation's Pareto front, for runs of tree GP."""
    return _load_details(folder, "fronts", run_ids)
