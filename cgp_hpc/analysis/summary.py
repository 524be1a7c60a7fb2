"""The paper's tables."""

import pandas as pd

from ..data.redundancy import BASELINE
from ..store.frames import runs_frame, with_configs
from ..store.ledger import Ledger
from ..store.record import Record
from ..study.identity import FINAL

CONDITION = ["dataset", "redundancy", "percent"]


def final_runs(record: Record, ledger: Ledger) -> pd.DataFrame:
    """The final runs of every complete condition, indexed by their stored row."""
    runs = runs_frame(record, ledger)
    complete = [row for condition, row in ledger.chosen.items() if ledger.is_complete(condition)]
    return runs[(runs["stage"] == FINAL) & runs["config"].isin(complete) & ~runs["superseded"]]


def by_kind(conditions: pd.DataFrame, ledger: Ledger) -> pd.DataFrame:
    """Arrange rows about conditions as the paper does: each kind's, led by the baseline's."""
    grid = ledger.grid
    layout = pd.DataFrame(
        [
            (kind, *condition)
            for kind in grid.kinds or [BASELINE]
            for entry in grid.study.datasets
            for condition in grid.compared(entry.name, kind)
        ],
        columns=["kind", *CONDITION],
    )
    return layout.merge(conditions, on=CONDITION)


def paper_tables(record: Record, ledger: Ledger, ranking: pd.DataFrame) -> pd.DataFrame:
    """One table for each `kind`, stacked."""
    conditions = (
        final_runs(record, ledger)
        .groupby(CONDITION, as_index=False)
        .agg(
            nodes=("nodes", "first"),
            runs=("nodes", "size"),
            active=("active_nodes", "mean"),
            iterations_mean=("iterations", "mean"),
            iterations_sd=("iterations", "std"),
            test_mean=("test_score", "mean"),
            test_sd=("test_score", "std"),
            added_used=("added_used", "mean"),
        )
    )
    keys = ["kind", *CONDITION]
    tables = by_kind(conditions, ledger).merge(ranking[[*keys, "weight", "p_top"]], "left", keys)
    return tables.drop(columns="redundancy").assign(protocol=record.study.protocol)


def stored_ranking(record: Record) -> pd.DataFrame:
    return with_configs(record.file["ranking"][()], record)
