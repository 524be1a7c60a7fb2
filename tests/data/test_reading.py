import gzip

import numpy as np
import pandas as pd
import pytest
from helpers import cli, write_study
from tables import read

from cgp_hpc.data.inputs import fit_inputs
from cgp_hpc.data.reading.reader import read_table
from cgp_hpc.errors import InputError
from cgp_hpc.study.schema import DatasetEntry

CLEAN = """größe,colour,count,label
1.5,red,3,yes
-2.25,"dark, blue",?,no
1200.5,grün,5,yes
0.75,,6,no
3,red,7,né
"""
SEMICOLONS = CLEAN.replace(",", ";").replace(".", ",").replace('"dark; blue"', "dark, blue")


def assert_is_the_clean_table(dataset):
    expected = [[1.5, -2.25, 1200.5, 0.75, 3], [3, 1, 2, 0, 3], [3, np.nan, 5, 6, 7]]
    assert np.array_equal(dataset.values, expected, equal_nan=True)
    assert [column.categories for column in dataset.columns] == [
        (),
        ("", "dark, blue", "grün", "red"),
        (),
    ]
    assert [dataset.classes[label] for label in dataset.labels] == ["yes", "no", "yes", "no", "né"]


SAME = {
    "clean": CLEAN,
    "byte-order mark": CLEAN.encode("utf-8-sig"),
    "windows": CLEAN.replace("\n", "\r\n").encode("cp1252"),
    "old mac": CLEAN.replace("\n", "\r"),
    "utf-16 tabs": SEMICOLONS.replace(";", "\t").encode("utf-16"),
    "semicolons": SEMICOLONS,
    "thousands": SEMICOLONS.replace("1200,5", "1.200,5"),
    "quoted thousands": CLEAN.replace("1200.5", '"1,200.5"'),
    "blank lines": "\n" + CLEAN.replace("\n", "\n\n") + ",,,\n  \n",
    "padded": CLEAN.replace(",", " , ").replace("dark ,  blue", "dark, blue"),
    "title": "My survey, 2024\n\n" + CLEAN,
    "title from a sheet": "My survey,,,\n,,,\n" + CLEAN,
    "upper case": CLEAN.replace("label", "LABEL"),
    "trailing delimiter": CLEAN.replace("\n", ",\n"),
    "no last newline": CLEAN.strip(),
    "missing as NA": CLEAN.replace("?", "NA"),
    "typographic minus": CLEAN.replace("-", "\u2212"),
    "blanks": CLEAN.replace(",,", ",?,").replace(",", "   ").replace("dark    blue", "dark, blue"),
}


@pytest.mark.parametrize("form", SAME)
@pytest.mark.parametrize("target", ["label", "4"])
def test_forms_of_one_table(tmp_path, form, target):
    assert_is_the_clean_table(read(tmp_path, SAME[form], target=target))


def test_kinds_of_file(tmp_path):
    header, *rows = CLEAN.splitlines(keepends=True)
    assert_is_the_clean_table(read(tmp_path, gzip.compress(CLEAN.encode()), name="t.csv.gz"))
    assert_is_the_clean_table(read(tmp_path, "".join(rows), target="-1"))
    assert_is_the_clean_table(
        read(tmp_path, header + "".join(rows[:2]), header.title() + "".join(rows[2:]))
    )
    read(tmp_path, CLEAN)
    frame = pd.read_csv(tmp_path / "table.csv", na_values="?")
    frame.to_excel(tmp_path / "t.xlsx", index=False, startrow=2, startcol=1)
    frame.set_axis([9, 7, 4, 3, 1]).to_parquet(tmp_path / "t.parquet")
    for name in ("t.xlsx", "t.parquet"):
        assert_is_the_clean_table(read(tmp_path, None, name=name))


