"""What `run` and `load_analysis` return."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from ..analysis.findings import Analysis
from ..errors import CgpError
from ..report.tables import write_csv
from ..store import Folder
from ..store.record import Record
from ..study.grid import VARIANTS


@contextmanager
def _writing(folder: Path, remedy: str = "") -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise CgpError(f"{folder}: cannot write there: {error.strerror}{remedy}") from None


class Results(Analysis):
    """Every analysis as a DataFrame, with the report's headline and figures."""

    @property
    def folder(self) -> Path:
        return self.record.path.parent

    def write_report(self, folder: Folder | None = None) -> Path:
        """Return the page's path. By default the folder is `report`, beside the results."""
        from ..report.page import write_report

        folder = Path(folder or self.folder / "report")
        with _writing(folder, ". `report DIR --out FOLDER` writes it elsewhere."):
            return write_report(self, folder)


def load_analysis(folder: Folder) -> Results:
    return Results(Record(folder))


def save_tables(results: Results) -> None:
    """As CSV, in place of any that the study has outgrown."""
    folder = results.folder / "tables"
    ever = [config.condition for config in results.record.configs]
    kinds = {one.redundancy for one in ever} | {VARIANTS for one in ever if one.variant}
    with _writing(folder):
        for outdated in kinds - set(results.tables["kind"]):
            (folder / f"{outdated}.csv").unlink(missing_ok=True)
        for kind, table in results.tables.groupby("kind", sort=False):
            write_csv(table, folder / f"{kind}.csv")
