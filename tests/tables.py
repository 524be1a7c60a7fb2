"""Made-up tables, and the many ways in which people write them."""

import csv
import gzip
import io
from datetime import date, timedelta
from itertools import product
from typing import NamedTuple

import numpy as np
import pandas as pd

from cgp_hpc.data.reading.reader import read_table
from cgp_hpc.study.schema import DatasetEntry

WORDS = ["red", "grün", "dark, blue", 'gr"een', "it's", "a;b", "x|y", "Ünïcode €", "5 star", "#1"]
ENCODINGS = ["utf-8", "utf-8-sig", "utf-16", "utf-16-be", "cp1252"]
DATES = ["%Y-%m-%d", "%d/%m/%Y", "%m/%d/%Y", "%d.%m.%Y", "%d %b %Y", "%B %d, %Y", "%Y/%m/%d"]


def read(tmp_path, *contents, name="table.csv", target="label", **options):
    paths = [tmp_path / f"{index or ''}{name}" for index in range(len(contents))]
    for path, content in zip(paths, contents, strict=True):
        if isinstance(content, pd.DataFrame):
            content.to_csv(path, index=False)
        elif content is not None:
            path.write_bytes(content.encode() if isinstance(content, str) else content)
    entry = DatasetEntry(name="mine", path=name, target=target, **options)
    return read_table([[path] for path in paths], entry)


def as_frame(dataset):
    table = {
        name: np.array(categories)[values.astype(int)] if categories else values
        for (name, categories), values in zip(dataset.columns, dataset.values, strict=True)
    }
    return pd.DataFrame(table | {dataset.target: np.array(dataset.classes)[dataset.labels]})


def random_table(rng, rows=40):
    """As it should be read. Its first row shows the decimal mark and the order of dates."""
    table = pd.DataFrame(
        {
            "größe": rng.normal(0, 3000, rows).round(2),
            "count": rng.integers(0, 9000, rows).astype(float),
            "share": rng.integers(0, 1000, rows) / 10 / 100,
            "price": rng.uniform(-2000, 9000, rows).round(2),
            "day": rng.integers(10_000, 20_000, rows).astype(float),
            "a word": rng.choice(["", *WORDS], rows),
            "flag": rng.choice(["TRUE", "FALSE"], rows),
            "tick": rng.choice(["x", ""], rows),
            "garage": rng.choice(["None", "small", "large"], rows),
        }
    )
    table.iloc[1:, :5] = table.iloc[1:, :5].mask(rng.random((rows - 1, 5)) < 0.05)
    table.loc[0, ["größe", "day"]] = 0.25, 19_020
    table["label"] = rng.choice(["yes", "né", "50 or less"], rows)
    return table


class Dialect(NamedTuple):
    delimiter: str
    decimal: str
    encoding: str
    form: str


FORMS = ["plain", "quoted", "padded", "title", "row names", "index", "gzip"]
DIALECTS = [Dialect(*one) for one in product(",;\t| ", ".,", ENCODINGS, FORMS)]


def _cells(table, decimal, rng):
    group, days = rng.choice(["", ","]), rng.choice(DATES)
    gap, money = rng.choice(["", "?", "NA", "NaN"]), rng.choice(["${}", "{} €", "EUR {}"])

    def digits(value, places):
        text = f"{value:{group}.{places}f}"
        return text.translate(str.maketrans(".,", ",.")) if decimal == "," else text

    spellings = {
        "größe": lambda value: digits(value, 2),
        "count": lambda value: digits(value, 0),
        "share": lambda value: digits(value * 100, 1) + "%",
        "price": lambda value: money.format(digits(value, 2)),
        "day": lambda value: (date(1970, 1, 1) + timedelta(value)).strftime(days),
    }
    columns = [
        [gap if cell != cell else spellings.get(name, str)(cell) for cell in table[name]]
        for name in table
    ]
    return [list(table), *map(list, zip(*columns, strict=True))]


def write(table, dialect, rng, folder):
    delimiter, decimal, encoding, form = dialect
    rows = _cells(table, decimal, rng)
    if form in ("row names", "index"):
        rows = [[""] * (form == "index") + rows[0]] + [
            [str(number), *row] for number, row in enumerate(rows[1:])
        ]
    is_quoted = form == "quoted" or delimiter == " "
    newline, text = rng.choice(["\n", "\r\n", "\r"]), io.StringIO(newline="")
    text.write(f"A survey, 2024{newline * 2}" * (form == "title"))
    quoting = csv.QUOTE_ALL if is_quoted else csv.QUOTE_MINIMAL
    for row in rows:
        padded = (cell + " " * (form == "padded") for cell in row)
        csv.writer(text, delimiter=delimiter, quoting=quoting, lineterminator=newline).writerow(
            padded
        )
    data = ("\ufeff" * (encoding == "utf-16-be") + text.getvalue()).encode(encoding)
    path = folder / ("table.csv.gz" if form == "gzip" else "table.csv")
    path.write_bytes(gzip.compress(data) if form == "gzip" else data)
    return path