def test_files_read_as_one_table_keep_their_decimals(tmp_path):
    points, commas = "a,label\n2.831,x\n1.500,y\n", "a;label\n2,83;x\n1,5;y\n"
    with pytest.raises(InputError, match=r"1table\.csv, line 2: this file has decimal commas"):
        read(tmp_path, points, commas)
    assert read(tmp_path, "a,label\n7,x\n", commas).values.tolist() == [[7, 2.83, 1.5]]
    frame = pd.read_csv(tmp_path / "table.csv").assign(a=2.831)
    frame.to_excel(tmp_path / "t.xlsx", index=False)
    frame.to_parquet(tmp_path / "t.parquet")
    paths = [[tmp_path / name] for name in ("t.xlsx", "t.parquet", "1table.csv")]
    entry = DatasetEntry(name="mine", path="t", target="label", decimal=",")
    assert read_table(paths, entry).values.tolist() == [[2.831, 2.831, 2.83, 1.5]]


@pytest.mark.parametrize("slip", ["Né", "né.", "ne\u0301"])
def test_labels_that_look_alike_are_pointed_out(tmp_path, slip):
    dataset = read(tmp_path, CLEAN + f"1,red,1,{slip}\n")
    assert len(dataset.classes) == 4
    assert ascii(slip) in dataset.notes[0]
    merged = read(tmp_path, None, labels={slip: "né"})
    assert (merged.classes, merged.notes) == (("no", "né", "yes"), ())
    assert merged.labels[-1] == merged.labels[-2]


def test_labels_listed_as_categories_stay_text(tmp_path):
    table = "a,label\n1,1.1\n2,1.10\n3,None\n4,1.0\n"
    with pytest.raises(InputError, match="If 'None' is a class, list the column under"):
        read(tmp_path, table)
    assert read(tmp_path, table, categories="label").classes == ("1.0", "1.1", "1.10", "None")


@pytest.mark.parametrize("value", ["yes", "né"])
def test_a_class_is_not_taken_for_the_targets_name(tmp_path, value):
    with pytest.raises(InputError, match=f"no column '{value}'"):
        read(tmp_path, CLEAN.replace("1.5,red,3,yes", "1.5,red,3,no"), target=value)


def test_options(tmp_path):
    dataset = read(tmp_path, CLEAN, drop="GRÖSSE", categories=["count"], missing="drop")
    assert [column.name for column in dataset.columns] == ["colour", "count"]
    assert dataset.columns[1].categories == ("3", "5", "6", "7")
    assert (len(dataset.labels), dataset.classes) == (3, ("né", "yes"))
    assert read(tmp_path, "a;label\n1,234;x\n2,500;y\n", decimal=",").values.tolist() == [
        [1.234, 2.5]
    ]
    assert read(tmp_path, "a,label\n1,010\n2,9.50\n3,10\n").classes == ("9.50", "010")


MANY = "a,label\n" + "".join(f"{n},{n % 2}\n" for n in range(300))


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (CLEAN.replace("0.75", "big"), "line 5, column 'größe': 'big' is not a number"),
        (
            "a,b,label\ncm,kg,\n" + "1.5,2,x\n2.5,3,y\n" * 3,
            "line 2, .*holds units or a second header",
        ),
        (
            "Title\n\n" + CLEAN.replace("0.75", "\n,,,\n1e999"),
            "line 9, column 'größe': '1e999' is inf",
        ),
        (CLEAN.replace("0.75", "-inf"), "line 5, .* is infinite"),
        (CLEAN.replace(",6,", ",6,7,"), "line 5: 5 cells, where other rows have 4"),
        (MANY + "5\n", "line 302: 1 cell, .*a note"),
        (MANY.replace("\n0,0", "\n0,0,0"), "line 2: 3 cells"),
        (CLEAN.replace("né", ""), "line 6, column 'label': the label is missing"),
        ("a,label\n1,x\n2,x\n", "column 'label': there is only the class 'x'"),
        (
            "a,label\n" + "".join(f"1,{n / 7}\n" for n in range(30)) * 9,
            "'label': .* looks continuous",
        ),
        (
            "id,label\n" + "".join(f"p{n},{n % 2}\n" for n in range(50)),
            "'id': .* identifier; .*`drop`",
        ),
        ("a;label\n1,234;x\n2,500;y\n", "line 2, column 'a': '1,234' could be a decimal"),
        ("a,a,label\n1,2,x\n3,4,y\n", "2 columns are named 'a'"),
        (CLEAN.replace("label", "lable"), "target: no column 'label'; did you mean 'lable'"),
        (MANY.replace("290,0", '290,"0'), "after line 291: a quote is opened and not closed"),
        ("a,label\n1,2,x\n3,4,y\n", "line 2: 3 cells, but the header has 2"),
        ("", "empty"),
        ("a,label\n", "no rows"),
    ],
    ids=lambda value: value[-25:],
)
def test_errors_name_the_place(tmp_path, content, message):
    with pytest.raises(InputError, match=f"table.csv.*{message}"):
        read(tmp_path, content)


