"""Flipped bits and cut files. DAMAGES=500 makes the random tests long."""

import os
import random
import shutil
from itertools import accumulate

import h5py
import pytest
from helpers import SMALL, assert_same_results, cli, write_study
from records import as_bytes, batches_of, begin

import cgp_hpc
from cgp_hpc.store.part import DamageWarning, Unreadable
from cgp_hpc.store.record import Record
from cgp_hpc.store.writer import Writer

TRIALS = int(os.environ.get("DAMAGES", "40"))
BUILT, EACH = 48, 3


@pytest.fixture(scope="module")
def half_built(tmp_path_factory, reference):
    """A folder with some runs in results.h5, and where each commit of the others ends."""
    folder, batches, ends = (
        tmp_path_factory.mktemp("half"),
        list(batches_of(reference).values()),
        [],
    )
    with Writer(folder) as writer:
        begin(writer, SMALL)
        writer.commit(batches[:BUILT])
        writer.checkpoint()
        for start in range(BUILT, len(batches), EACH):
            writer.commit(batches[start : start + EACH])
            ends.append((folder / "journal.bin").stat().st_size)
    return folder, ends


def flip(path, *places, bit=0):
    data = bytearray(path.read_bytes())
    for place in places:
        data[place] ^= 1 << bit
    path.write_bytes(data)


def assert_holds(folder, expected, lost):
    """Readers agree, report the damage, and give every run that is not `lost` exactly."""
    wanted = {key: value for row, (key, value) in enumerate(expected.items()) if row not in lost}
    assert as_bytes(batches_of(folder)) == wanted
    with pytest.warns(DamageWarning, match="is damaged"):
        assert set(cgp_hpc.load_runs(folder)["run_id"]) == {key.decode() for key in wanted}


def test_damage_to_a_journal_costs_only_its_commit(tmp_path, reference, half_built):
    (whole, ends), rng, expected = half_built, random.Random(1), as_bytes(batches_of(reference))
    starts = [12, *ends[:-1]]
    for trial in range(TRIALS):
        journal = shutil.copytree(whole, tmp_path, dirs_exist_ok=True) / "journal.bin"
        place = rng.choice([rng.randrange(ends[-1]), rng.choice([0, *starts]) + rng.randrange(100)])
        if trial % 3:
            flip(journal, place, bit=rng.randrange(8))
            hit = [n for n, end in enumerate(ends) if starts[n] <= place < end]
        else:
            os.truncate(journal, max(place, 1))
            hit = [n for n, end in enumerate(ends) if place < end]
        assert_holds(tmp_path, expected, {BUILT + EACH * n + k for n in hit for k in range(EACH)})


def test_a_write_that_was_cut_short_is_no_damage(tmp_path, half_built):
    whole, ends = half_built
    journal = shutil.copytree(whole, tmp_path, dirs_exist_ok=True) / "journal.bin"
    data = journal.read_bytes()
    for tail in (data[12:20], data[12 : ends[0] - 1], bytes(5000)):
        journal.write_bytes(data + tail)
        with Record(tmp_path, thorough=True) as record:
            assert (len(record.runs), record.damage) == (72, [])


def test_a_flipped_bit_in_results_costs_nothing(tmp_path, reference):
    rng, expected = random.Random(2), as_bytes(batches_of(reference))
    size = (reference / "results.h5").stat().st_size
    for place in [0, 9, size - 1, size - 20, *(rng.randrange(size) for _ in range(TRIALS))]:
        shutil.copy(reference / "results.h5", tmp_path)
        flip(tmp_path / "results.h5", place, bit=rng.randrange(8))
        assert_holds(tmp_path, expected, ())


