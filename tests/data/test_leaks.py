from dataclasses import replace
from itertools import product

import numpy as np
import pandas as pd
import pytest
from helpers import cli, write_study
from sklearn.ensemble import ExtraTreesClassifier
from tables import read

from cgp_hpc.data import builtin, leaks
from cgp_hpc.data.dataset import Holdout
from cgp_hpc.data.reading.reader import read_table
from cgp_hpc.errors import InputError
from cgp_hpc.learners.settings import CgpSettings
from cgp_hpc.registry import TASKS
from cgp_hpc.store.record import Record
from cgp_hpc.study.identity import FINAL, TUNING, Condition, Config, Design, Run
from cgp_hpc.study.loader import load_study
from cgp_hpc.study.schema import DatasetEntry
from cgp_hpc.study.sources import load_datasets
from cgp_hpc.study.splits import split_rows


def noise(rows=200, seed=0):
    """Sorted by class, and with nothing to learn."""
    table = pd.DataFrame(
        np.random.default_rng(seed).normal(size=(rows, 4)).round(2), columns=[*"abcd"]
    )
    return table.assign(label=np.where(np.arange(rows) < rows / 2, "ill", "well"))


def splits(dataset, stage=FINAL, apart=False, repeat=0, protocol="corrected"):
    config = Config(Condition("mine", "none", 0), CgpSettings(), apart)
    runs = (Run(Design(1, protocol), config, stage, repeat, fold) for fold in range(5))
    return [split_rows(run, dataset) for run in runs]


def score(dataset):
    """Of a learner that remembers every row."""
    X, y, trees = dataset.values.T, dataset.labels, ExtraTreesClassifier(10, random_state=0)
    return np.mean(
        [trees.fit(X[one], y[one]).score(X[two], y[two]) for one, two in splits(dataset)]
    )


@pytest.mark.parametrize("title", ["", "Unnamed: 0", "rownames"])
def test_an_unnamed_index_is_left_out(tmp_path, title):
    table = noise().to_csv(index_label=title or None)
    dataset = read(tmp_path, table)
    assert [column.name for column in dataset.columns] == [*"abcd"]
    assert "an unnamed index" in dataset.notes[0]
    assert score(dataset) < 0.6
    assert score(read(tmp_path, table, keep="1")) > 0.95


def test_an_unnamed_measurement_is_kept(tmp_path):
    assert len(read(tmp_path, noise().rename(columns={"a": ""})).columns) == 4


ROWS = np.arange(200)
COUNTERS = {
    "from 1": ROWS + 1,
    "down": 5000 - ROWS,
    "in tens": ROWS * 10,
    "shuffled": np.random.default_rng(0).permutation(200),
    "thinned": np.sort(np.random.default_rng(0).permutation(900)[:200]),
    "started again": ROWS % 70,
}


@pytest.mark.parametrize("kind", COUNTERS)
def test_a_column_that_counts_the_rows_is_a_question(tmp_path, kind):
    table = noise().assign(n=COUNTERS[kind])
    with pytest.raises(InputError, match=r"column 'n': it only counts the rows.*`drop`.*`keep`"):
        read(tmp_path, table)
    assert len(read(tmp_path, table, drop="n").columns) == 4
    assert len(read(tmp_path, table, keep="n").columns) == 5


def test_ordinary_columns_raise_no_alarm():
    rng = np.random.default_rng(0)
    others = [
        ROWS % 12,
        ROWS % 24,
        pd.date_range("2024-01-01", periods=200).day.to_numpy(),
        ROWS // 20,
        ROWS / 7,
        rng.integers(0, 200, 200),
        rng.integers(0, 10**6, 200),
    ]
    assert not any(leaks.counts_rows(values.astype(float)) for values in others)
    for dataset in map(builtin.load, ("abalone", "cancer", "credit", "wisconsin")):
        assert not any(map(leaks.counts_rows, dataset.values))
        assert leaks.giveaways(dataset.values, dataset.labels) == []


@pytest.mark.parametrize("rows", [40, 5000])
def test_a_column_that_gives_the_target_is_named(tmp_path, rows):
    table = noise(rows).sample(frac=1, random_state=0)
    is_ill, n = table["label"] == "ill", np.arange(rows)
    for telling in (
        np.where(is_ill, "yes", "no"),
        table["a"] + 20 * is_ill,
        n % 3 * 2 + is_ill,
        table["a"].where(is_ill),
    ):
        [note] = [n for n in read(tmp_path, table.assign(outcome=telling)).notes if "follows" in n]
        assert "from 'outcome' alone" in note
    assert not read(tmp_path, table.assign(outcome=is_ill ^ (n == rows - 2))).notes


def test_a_column_gives_a_number_if_it_orders_it():
    values = np.random.default_rng(0).normal(size=(3, 100))
    assert leaks.giveaways(values, np.exp(-values[1])) == [1]


@pytest.mark.parametrize("discrete", [False, True])
def test_copies_stay_in_one_fold(tmp_path, discrete):
    table = noise(100)
    if discrete:
        table = pd.DataFrame(np.random.default_rng(0).integers(0, 2, (100, 20))).assign(
            label=table["label"]
        )
    table = pd.concat([table] * 3).sample(frac=1, random_state=0)
    dataset = read(tmp_path, table.assign(id=range(300)), drop="id")
    assert "200 rows repeat" in dataset.notes[-1]
    assert not any("follows" in note for note in dataset.notes)
    assert score(dataset) < 0.62
    assert score(read(tmp_path, table, copies="apart")) > 0.9


