"""The way in for a user's table, and the way out for a model."""

import tempfile
from argparse import Namespace
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.csv

from cgp_hpc import CGPClassifier
from cgp_hpc.data import builtin
from cgp_hpc.data.reading.reader import read_table
from cgp_hpc.learners import cgp
from cgp_hpc.study.schema import DatasetEntry

from . import command, seconds
from .shapes import made_up


def _fit_overhead(name: str) -> float:
    dataset, real_fit, inside = builtin.load(name), cgp.fit, []

    def timed_fit(*arguments: object) -> object:
        results: list[object] = []
        inside.append(seconds(lambda: results.append(real_fit(*arguments))))  # type: ignore[arg-type]
        return results[0]

    cgp.fit = timed_fit  # type: ignore[assignment]
    whole = sum(
        seconds(lambda: CGPClassifier().fit(dataset.values.T, dataset.labels)) for _ in range(5)
    )
    cgp.fit = real_fit
    return whole / sum(inside)


def measure(options: Namespace) -> pd.DataFrame:
    dataset = made_up(1_000_000, 20, 3)
    table = pd.DataFrame(dataset.values.T.round(5), columns=[name for name, _ in dataset.columns])
    model = CGPClassifier(iterations=5000, random_state=0).fit(table[:2000], dataset.labels[:2000])
    found = {
        f"fit on {name}, times the engine": _fit_overhead(name)
        for name in ("credit", "page_blocks")
    }
    with tempfile.TemporaryDirectory() as scratch:
        path, saved = Path(scratch, "table.csv"), Path(scratch, "model.json")
        pyarrow.csv.write_csv(pa.Table.from_pandas(table.assign(y=dataset.labels)), path)
        saved.write_text(model.export())
        entry = DatasetEntry.model_validate({"name": "table", "path": str(path), "target": "y"})
        found["pandas.read_csv, s"] = seconds(lambda: pd.read_csv(path), 3)
        found["our load, s"] = seconds(lambda: read_table([[path]], entry), 3)
        wide = made_up(200, 20_000, 2)
        columns = pd.DataFrame(wide.values.T.round(5)).add_prefix("x").assign(y=wide.labels)
        columns.to_csv(broad := Path(scratch, "wide.csv"), index=False)
        found["our load of 20,000 columns, s"] = seconds(lambda: read_table([[broad]], entry), 3)
        found["the predict command, s"] = seconds(command("predict", saved, path))
    found["CGPClassifier.predict, s"] = seconds(lambda: model.predict(table))
    return pd.DataFrame({"": found})
