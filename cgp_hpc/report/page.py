"""Write the report: one self-contained page, with CSV, LaTeX and PDF files beside it."""

import base64
import io
import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import jinja2

from ..analysis.findings import Analysis
from ..study.splits import describe_tuning
from .answers import answers
from .gallery import Gallery, styled
from .notices import notices
from .numbers import count
from .parts import Figures, Table
from .sections import sections
from .tables import as_latex, latex_document, write_csv


def _table(table: Table, folder: Path, protocol: str) -> Iterator[dict[str, Any]]:
    if len(table.rows):
        write_csv(table.rows.assign(protocol=protocol), folder / "tables" / f"{table.name}.csv")
        source = as_latex(table, f"{table.caption} Protocol: {protocol}.")
        (folder / "tables" / f"{table.name}.tex").write_text(source, "utf-8")
        yield table._asdict() | dict(zip(("titles", "blocks"), table.shown(), strict=True))


def _figures(figures: Figures, analysis: Analysis, folder: Path) -> Iterator[dict[str, Any]]:
    for name, figure in Gallery(analysis, [figures]).items():
        figure.savefig(folder / "figures" / f"{name}.pdf", dpi=200)
        figure.savefig(svg := io.BytesIO(), format="svg", dpi=150)
        yield {
            "name": name,
            "caption": figures.caption,
            "svg": base64.b64encode(svg.getvalue()).decode(),
        }


def _study(analysis: Analysis) -> dict[str, Any]:
    """A named problem or a kind of file has its own task, whatever its entry's default is."""
    options, record = analysis.record.catalogue.options, analysis.record
    entries = [
        one | {"task": record.dataset(one["name"]).task} if one["name"] in analysis.scales else one
        for one in options["datasets"]
    ]
    return options | {"datasets": entries}


def _linked_files(page: str) -> set[str]:
    return set(re.findall(r'<a href="((?:tables|figures)/\w+\.\w+)">', page))


def write_report(analysis: Analysis, folder: Path | None = None) -> Path:
    """Return the page's path. By default the folder is `report`, beside the results."""
    folder = folder or analysis.record.path.with_name("report")
    protocol = analysis.grid.design.protocol
    for name in ("tables", "figures"):
        (folder / name).mkdir(parents=True, exist_ok=True)
    shown: dict[str, list[dict[str, Any]]] = {}
    with styled():
        for title, parts in sections(analysis).items():
            for part in parts:
                items = shown.setdefault(title, [])
                if isinstance(part, Table):
                    items += _table(part, folder, protocol)
                else:
                    items += _figures(part, analysis, folder)
    tables = [item["name"] for items in shown.values() for item in items if "rows" in item]
    (folder / "tables" / "all.tex").write_text(latex_document(tables))
    template = jinja2.Template(
        Path(__file__).with_name("page.html").read_text("utf-8"), autoescape=True
    )
    page = template.render(
        name=analysis.record.path.resolve().parent.name,
        analysis=analysis,
        count=count,
        done=sum(analysis.ledger.count_done()),
        planned=sum(analysis.grid.count_runs()),
        tuning=describe_tuning(analysis.grid, analysis.record.dataset),
        notices=notices(analysis),
        answers=answers(analysis),
        sections={title: items for title, items in shown.items() if items},
        study=json.dumps(_study(analysis), indent=1, ensure_ascii=False),
        environments=analysis.record.catalogue.environments,
    )
    if (path := folder / "index.html").exists():  # the study may have changed since
        for outdated in _linked_files(path.read_text("utf-8", "replace")) - _linked_files(page):
            (folder / outdated).unlink(missing_ok=True)
    path.write_text(page, "utf-8")
    return path
