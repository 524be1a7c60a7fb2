import numpy as np
import pandas as pd
import pytest
from tables import read

from cgp_hpc.errors import InputError


def visits(name, people=30, each=4):
    rng = np.random.default_rng(0)
    who = rng.permutation(9000)[:people].repeat(each)
    return pd.DataFrame({name: who, "x": rng.normal(size=len(who)), "label": who % 2})


@pytest.mark.parametrize("name", ["patient_id", "PatientID", "subject#", "Participant No.", "ID"])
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
    ("name", "people", "each"), [("subject", 6, 20), ("patient_age", 30, 4), ("id", 99, 1)]
)
def test_other_columns_raise_no_doubt(tmp_path, name, people, each):
    assert read(tmp_path, visits(name, people, each)).columns[0].name == name


def sales():
    rng = np.random.default_rng(0)
    columns = {"region": rng.choice([*"NSE"], 40), "ads": rng.uniform(1, 99, 40).round(1)}
    return pd.DataFrame(columns | {"staff": rng.integers(1, 9, 40), "label": [*"ab"] * 20})


@pytest.mark.parametrize(("title", "staff"), [("Total", np.nan), ("all", sales()["staff"].sum())])
@pytest.mark.parametrize("line", [2, 42])
def test_a_line_of_totals_is_refused(tmp_path, title, staff, line):
    totals = pd.DataFrame(
        [[title, round(sales()["ads"].sum()), staff, "a"]], columns=sales().columns
    )
    table = pd.concat([totals, sales()] if line == 2 else [sales(), totals])
    with pytest.raises(InputError, match=f"line {line}: it totals the other rows"):
        read(tmp_path, table)
    assert len(read(tmp_path, table, keep=["ads"]).labels) == 41


def test_one_sum_may_be_chance(tmp_path):
    table = sales()
    table.loc[40] = "N", 5, table["staff"].sum(), "a"
    assert len(read(tmp_path, table).labels) == 41


@pytest.mark.parametrize(
    ("spelling", "cause"),
    [("{}.5 kg", "a unit"), ("{}m2", "a unit"), ("12:{:02}", "times"), ("S{}", "an identifier")],
)
def test_many_texts_are_refused_for_their_likely_cause(tmp_path, spelling, cause):
    with pytest.raises(InputError, match=f"40 different texts.*{cause}"):
        read(tmp_path, sales().assign(ads=list(map(spelling.format, range(40)))))
