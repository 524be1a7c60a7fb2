"""One table in each format. In all of them, users' text stays text."""

from pathlib import Path

import pandas as pd


def as_text(table: pd.DataFrame) -> str:
    formats = {"active": "{:.0f}", "iterations_mean": "{:,.0f}", "iterations_sd": "{:,.0f}"}
    return table.drop(columns=["kind", "protocol"]).to_string(
        index=False,
        na_rep="-",
        float_format="{:.3f}".format,
        formatters={name: text.format for name, text in formats.items()},
    )


def _inert(value: object) -> object:
    """A spreadsheet would take text with one of these first characters for a formula."""
    return f"'{value}" if isinstance(value, str) and value.lstrip()[:1] in tuple("=+-@") else value


def write_csv(table: pd.DataFrame, path: Path) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    table.map(_inert).to_csv(path, index=False)