def last_bytes_of_runs(path):
    """By run: where the last of the chunks that hold its rows ends."""
    with h5py.File(path) as file:
        runs, ends = file["runs"][()], [0] * len(file["runs"])
        for name in ("runs", "starts", *file["starts"].dtype.names):
            table, first = file[name], 0
            for run in range(len(runs)):
                count = runs[f"n_{name}"][run] if f"n_{name}" in runs.dtype.names else 1
                first += count
                if count:
                    chunk = table.id.get_chunk_info((first - 1) // table.chunks[0])
                    ends[run] = max(ends[run], chunk.byte_offset + chunk.size)
        return ends, file["data/0/values"].id.get_chunk_info(0).byte_offset


def test_results_that_are_cut_short_keep_the_runs_before_the_cut(tmp_path, reference):
    rng, expected = random.Random(3), as_bytes(batches_of(reference))
    ends, after_the_study = last_bytes_of_runs(reference / "results.h5")
    size, kept = (reference / "results.h5").stat().st_size, set()
    for trial in range(TRIALS):
        cut = rng.randrange(size) if trial % 2 else rng.randrange(min(ends) - 9999, max(ends) + 99)
        os.truncate(shutil.copy(reference / "results.h5", tmp_path), cut)
        try:
            found = batches_of(tmp_path)
        except Unreadable:
            assert cut < after_the_study
            continue
        lost = {row for row, key in enumerate(expected) if key not in found}
        assert_holds(tmp_path, expected, lost)
        # HDF5's index of a table's chunks takes some hundred bytes beside them.
        assert all(cut < end + 999 for row, end in enumerate(accumulate(ends, max)) if row in lost)
        kept.add(len(found))
    assert len(kept) >= 3


def test_more_damage_than_parity_can_mend_gives_no_wrong_value(tmp_path, reference):
    rng, expected, counts = random.Random(4), as_bytes(batches_of(reference)), []
    size = (reference / "results.h5").stat().st_size
    for _ in range(TRIALS):
        shutil.copy(reference / "results.h5", tmp_path)
        flip(tmp_path / "results.h5", size - 1, *rng.sample(range(size), 3))
        try:
            found = as_bytes(batches_of(tmp_path))
        except Unreadable:
            continue
        assert found.items() <= expected.items()
        counts.append(len(found))
    assert any(0 < count < 72 for count in counts)


@pytest.mark.parametrize("victim", ["commit", "last runs", "data", "study", "no results"])
def test_damage_is_named_kept_and_made_up(tmp_path, reference, half_built, victim):
    out = shutil.copytree(half_built[0], tmp_path / "out")
    path = out / ("journal.bin" if victim == "commit" else "results.h5")
    if victim == "commit":
        flip(path, half_built[1][0] + 500)
    elif victim == "no results":
        path.unlink()
    else:
        ends = last_bytes_of_runs(shutil.copy(reference / "results.h5", path))[0]
        os.truncate(
            path, {"last runs": max(ends) - 9, "data": min(ends) // 2, "study": 999}[victim]
        )
    if path.exists():
        damaged, status = path.read_bytes(), 2 if victim == "study" else 1
        for command in ("verify", "status"):
            said = cli(command, out, status=status)
            assert f"{path} is damaged" in said.stderr
            assert ": complete" not in said.stdout
    if victim == "commit":
        assert "makes up the loss" in cli("analyse", out, status=1).stderr
        assert len(cgp_hpc.load_runs(out)) == 72 - EACH
    survivors = as_bytes(batches_of(half_built[0]))
    cli(write_study(tmp_path), "--out", out, "--workers", 1)
    assert_same_results(out, reference)
    not_rerun = [run == survivors[key] for key, run in as_bytes(batches_of(out)).items()]
    assert sum(not_rerun) >= 72 - BUILT
    assert "is whole: 72 runs" in cli("verify", out).stdout
    if victim != "no results":
        assert [kept.read_bytes() for kept in (out / "damaged").iterdir()] == [damaged]


def test_a_journal_of_another_study_is_kept_out(tmp_path, half_built):
    with Writer(tmp_path) as writer:
        begin(writer, SMALL | {"seed": 2})
    shutil.copy(half_built[0] / "journal.bin", tmp_path)
    with pytest.warns(DamageWarning, match="24 of its entries are of another study"):
        assert cgp_hpc.load_runs(tmp_path).empty