def test_long_columns_of_measurements(tmp_path):
    table = "a,b,label\n" + "".join(f"{n}.50,{n}.25,{n % 2}.50\n" for n in range(300))
    for missing in ("?", "", "N/A", " NA "):
        dataset = read(tmp_path, table.replace("\n250.50", f"\n,,\n{missing}"))
        assert np.array_equal(dataset.values[0, 249:252], [249.5, np.nan, 251.5], equal_nan=True)
        assert dataset.classes == ("0.50", "1.50")
    assert read(tmp_path, table, categories="a").columns[0].categories[0] == "0.50"
    for cell, cause in (("x", "is not a number"), ("inf", "is infinite")):
        with pytest.raises(InputError, match=f"line 252, column 'a': '{cell}' {cause}"):
            read(tmp_path, table.replace("250.50", cell))


def test_a_doubtful_header_is_not_guessed(tmp_path):
    with pytest.raises(InputError, match="header: true"):
        read(tmp_path, "a,b\nc,d\ne,f\n", target="2")
    assert len(read(tmp_path, "a,b\nc,d\ne,f\n", target="2", header=False).labels) == 3
    assert len(read(tmp_path, "a,b\nc,d\ne,f\n" * 5, target="2").labels) == 15


def test_preprocessing_is_fitted_on_the_training_rows(tmp_path):
    inputs = fit_inputs(read(tmp_path, CLEAN), np.array([0, 1, 4]))
    assert inputs[["source", "category", "fill"]].tolist() == [(0, -1, 1.5), (1, 3, 3), (2, -1, 5)]
    assert (inputs["mean"][2], inputs["scale"][2]) == (5, 2)


def test_plan_describes_and_awkward_tables_run(tmp_path):
    rows = [f"{n}e300,7,,{'abc'[n % 3]},{'rare' if n == 0 else n % 2}\n" for n in range(12)]
    (tmp_path / "t.csv").write_text("huge,constant,empty,text,y\n" + "".join(rows))
    entry = {"name": "mine", "path": "t.csv", "target": "y"}
    study = write_study(tmp_path, datasets=[entry])
    shown = cli("plan", study).stdout
    assert "mine: 12 rows, 4 attributes, 3 classes" in shown
    assert "'text': 3 categories ('a', 'b', 'c')" in shown
    assert "target 'y': '0' 5, '1' 6, 'rare' 1" in shown
    tight = {"SLURM_MEM_PER_NODE": "50"}
    assert "MB of memory, and there is 53 MB" in cli(study, env=tight, status=2).stderr
    cli(study, "--out", tmp_path / "out")
    (tmp_path / "t.csv").unlink()
    extended = cli(study, "--out", tmp_path / "out", "--set", "final.repeats=3").stdout
    assert "using the copy in the results" in extended
    assert "some test sets lack 'rare'" in extended
    for change in ("path=typo.csv", "target=text", "drop=huge"):
        words = "--out", tmp_path / "out", "--set", f"datasets.mine.{change}"
        assert "csv does not exist" in cli(study, *words, status=2).stderr
