"""Values as people write them, and the field's formats."""

import numpy as np
import pandas as pd
import pytest
from tables import DIALECTS, as_frame, random_table, read, write

from cgp_hpc.data.reading.spelling import quantity
from cgp_hpc.errors import InputError


def column(tmp_path, cells, **options):
    table = pd.DataFrame({"a": cells, "label": np.arange(len(cells)) % 2})
    return read(tmp_path, table, **options)


def test_random_tables_come_back_from_every_dialect_and_encoding(tmp_path):
    for seed, dialect in enumerate(DIALECTS):
        table = random_table(rng := np.random.default_rng(seed))
        found = read(tmp_path, None, name=write(table, dialect, rng, tmp_path).name)
        pd.testing.assert_frame_equal(as_frame(found), table, check_exact=True, obj=str(dialect))


@pytest.mark.parametrize("label", ["≤50K", "né", "да", "数", "Ã©", "🙂"])
def test_valid_utf8_is_utf8(tmp_path, label):
    table = "a,label\n" + "1,>50K\n" * 30 + f"2,{label}\n"
    assert set(read(tmp_path, table).classes) == {">50K", label}


def test_other_encodings_are_asked_for(tmp_path):
    table = "a,label\n1,あ\n2,、\n"
    assert read(tmp_path, table.encode("sjis"), encoding="sjis").classes == ("、", "あ")
    assert read(tmp_path, table.encode("utf-16-le"), encoding="utf-16-le").classes == ("、", "あ")
    with pytest.raises(InputError, match="give its `encoding`"):
        read(tmp_path, "a,label\n1,x\n2,y\n".encode("utf-16-le"))
    with pytest.raises(InputError, match=r"can't decode byte 0x82.*correct its `encoding`"):
        read(tmp_path, table.encode("sjis"), encoding="utf-8")


def test_a_byte_that_windows_1252_lacks_is_latin_1(tmp_path):
    assert read(tmp_path, b"a,label\n1,n\xe9\n2,x\x8d\n").classes == ("né", "x\x8d")


@pytest.mark.parametrize("rows", [40, 3000])
@pytest.mark.parametrize("late", [False, True])
def test_one_decimal_mark_serves_the_whole_table(tmp_path, rows, late):
    rents = np.random.default_rng(0).integers(4, 99, rows) * 100
    rooms = ["3"] * (rows - 1) + ["3,5"] if late else ["3,5"] * rows
    lines = (
        f"{rent:,}".replace(",", ".") + f"\t{n}\t{rent % 3}\n"
        for rent, n in zip(rents, rooms, strict=True)
    )
    dataset = read(tmp_path, "rent\trooms\tlabel\n" + "".join(lines))
    assert dataset.values[0].tolist() == rents.tolist()
    assert (dataset.values[1, -1], dataset.reading["decimal"]) == (3.5, ",")
    assert late or read(tmp_path, None, drop="rooms").values.tolist() == [rents.tolist()]


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("45%", 0.45),
        ("-4.5 %", -0.045),
        ("$1,200.50", 1200.5),
        ("-£3", -3),
        ("€-3", -3),
        ("($3.50)", -3.5),
        ("(1,200)", -1200),
        ("3.50-", -3.5),
        ("1\u202f200 €", 1200),
        ("CHF 1\u2019200.5", 1200.5),
        ("1970-01-03", 2),
        ("1970-01-03T12:00:00+06:00", 2.25),
        ("1970-01-03 06:00:00 UTC", 2.25),
        ("3/1/70 6:00 PM", 2.75),
        ("3/1/1970 12:00 AM", 2),
        ("03-Jan-70", 2),
        ("Feb 1, 1970", 31),
        *((word, None) for word in ("1.2.10", "10-14", "3-May", "(3)", "2-", "5 kg", "31/02/2024")),
    ],
)
def test_spellings(text, value):
    assert (quantity(text, ".", "day_first") or [None])[0] == value


def test_the_order_of_dates_is_settled_once_or_asked_for(tmp_path):
    doubtful = ["01/02/1970", "02/01/1970"]
    assert column(tmp_path, [*doubtful, "13/01/1970"]).values.tolist() == [[31, 1, 12]]
    assert column(tmp_path, [*doubtful, "01/13/1970"]).values.tolist() == [[1, 31, 12]]
    assert column(tmp_path, doubtful, dates="month_first").values.tolist() == [[1, 31]]
    beside = pd.DataFrame({"a": doubtful, "b": "01/13/1970", "label": [0, 1]})
    assert read(tmp_path, beside).values[0].tolist() == [1, 31]
    days = pd.date_range("1970-01-01", periods=200)
    assert column(tmp_path, days).values[0].tolist() == list(range(200))
    for name, save in (("t.xlsx", "to_excel"), ("t.parquet", "to_parquet")):
        getattr(pd.DataFrame({"a": days, "label": days.day % 2}), save)(tmp_path / name)
        assert read(tmp_path, None, name=name).values.tolist() == [list(range(200))]


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        (["01/02/2024", "02/01/2024"], "line 2, .*day first or month first; give `dates"),
        (["13/01/2024", "01/13/2024"], "line 3, .*not written as .* like '13/01/2024'"),
        (["2024-01-01", "2024-01-02", "soon"], "line 4, .*'soon' is not a date"),
        (["1.5", "2.5", "3,5"], "line 4, .*not written as .* like '1.5'"),
        (["$1", "$2", "€3"], r"line 4, .*'€3' and '\$1' are not in the same unit"),
        (["45%", "45"], "line 3, .*'45' and '45%' are not in the same unit"),
    ],
)
def test_values_that_disagree_are_refused(tmp_path, cells, message):
    with pytest.raises(InputError, match=message):
        column(tmp_path, cells)


