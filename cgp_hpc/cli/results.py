"""The commands that work on stored results."""

from argparse import Namespace
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from ..analysis.findings import Analysis, load_analysis
from ..api import pipeline
from ..data.redundancy import BASELINE
from ..errors import CgpError
from ..report.tables import as_text, write_csv
from ..study.grid import VARIANTS


@contextmanager
def _writing(folder: Path, remedy: str = "") -> Iterator[None]:
    try:
        yield
    except BrokenPipeError:
        raise
    except OSError as error:
        raise CgpError(f"{folder}: cannot write there: {error.strerror}{remedy}") from None


def _write_report(analysis: Analysis, folder: Path | None = None) -> None:
    from ..report.page import write_report

    folder = folder or analysis.record.path.with_name("report")
    with _writing(folder, ". `report DIR --out FOLDER` writes it elsewhere."):
        print(f"The report is {write_report(analysis, folder)}")


def show_results(folder: Path, with_report: bool) -> None:
    with load_analysis(folder) as analysis:
        path = analysis.record.path
        ever = [config.condition for config in analysis.record.configs]
        kinds = {one.redundancy for one in ever} | {VARIANTS for one in ever if one.variant}
        for outdated in kinds - set(analysis.tables["kind"]):
            (path.with_name("tables") / f"{outdated}.csv").unlink(missing_ok=True)
        for kind, table in analysis.tables.groupby("kind", sort=False):
            title = "Baselines" if kind == BASELINE else f"Compared: {kind}"
            print(f"\n{title} ({analysis.grid.design.protocol} protocol)\n{as_text(table)}")
            with _writing(path.with_name("tables")):
                write_csv(table, path.with_name("tables") / f"{kind}.csv")
        if analysis.is_partial:
            print("\nThe study is incomplete; conditions with missing runs are left out.")
        print(
            f"\nThe tables are in {path.with_name('tables')}, and the whole record is {path}",
            flush=True,
        )
        if with_report:
            _write_report(analysis)


def analyse(arguments: Namespace) -> int:
    damage = pipeline.analyse(arguments.folder, arguments.backend)
    show_results(arguments.folder, with_report=False)
    return 1 if any(one.loses for one in damage) else 0


def report(arguments: Namespace) -> None:
    with load_analysis(arguments.folder) as analysis:
        _write_report(analysis, arguments.out)
