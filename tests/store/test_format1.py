"""What the first release stored still opens, whole."""

import io
import shutil
from importlib import metadata

import numpy as np
import pandas as pd
import pytest
from helpers import ROOT, cli, contents
from records import as_bytes, batches_of

import cgp_hpc
from cgp_hpc.store.part import DamageWarning
from cgp_hpc.store.record import Record

RELEASED = ROOT / "tests/released/format1"
STUDIES = {"finished": "study.yaml", "unfinished": "study.yaml", "trees": "trees.yaml"}


@pytest.fixture
def old(tmp_path):
    return shutil.copytree(RELEASED, tmp_path / "old")


def assert_as_released(runs, name):
    found, expected = (
        pd.read_csv(table, dtype=str).drop(columns="cpu_seconds")
        for table in (io.StringIO(runs.to_csv()), RELEASED / f"{name}.csv")
    )
    pd.testing.assert_frame_equal(found[list(expected)], expected)


@pytest.mark.parametrize("name", ["finished", "trees"])
def test_it_is_read_reported_and_exported_unchanged(old, name):
    before = (old / name / "results.h5").read_bytes()
    assert_as_released(runs := cgp_hpc.load_runs(old / name), name)
    cli("verify", old / name)
    cli("report", old / name)
    for run in runs.query("'neighbours' not in variant").drop_duplicates("dataset").itertuples():
        assert "identical" in cli("replay", old / name, run.run_id).stdout
        rows, model = (
            load(old / name, run.run_id) for load in (cgp_hpc.load_test_rows, cgp_hpc.load_model)
        )
        assert set(model.predict(rows)) <= set(model.classes)
    assert (old / name / "results.h5").read_bytes() == before


def test_a_model_file_predicts_the_same(old):
    expected = (old / "predictions.csv").read_text()
    assert cli("predict", old / "model.json", old / "table.csv").stdout == expected
    (old / "again.json").write_text(cli("export", old / "finished", "best").stdout)
    assert cli("predict", old / "again.json", old / "table.csv").stdout == expected


@pytest.mark.parametrize("name", STUDIES)
def test_it_resumes_to_the_same_results(old, name):
    before = as_bytes(batches_of(old / name))
    assert len(before) == {"finished": 48, "unfinished": 36, "trees": 4}[name]
    cli(old / STUDIES[name], "--out", old / name, "--workers", 1)
    assert before.items() <= as_bytes(batches_of(old / name)).items()
    runs = cgp_hpc.load_runs(old / name)
    if name == "trees" or metadata.version("scikit-learn") == "1.9.1":
        assert_as_released(runs, name.removeprefix("un"))
    else:  # the library's runs are made again, and ours are kept
        assert set(runs.query("superseded")["variant"]) == {"neighbours"}
        assert (~runs["superseded"]).sum() == 48
    assert not list((old / name).glob("journal*"))


def test_missing_figures_are_recomputed_or_unavailable(old):
    cli(old / "study.yaml", "--out", old / "fresh", "--workers", 1)
    migrated, fresh = (contents(old / name)[0].groupby("variant") for name in ("finished", "fresh"))
    for column in ("evaluations", "traces", "hits"):
        assert list(migrated.get_group("evolved")[column]) == list(
            fresh.get_group("evolved")[column]
        )
    assert set(migrated.get_group("neighbours")["hits"]) == {b""}
    with Record(old / "finished") as record:
        row = np.flatnonzero(record.runs["n_hits"])[0]
        [hits] = record.details("hits", [row])
        assert np.mean(hits["hits"] / hits["rows"]) == record.runs["test_score"][row]


@pytest.mark.parametrize("place", [3, 200])
def test_damage_to_its_journal_costs_one_commit(old, place):
    whole, journal = as_bytes(batches_of(old / "unfinished")), old / "unfinished/journal.bin"
    data = bytearray(journal.read_bytes())
    with Record(old / "unfinished") as record:
        first_new = data.index(record.runs["run_id"][20])
    data[first_new] ^= 4
    data[place] ^= 4  # in the first commit's header, or its tables
    journal.write_bytes(data)
    with pytest.warns(DamageWarning, match="fails its checksum"):
        cgp_hpc.load_runs(old / "unfinished")
    found = as_bytes(batches_of(old / "unfinished"))
    assert found.items() < whole.items()
    assert list(found)[-1] == list(whole)[-1]
