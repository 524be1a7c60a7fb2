"""Folders of the first release keep their reading of a table, and their splits."""

from dataclasses import replace

import numpy as np
import pytest
from helpers import write_study

from cgp_hpc.data.dataset import Column, Dataset
from cgp_hpc.errors import InputError
from cgp_hpc.study.loader import load_study
from cgp_hpc.study.sources import load_datasets

LINES = [
    f"{n}\t{n + 1}\t{n % 2 + 1}.500\t0,5\t{n % 2}%\t{'x' * (n % 2)}\t{['NA', '≤5'][n % 2]}\n"
    for n in range(12)
]
TABLE = "\tn\trent\thalf\tload\ttick\ty\n" + "".join(LINES)
ODD = np.arange(12) % 2
AS_FIRST_READ = Dataset(
    np.array(
        [np.arange(12), np.arange(1, 13), ODD + 1.5, ODD * 0 + 0.5, ODD, np.where(ODD, 0, np.nan)]
    ),
    ODD.astype(np.int32),
    (
        *map(Column, ("column_1", "n", "rent", "half")),
        Column("load", ("0%", "1%")),
        Column("tick", ("x",)),
    ),
    "y",
    ("NA", "â‰¤5"),
    one_hot=True,
)


def resumed(tmp_path, table, stored):
    (tmp_path / "t.tsv").write_text(table)
    study = {"datasets": [{"name": "t", "path": "t.tsv", "target": "y"}], "folds": 2}
    file = load_study(str(write_study(tmp_path, study)))
    return load_datasets(file, {file.study.datasets[0].source: stored})["t"]


def test_the_stored_reading_carries_on(tmp_path):
    dataset = resumed(tmp_path, TABLE, AS_FIRST_READ)
    assert AS_FIRST_READ.difference(dataset) is None
    assert "now read differently" in dataset.notes[0]


def test_what_is_now_refused_carries_on(tmp_path):
    values = np.column_stack([[np.arange(24) // 2 * 7, np.arange(24) % 5], [924, 46]])
    stored = Dataset(
        values.astype(float),
        np.arange(25, dtype=np.int32) % 2,
        (Column("patient"), Column("x")),
        "y",
        ("0", "1"),
        one_hot=True,
    )
    lines = (f"{a}\t{b}\t{row % 2}\n" for row, (a, b) in enumerate(values.T))
    dataset = resumed(tmp_path, "patient\tx\ty\n" + "".join(lines), stored)
    assert stored.difference(dataset) is None
    assert "`groups`" in dataset.notes[0]


def test_copies_are_split_as_they_were(tmp_path):
    values = np.tile(np.random.default_rng(0).normal(size=(3, 6)), 2)
    stored = replace(
        AS_FIRST_READ, values=values, columns=tuple(map(Column, "abc")), classes=("0", "1")
    )
    rows = "".join(f"{a}\t{b}\t{c}\t{y}\n" for a, b, c, y in zip(*values, ODD, strict=True))
    dataset = resumed(tmp_path, "a\tb\tc\ty\n" + rows, stored)
    assert dataset.groups is None
    assert "its groups changed" in dataset.notes[0]


@pytest.mark.parametrize(
    ("old", "new"), [("2.500", "2.600"), ("1%", "0%"), ("\tx", "\t"), ("NA", "≤5"), (LINES[-1], "")]
)
def test_an_edited_file_is_refused(tmp_path, old, new):
    with pytest.raises(InputError, match=r"was edited.*Nothing was changed.*--out"):
        resumed(tmp_path, TABLE.replace(old, new, 1), AS_FIRST_READ)
