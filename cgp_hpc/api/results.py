"""What `run` and `load_analysis` return."""

import html
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from ..analysis.findings import Analysis
from ..errors import CgpError
from ..report.tables import write_csv
from ..store import Folder
from ..store.record import Record
from ..study.grid import VARIANTS

if TYPE_CHECKING:
    from matplotlib.figure import Figure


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

    @cached_property
    def headline(self) -> list[str]:
        """The report's answer to the study's first question, as sentences."""
        from ..report.answers import headline

        return headline(self)

    @cached_property
    def figures(self) -> Mapping[str, "Figure"]:
        """By the names of the report's PDF files. Each is drawn when it is asked for."""
        from ..report.gallery import gallery

        return gallery(self)

    def __repr__(self) -> str:
        return "\n".join([f"Results in {self.folder}", *self.headline])

    def _repr_html_(self) -> str:
        return "".join(f"<p>{html.escape(line)}</p>" for line in repr(self).splitlines())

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