@pytest.mark.parametrize("tick", ["x", "1"])
def test_a_blank_is_a_category(tmp_path, tick):
    for missing in ("fill", "drop"):
        ticks = column(tmp_path, [tick, "", tick, "", ""], missing=missing)
        assert (ticks.columns[0].categories, ticks.values.tolist()) == (
            ("", tick),
            [[1, 0, 1, 0, 0]],
        )
    cells = ["a", "b", "", "?", "NA", "None"]
    assert column(tmp_path, cells, missing="drop").columns[0].categories == ("None", "a", "b")
    merged = column(tmp_path, cells)
    assert merged.columns[0].categories == ("", "a", "b")
    assert "'None' counts as blank" in merged.notes[1]
    assert len(column(tmp_path, cells, categories="a").columns[0].categories) == 5


def labelled(labels):
    return pd.DataFrame({"a": np.arange(len(labels)) / 4, "label": labels})


@pytest.mark.parametrize("word", ["NA", "N/A", "NaN", "NULL", "#N/A"])
def test_na_is_no_class(tmp_path, word):
    table = labelled(["yes", "no", word] * 10)
    dataset = read(tmp_path, table, missing="drop")
    assert (dataset.classes, len(dataset.labels)) == (("no", "yes"), 20)
    assert "dropped 10 rows with missing values" in dataset.notes
    with pytest.raises(InputError, match=f"line 4, .*label is missing.*If '{word}' is a class"):
        read(tmp_path, table)


def test_na_among_codes_is_a_question(tmp_path):
    table = labelled(["EU", "AS", "NA"] * 3)
    with pytest.raises(InputError, match=r"line 4, .*is 'NA' a class\?"):
        read(tmp_path, table, missing="drop")
    assert read(tmp_path, table, categories="label").classes == ("AS", "EU", "NA")
    assert read(tmp_path, table, labels={"NA": None}, missing="drop").classes == ("AS", "EU")
    assert read(tmp_path, labelled(["None", "Mild"]), missing="drop").classes == ("Mild", "None")


def test_labels_are_merged_across_files(tmp_path):
    files = "39, a, <=50K\n50, b, >50K\n", "|A remark\n25, a, <=50K.\n38, ?, >50K.\n44, b, >50K.\n"
    dataset = read(tmp_path, *files, target="-1", labels={"<=50K.": "<=50K", ">50K.": ">50K"})
    assert (dataset.classes, dataset.labels.tolist()) == (("<=50K", ">50K"), [0, 1, 0, 1, 1])
    remedy = "`labels: {'<=50K.': '<=50K', '>50K.': '>50K'}` merges them"
    assert any(remedy in note for note in read(tmp_path, *files, target="-1").notes)
    with pytest.raises(InputError, match="no label '>50k'; did you mean '>50K'"):
        read(tmp_path, *files, target="-1", labels={">50k": "rich"})


FORMATS = {
    "arff": """% It's a comment, @data
@RELATION t
@attribute a numeric
@attribute 'b two' {'it\\'s', "x, y", 5%}
@ATTRIBUTE\tcode\t{1,2}
@attribute label {no,yes}

@data
% another
1.5, 'it\\'s', 1, yes % and one more
?,"x, y",2,no
-3,5%,1,'no'
""",
    "keel": """@relation t
@attribute a real [-3.0, 1.5]
@attribute 'b two' {p, q}
@attribute code{1, 2}
@attribute label {no, yes}
@inputs a, b two, code
@outputs label
@data
1.5, "it's", 1, yes
<null>, "x, y", 2, no
-3, 5%, 1, no
""",
    "write.table": """"a" "b two" "code" "label"
"1" 1.5 "it's" 1 "yes"
"2" NA "x, y" 2 "no"
"Mazda RX4" -3 "5%" 1 "no"
""",
}


@pytest.mark.parametrize("form", FORMATS)
@pytest.mark.parametrize("target", ["label", "4"])
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_the_fields_formats(tmp_path, form, target, newline):
    listed = ["code"] * (form == "write.table")
    content = FORMATS[form].replace("\n", newline)
    found = as_frame(read(tmp_path, content, name="t.dat", target=target, categories=listed))
    expected = {"a": [1.5, np.nan, -3], "b two": ["it's", "x, y", "5%"], "code": ["1", "2", "1"]}
    pd.testing.assert_frame_equal(found, pd.DataFrame(expected | {"label": ["yes", "no", "no"]}))


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (FORMATS["arff"] + "1,2\n", "line 13: 2 cells, where other rows have 4"),
        (FORMATS["arff"] + "{0 1, 3 yes}\n", "sparse, weighted and relational ARFF is not read"),
        ("@relation t\n1,2\n", "needs its @attribute and @data"),
        ("-1 1:26 2:2\n+1 1:7 2:2\n", "LIBSVM"),
        ("-1 3:0.5\n+1 1:7 2:2 9:1\n-1\n", "LIBSVM"),
        ("a,label\nu,x\na,label\nv,y\n", "line 3: the header is repeated"),
    ],
)
def test_what_is_not_read_is_named(tmp_path, content, message):
    with pytest.raises(InputError, match=message):
        read(tmp_path, content)
