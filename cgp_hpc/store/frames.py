"""Stored results as DataFrames."""

import os
from collections.abc import Iterable

import numpy as np
import pandas as pd

from ..study.tables import join
from .ledger import Ledger
from .record import Record

Folder = str | os.PathLike[str]
RUN_COLUMNS = [
    *("run_id", "stage", "dataset", "redundancy", "percent", "nodes", "repeat", "fold", "seed"),
    *("iterations", "solved", "train_score", "test_score", "active_nodes", "added_used"),
    *("cpu_seconds", "protocol", "superseded"),
]


def with_configs(rows: np.ndarray, record: Record) -> pd.DataFrame:
    """A stored table, with its text decoded and each row's config spelt out."""
    frame = pd.DataFrame(
        {
            name: rows[name].astype(str) if rows[name].dtype.kind == "S" else rows[name]
            for name in rows.dtype.names or ()
        }
    )
    configs = pd.DataFrame(
        [(*condition, settings.nodes) for condition, settings in record.configs],
        columns=["dataset", "redundancy", "percent", "nodes"],
    )
    return frame.join(configs, on="config")


def runs_frame(record: Record, ledger: Ledger) -> pd.DataFrame:
    """Indexed by row of the stored table, in an order that does not depend on who ran what."""
    runs = with_configs(record.runs, record).rename(columns={"n_nodes": "active_nodes"})
    runs["protocol"] = record.study.protocol
    runs["superseded"] = ledger.superseded(record.runs)
    order = ["dataset", "percent", "redundancy", "stage", "nodes", "repeat", "fold"]
    return runs.sort_values(order, ascending=[key != "stage" for key in order])


def load_runs(folder: Folder) -> pd.DataFrame:
    """One row for each committed run. docs/results.md describes the columns."""
    with Record(folder) as record:
        return runs_frame(record, Ledger(record))[RUN_COLUMNS].reset_index(drop=True)


def load_traces(folder: Folder, run_ids: Iterable[str] | None = None) -> pd.DataFrame:
    """The training score at the start of each run, and at every improvement."""
    with Record(folder) as record:
        if run_ids is None:
            rows = np.argsort(record.runs["run_id"])
        else:
            wanted = [run_ids] if isinstance(run_ids, str) else list(dict.fromkeys(run_ids))
            rows = np.array(record.find(wanted), int)
        traces = pd.DataFrame(join("traces", record.details("traces", rows)))
        runs = record.runs[rows]
    # A category spares tens of millions of copies of the ids.
    owner = np.repeat(np.arange(len(runs), dtype=np.int32), runs["n_traces"])
    traces.insert(0, "run_id", pd.Categorical.from_codes(owner, runs["run_id"].astype(str)))
    return traces
