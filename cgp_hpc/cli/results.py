"""The commands that work on stored results."""

from argparse import Namespace
from pathlib import Path

from ..api import pipeline
from ..api.results import load_analysis, save_tables
from ..data.redundancy import BASELINE
from ..report.results import main_tables
from ..report.tables import as_text


def show_results(folder: Path, with_report: bool) -> None:
    with load_analysis(folder) as results:
        save_tables(results)
        for table in main_tables(results):
            title = "Baselines" if table.name == BASELINE else f"Compared: {table.name}"
            print(f"\n{title} ({results.grid.design.protocol} protocol)\n{as_text(table)}")
        if results.is_partial:
            print("\nThe study is incomplete; conditions with missing runs are left out.")
        tables, record = results.folder / "tables", results.record.path
        print(f"\nThe tables are in {tables}, and the whole record is {record}", flush=True)
        if with_report:
            print(f"The report is {results.write_report()}")


def analyse(arguments: Namespace) -> int:
    damage = pipeline.analyse(arguments.folder, arguments.backend)
    show_results(arguments.folder, with_report=False)
    return 1 if any(one.loses for one in damage) else 0


def report(arguments: Namespace) -> None:
    with load_analysis(arguments.folder) as results:
        print(f"The report is {results.write_report(arguments.out)}")
