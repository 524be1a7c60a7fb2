"""One table in each format. In all of them, users' text stays text."""

import re
import textwrap
from collections.abc import Iterator
from pathlib import Path

import pandas as pd

from .. import latex
from .numbers import MINUS
from .parts import Best, Table

# In characters and lines of \small type, for the standard classes' pages.
TITLE_WIDTH, CELL_WIDTH, HEADING_WIDTH, ONE_COLUMN, PAGE_LINES = 10, 24, 64, 48, 34
_SYMBOLS = {MINUS: "$-$", "±": r"$\pm$"}
_STACK = r"\begin{tabular}[%s]{@{}%s@{}}%s\end{tabular}"
_FLOAT = r"""\begin{%(kind)s}[tp]
\centering\small\setlength{\tabcolsep}{4pt}
%(caption)s\smallskip
\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%%
\begin{tabular}{@{}%(alignment)s@{}}
\toprule
%(titles)s
%(body)s
\bottomrule
\end{tabular}}
\end{%(kind)s}
"""
_DOCUMENT = r"""\documentclass{article}
\usepackage[T1]{fontenc}
\usepackage{booktabs,graphicx}
\begin{document}
%s
\end{document}
"""


def as_text(table: Table) -> str:
    titles, blocks = table.shown()
    rows = [titles, *(row for _, block in blocks for row in block)]
    first, *widths = (max(map(len, column)) for column in zip(*rows, strict=True))

    def line(cells: list[str]) -> str:
        return "  ".join(["", cells[0].ljust(first), *map(str.rjust, cells[1:], widths)])

    lines = [text for heading, block in blocks for text in (heading, *map(line, block))]
    return "\n".join([line(titles), *lines]).replace(MINUS, "-")


def _inert(value: object) -> object:
    """A spreadsheet would take text with one of these first characters for a formula."""
    return f"'{value}" if isinstance(value, str) and value.lstrip()[:1] in tuple("=+-@") else value


def write_csv(table: pd.DataFrame, path: Path) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    table.map(_inert).to_csv(path, index=False)


def _escape(text: str) -> str:
    parts = re.split(f"([{''.join(_SYMBOLS)}])", text)
    return "".join(_SYMBOLS.get(part) or latex.escape(part) for part in parts)


def _line(cells: list[str], width: int, anchor: str = "t") -> tuple[str, int]:
    """A row's source, and its height. Text that is too wide is stacked."""
    wrapped = [textwrap.wrap(cell, width, break_long_words=width > TITLE_WIDTH) for cell in cells]
    texts = []
    for place, (cell, lines) in enumerate(zip(cells, wrapped, strict=True)):
        text = r"\\".join(map(_escape, lines))
        if len(lines) > 1:
            text = _STACK % (anchor, "r" if place else "l", text)
        texts.append(rf"\textbf{{\boldmath {text}}}" if isinstance(cell, Best) else text)
    return " & ".join(texts) + r" \\", max(map(len, wrapped))


def _pages(blocks: list[tuple[str, list[list[str]]]], columns: int) -> Iterator[str]:
    """A float cannot break across pages, and longtable fails in two columns."""
    page: list[str] = []
    used = 0
    for heading, block in blocks:
        lines = textwrap.wrap(heading, HEADING_WIDTH)
        top = [r"\midrule"]
        top += [
            rf"\multicolumn{{{columns}}}{{@{{}}l@{{}}}}{{\emph{{{_escape(one)}}}}} \\"
            for one in lines
        ]
        rows = [_line(row, CELL_WIDTH) for row in block]
        for index, (source, height) in enumerate(rows):
            needed = height if index else len(top) + sum(height for _, height in rows)
            if page and used + needed > PAGE_LINES:
                yield "\n".join(page)
                page, used = [], 0
            opening = [] if page and index else top
            page += [*opening, source]
            used += len(opening) + height
    yield "\n".join(page)


def as_latex(table: Table, caption: str) -> str:
    """Needs booktabs, graphicx and T1 fontenc. Its label is `tab:` and its name."""
    titles, blocks = table.shown()
    rows = [row for _, block in blocks for row in block]
    width = sum(min(max(6, *map(len, cells)), CELL_WIDTH) + 2 for cells in zip(*rows, strict=True))
    width = max(width, *(len(heading) for heading, _ in blocks))
    shared = {
        "kind": "table" if width <= ONE_COLUMN else "table*",
        "alignment": "l" + "r" * (len(titles) - 1),
        "titles": _line(titles, TITLE_WIDTH, "b")[0],
    }
    label, floats = f"tab:{latex_label(table.name)}", []
    for index, body in enumerate(_pages(blocks, len(titles))):
        top = rf"\caption{{{_escape(caption)}}}\label{{{label}}}"
        top = rf"\caption{{Table~\ref{{{label}}}, continued.}}" if index else top
        floats.append(_FLOAT % (shared | {"caption": top, "body": body}))
        floats += ["\\clearpage\n"] * (index % 12 == 11)  # LaTeX holds only so many floats
    return "".join(floats)


def latex_label(name: str) -> str:
    return re.sub("[^A-Za-z0-9]", "-", name)


def latex_document(names: list[str]) -> str:
    return _DOCUMENT % "\n".join(f"\\input{{{name}}}\\clearpage" for name in names)