def test_natural_repeats_are_split_like_any_rows(tmp_path):
    rng = np.random.default_rng(0)
    party = rng.integers(0, 2, (400, 1))
    for values in (
        rng.integers(0, 3, (400, 3)),
        rng.integers(0, 40, (400, 2)),
        party ^ (rng.random((400, 16)) < 0.1),  # votes, which go together
    ):
        table = pd.DataFrame(values).assign(label=party[:, 0])
        dataset = read(tmp_path, table)
        assert dataset.groups is None
        assert "as is natural" in dataset.notes[-1]
        assert read(tmp_path, table, copies="together").groups is not None


@pytest.fixture
def patients(tmp_path):
    """Each has several similar rows."""
    rng, people = np.random.default_rng(1), noise(80).assign(patient=[f"P{n}" for n in range(80)])
    table = people.loc[people.index.repeat(rng.integers(1, 8, 80))].sample(frac=1, random_state=0)
    table[[*"abcd"]] += rng.normal(0, 0.02, (len(table), 4))
    return table


def test_groups_stop_a_learner_from_knowing_the_patient(tmp_path, patients):
    assert score(read(tmp_path, patients, drop="patient")) > 0.9
    for options in ({}, {"drop": "patient"}):
        dataset = read(tmp_path, patients, groups="patient", **options)
        assert len(dataset.columns) == 4
        assert score(dataset) < 0.62
    with pytest.raises(InputError, match="line 2, column 'patient': the group is missing"):
        read(tmp_path, patients.replace(patients["patient"].iloc[0], ""), groups="patient")


def test_a_copy_joins_two_groups(tmp_path, patients):
    copy = patients[:1].assign(patient="another")
    groups = read(tmp_path, pd.concat([patients, copy]), groups="patient").groups
    assert (groups[0], groups.max()) == (groups[-1], 79)


HOLDOUTS = [None, Holdout(200, None, False), Holdout(120, 50, False), Holdout(60, None, True)]


@pytest.mark.parametrize("holdout", HOLDOUTS)
@pytest.mark.parametrize("protocol", ["corrected", "published"])
def test_no_split_divides_a_group(tmp_path, patients, holdout, protocol):
    dataset = replace(read(tmp_path, patients, groups="patient"), holdout=holdout)

    def among(rows):
        return set(dataset.groups[rows])

    for apart, repeat in product((False, True), range(3)):
        final = splits(dataset, FINAL, apart, repeat, protocol)
        tuning = splits(dataset, TUNING, apart, repeat, protocol) * apart
        for training, test in final + tuning:
            assert training.any()
            assert test.any()
            assert not among(training) & among(test)
        seen = set().union(*(among(training | test) for training, test in tuning))
        assert not any(seen & among(test) for _, test in final)
        if holdout:
            assert holdout.rows - 7 < final[0].training.sum() <= holdout.rows
        elif not apart:
            assert (sum(test for _, test in final) == 1).all()
            assert protocol == "published" or all(
                len(among(test & (dataset.labels == 0))) == 8 for _, test in final
            )


def test_a_target_of_numbers_is_read_and_split_by_its_size(tmp_path):
    noise().assign(label=[f"${n * n:,}" for n in range(200)]).to_csv(tmp_path / "t", index=False)
    entry = DatasetEntry(name="mine", path="t", target="label")
    dataset = read_table([[tmp_path / "t"]], entry, TASKS["regression"].read_target)
    assert (dataset.labels.tolist(), dataset.classes) == ((ROWS**2).tolist(), ())
    assert TASKS["regression"].strata(dataset).tolist() == (ROWS // 20).tolist()


def test_the_commands_name_a_telling_column_and_count_groups(tmp_path, patients):
    patients.assign(outcome=patients["label"].str.upper()).to_csv(tmp_path / "t.csv", index=False)
    entry = {"name": "mine", "path": "t.csv", "target": "label", "groups": "patient"}
    study = write_study(tmp_path, datasets=[entry], redundancy=None)
    for said in (cli("plan", study), cli(study, "--out", tmp_path / "out", "--workers", 1)):
        assert "follows on every row from 'outcome' alone" in said.stdout
        assert "mine is tuned on 26 of its 80 groups" in said.stdout
    cli("report", tmp_path / "out")
    assert "follows on every row from" in (tmp_path / "out/report/index.html").read_text()
    with Record(tmp_path / "out") as record:
        stored = record.dataset("mine")
        for row in record.runs:
            training, test = split_rows(record.run(row), stored)
            assert not set(patients["patient"][training]) & set(patients["patient"][test])

    def load(*changes):
        return load_datasets(load_study(str(study), changes), {})["mine"]

    with pytest.raises(InputError, match="folds: should be from 2 to its 80 groups"):
        load("folds=81")
    assert (
        "rows are not tested" in load("datasets.mine.holdout={rows: 60, in_order: true}").notes[-1]
    )
    with pytest.raises(InputError, match="every row that is left to test is in a group"):
        load(f"datasets.mine.holdout={{rows: {len(patients) - 2}, in_order: true}}")


def test_a_class_that_shares_its_groups_is_not_called_scarce(tmp_path):
    who = np.arange(300) // 10
    label = np.where((np.arange(300) % 10 < 2) & (who > 1), "well", "ill")  # two have only "ill"
    noise(300).assign(who=who, label=label).to_csv(tmp_path / "t.csv", index=False)
    entry = {"name": "t", "path": "t.csv", "target": "label", "groups": "who"}
    study = write_study(tmp_path, {"datasets": [entry], "algorithm": {"nodes": [10, 20]}})
    notes = load_datasets(load_study(str(study)), {})["t"].notes
    assert [note for note in notes if "too few" in note or "lack" in note] == []
