"""The commands that work on stored results."""

from argparse import Namespace
from pathlib import Path

import numpy as np

from ..analysis.findings import Analysis, load_analysis
from ..api import pipeline
from ..data.redundancy import BASELINE
from ..errors import CgpError
from ..report.tables import as_text, write_csv
from ..store.format import DETAILS, VARIANTS
from ..store.record import Record


def _write_report(analysis: Analysis) -> None:
    from ..report.page import write_report

    print(f"The report is {write_report(analysis)}")


def show_results(folder: Path, with_report: bool) -> None:
    with load_analysis(folder) as analysis:
        path = analysis.record.path
        ever = [config.condition for config in analysis.record.configs]
        kinds = {one.redundancy for one in ever} | {VARIANTS for one in ever if one.variant}
        for outdated in kinds - set(analysis.tables["kind"]):
            (path.with_name("tables") / f"{outdated}.csv").unlink(missing_ok=True)
        for kind, table in analysis.tables.groupby("kind", sort=False):
            title = "Baselines" if kind == BASELINE else f"Compared: {kind}"
            print(f"\n{title} ({analysis.study.protocol} protocol)\n{as_text(table)}")
            write_csv(table, path.with_name("tables") / f"{kind}.csv")
        if analysis.is_partial:
            print("\nThe study is incomplete; conditions with missing runs are left out.")
        print(
            f"\nThe tables are in {path.with_name('tables')}, and the whole record is {path}",
            flush=True,
        )
        if with_report:
            _write_report(analysis)


def analyse(arguments: Namespace) -> None:
    pipeline.analyse(arguments.folder, arguments.backend)
    show_results(arguments.folder, with_report=False)


def report(arguments: Namespace) -> None:
    with load_analysis(arguments.folder) as analysis:
        _write_report(analysis)


def _differing_fields(stored: np.ndarray, replayed: np.ndarray) -> list[str]:
    if not stored.dtype.names:
        return [] if np.array_equal(stored, replayed) else ["values"]
    fields = [name for name in stored.dtype.names if name != "cpu_seconds"]
    return [name for name in fields if stored[name].tobytes() != replayed[name].tobytes()]


def replay(arguments: Namespace) -> None:
    from ..learners import learner_for
    from ..runs.execute import execute

    with Record(arguments.folder) as record:
        [index] = record.find([arguments.run_id])
        row = record.runs[index]
        stored = {name: record.details(name, [index])[0] for name in DETAILS}
        stored["runs"] = record.runs[index : index + 1]
        run = record.run(row)
        dataset = record.dataset(run.config.condition.dataset)
    learner_for(run.config.settings).load()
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
