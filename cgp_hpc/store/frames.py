"""Stored results as DataFrames."""

import os
from collections.abc import Iterable

import numpy as np
import pandas as pd

from .format import join
from .ledger import Ledger
from .record import Record

Folder = str | os.PathLike[str]
RUN_COLUMNS = [
    *("run_id", "stage", "dataset", "redundancy", "percent", "nodes", "repeat", "fold", "seed"),
    *("iterations", "solved", "train_score", "test_score", "active_nodes", "added_used"),
    *("cpu_seconds", "protocol", "superseded", "variant", "settings", "tuning_apart"),
]


def with_configs(rows: np.ndarray, record: Record) -> pd.DataFrame:
    """A stored table, with its text decoded and each row's config spelt out."""
    frame = pd.DataFrame(
        {
            name: rows[name].astype(str) if rows[name].dtype.kind == "S" else rows[name]
            for name in rows.dtype.names or ()
        }
    )
    configs = pd.DataFrame(record.file["configs"][()])
    for name in configs.select_dtypes(object):
        configs[name] = configs[name].str.decode("utf-8")
    return frame.join(configs, on="config")


def runs_frame(record: Record, ledger: Ledger) -> pd.DataFrame:
    """Indexed by row of the stored table, in an order that does not depend on who ran what."""
    runs = with_configs(record.runs, record)
    runs["protocol"] = record.study.protocol
    runs["superseded"] = ledger.superseded(record.runs)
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
    ]
    return runs.sort_values(order, ascending=[key != "stage" for key in order])


def load_runs(folder: Folder) -> pd.DataFrame:
    """One row for each committed run. docs/results.md describes the columns."""
    with Record(folder) as record:
        return runs_frame(record, Ledger(record))[RUN_COLUMNS].reset_index(drop=True)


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
