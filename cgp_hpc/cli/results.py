"""The commands that work on stored results."""

from argparse import Namespace
from pathlib import Path

import numpy as np

from .. import pipeline
from ..errors import CgpError
from ..store.ledger import Ledger
from ..store.record import Record
from ..study.tables import DETAILS


def show_results(folder: Path) -> None:
    from ..analysis.summary import paper_tables, stored_ranking
    from ..report.tables import as_text, write_csv

    with Record(folder) as record:
        ledger, folder = Ledger(record), record.path.parent
        tables = paper_tables(record, ledger, stored_ranking(record))
    for kind, table in tables.groupby("kind", sort=False):
        print(f"\nAdded attributes: {kind} ({ledger.grid.study.protocol} protocol)")
        print(as_text(table))
        write_csv(table, folder / "tables" / f"{kind}.csv")
    if not all(map(ledger.is_complete, ledger.grid.candidates)):
        print("\nThe study is incomplete; conditions with missing runs are left out.")
    print(f"\nThe tables are in {folder / 'tables'}, and the whole record is {record.path}")


def analyse(arguments: Namespace) -> None:
    pipeline.analyse(arguments.folder, arguments.backend)
    show_results(arguments.folder)


def _differing_fields(stored: np.ndarray, replayed: np.ndarray) -> list[str]:
    if not stored.dtype.names:
        return [] if np.array_equal(stored, replayed) else ["values"]
    fields = [name for name in stored.dtype.names if name != "cpu_seconds"]
    return [name for name in fields if stored[name].tobytes() != replayed[name].tobytes()]


def replay(arguments: Namespace) -> None:
    from ..learners.cgp import load_engine
    from ..study.execute import execute

    with Record(arguments.folder) as record:
        [index] = record.find([arguments.run_id])
        row = record.runs[index]
        stored = {name: record.details(name, [index])[0] for name in DETAILS}
        stored["runs"] = record.runs[index : index + 1]
        run = record.run(row)
        dataset = record.dataset(run.config.condition.dataset)
    load_engine()
    replayed = execute(run, int(row["config"]), dataset, bool)
    differences = [
        f"{name}.{field}"
        for name in stored
        for field in _differing_fields(stored[name], replayed[name])
    ]
    if differences:
        raise CgpError(
            f"run {arguments.run_id} differs from the record in {', '.join(differences)}"
        )
    print(f"Run {arguments.run_id} is identical to the record: test score {row['test_score']:.4f}")
