import numpy as np
import pandas as pd
import pytest
from tables import read

from cgp_hpc.errors import InputError


def visits(name, people=30, each=4):
    rng = np.random.default_rng(0)
    who = rng.permutation(9000)[:people].repeat(each)
    return pd.DataFrame({name: who, "x": rng.normal(size=len(who)), "label": who % 2})


@pytest.mark.parametrize(
    "name", ["patient_id", "PatientID", "subject#", "Participant No.", "ID", "storeId", "USUBJID"]
)
@pytest.mark.parametrize("spelling", ["{}", "P{}"])
def test_a_column_of_individuals_with_several_rows_must_be_explained(tmp_path, name, spelling):
    table = visits(name)
    table[name] = table[name].map(spelling.format)
    with pytest.raises(InputError, match=r"its 30 values share 120 rows.*`groups`.*`keep`"):
        read(tmp_path, table)
    assert read(tmp_path, table, groups=name).groups.max() == 29
    for key in ("keep", "categories"):
        assert read(tmp_path, table, **{key: [name]}).columns[0].name == name
    assert any("`groups` keeps" in note for note in read(tmp_path, table, drop=[name]).notes)


@pytest.mark.parametrize(
    ("name", "people", "each"),
    [("subject", 6, 20), ("patient_age", 30, 4), ("acid", 30, 4), ("id", 99, 1)],
)
def test_other_columns_raise_no_doubt(tmp_path, name, people, each):
    assert read(tmp_path, visits(name, people, each)).columns[0].name == name


def sales():
    rng = np.random.default_rng(0)
    columns = {"region": rng.choice([*"NSE"], 40), "ads": rng.uniform(1, 99, 40).round(1)}
    return pd.DataFrame(columns | {"staff": rng.integers(1, 9, 40), "label": [*"ab"] * 20})


SUMS, MEANS = (sales()[["ads", "staff"]].agg(how).round(2).tolist() for how in ("sum", "mean"))


def with_lines(*lines, at=40):
    rows = sales().to_numpy().tolist()
    rows[at:at] = [[*line, "a"] for line in lines]
    return pd.DataFrame(rows, columns=sales().columns)


@pytest.mark.parametrize(
    "line", [("Total", round(SUMS[0]), None), ("both", *SUMS), ("Mean", *MEANS)], ids=str
)
@pytest.mark.parametrize("at", [0, 40])
def test_a_summary_is_refused(tmp_path, line, at):
    with pytest.raises(InputError, match=f"line {at + 2}: it sums up the other rows"):
        read(tmp_path, with_lines(line, at=at))
    assert len(read(tmp_path, with_lines(line, at=at), keep=["ads", "staff"]).labels) == 41


def test_a_summary_is_found_among_others(tmp_path):
    with pytest.raises(InputError, match="line 42: it sums up"):
        read(tmp_path, with_lines(("Sum", *SUMS), ("Count", 40, 40), ("Source: us", None, None)))
    parts = sales().groupby("region")[["ads", "staff"]].sum().itertuples()
    with pytest.raises(InputError, match="line 45: it sums up"):
        read(tmp_path, with_lines(*parts, ("Grand Total", *SUMS)))


@pytest.mark.parametrize(
    "line", [("N", 5, SUMS[1]), ("Total", MEANS[0], 2), ("N", *MEANS)], ids=str
)
def test_one_sign_may_be_chance(tmp_path, line):
    assert len(read(tmp_path, with_lines(line)).labels) == 41


def test_a_series_that_doubles_is_data(tmp_path):
    dose = 2.0 ** np.arange(14)
    table = pd.DataFrame({"dose": dose, "volume": 3 * dose, "label": [*"ab"] * 7})
    assert len(read(tmp_path, table).labels) == 14


def test_a_value_that_dwarfs_its_column_is_named(tmp_path):
    [note] = read(tmp_path, with_lines(("N", 5, -999), ("S", 7, -999), at=9)).notes
    assert "column 'staff': -999 dwarfs the other values, 1 to 8" in note
    long_tailed = sales().assign(ads=np.random.default_rng(0).lognormal(0, 2, 40))
    assert not read(tmp_path, long_tailed).notes


@pytest.mark.parametrize(
    ("spelling", "cause"),
    [("{}.5 kg", "a unit"), ("{}m2", "a unit"), ("12:{:02}", "times"), ("S{}", "an identifier")],
)
def test_many_texts_are_refused_for_their_likely_cause(tmp_path, spelling, cause):
    with pytest.raises(InputError, match=f"40 different texts.*{cause}"):
        read(tmp_path, sales().assign(ads=list(map(spelling.format, range(40)))))
