"""One table in each format. In all of them, users' text stays text."""

from collections.abc import Iterable
from pathlib import Path

import numpy as np
import pandas as pd

from .. import latex

_WHOLE = (
    "iterations",
    "active",
    "median",
    "restricted_mean",
    "ess",
    "_size",
    "_generation",
    "_bytes",
)
_LATEX_DOCUMENT = r"""\documentclass{article}
\usepackage[T1]{fontenc}
\usepackage[paperwidth=42cm,paperheight=29.7cm,margin=15mm]{geometry}
\usepackage{booktabs,longtable}
\begin{document}\small
%s
\end{document}
"""


def _number_format(name: str) -> str:
    if name.startswith(_WHOLE) or name.endswith(_WHOLE):
        return "{:,.0f}"
    if name.endswith(("hits", "perfect")):
        return "{:,.1f}"
    return "{:.4f}" if name.endswith("influence") else "{:.3f}"


def _cell(value: object, name: str) -> str:
    if isinstance(value, bool | np.bool_):
        return "yes" if value else "no"
    if isinstance(value, float):
        text = ("{:,.0f}" if abs(value) >= 1000 else _number_format(name)).format(value)
        return (
            "-"
            if np.isnan(value)
            else text.lstrip("-")
            if float(text.replace(",", "")) == 0
            else text
        )
    return str(value)


def for_reading(table: pd.DataFrame) -> pd.DataFrame:
    """As text, rounded, and without the columns that say nothing in this study."""
    empty = table.isna() | table.isin([""])
    for name in {"nodes", "active", "iterations_mean", "iterations_sd"} & set(table):
        empty[name] = table[name] == 0
    if "percent" in table and not table["percent"].any():
        empty["percent"] = empty["redundancy"] = True
    kept = [name for name in table if not empty[name].all() and name not in ("protocol", "place")]
    return pd.DataFrame({name: [_cell(value, name) for value in table[name]] for name in kept})


def as_text(table: pd.DataFrame) -> str:
    repeated = ["kind"] + ["redundancy"] * bool(
        table["redundancy"].isin(["none", *table["kind"]]).all()
    )
    return for_reading(table).drop(columns=repeated, errors="ignore").to_string(index=False)


def _inert(value: object) -> object:
    """A spreadsheet would take text with one of these first characters for a formula."""
    return f"'{value}" if isinstance(value, str) and value.lstrip()[:1] in tuple("=+-@") else value


def write_csv(table: pd.DataFrame, path: Path) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    table.map(_inert).to_csv(path, index=False)


def as_latex(table: pd.DataFrame, caption: str) -> str:
    """Needs booktabs, longtable and T1 fontenc."""

    def line(cells: Iterable[str]) -> str:
        return " & ".join(map(latex.escape, cells)) + r" \\"

    shown = for_reading(table)
    alignment = "".join("r" if table[name].dtype.kind in "iuf" else "l" for name in shown)
    lines = [
        rf"\begin{{longtable}}{{{alignment}}}",
        rf"\caption{{{latex.escape(caption)}}} \\ \toprule",
        line(name.replace("_", " ") for name in shown) + r" \midrule \endhead",
        *map(line, shown.to_numpy()),
        r"\bottomrule\end{longtable}",
    ]
    return "\n".join(lines) + "\n"


def latex_document(names: list[str]) -> str:
    return _LATEX_DOCUMENT % "\n".join(f"\\input{{{name}}}" for name in names)
