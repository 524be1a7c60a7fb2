"""Merged parts equal the whole study."""

import json
import shutil
from contextlib import contextmanager

import numpy as np
import pandas as pd
import pytest
import yaml
from helpers import ROOT, assert_same_results, cli, contents
from inline import run_inline
from records import batches_of, begin

import cgp_hpc
from cgp_hpc.compiler.lanes import where
from cgp_hpc.data.redundancy import Kind
from cgp_hpc.errors import InputError
from cgp_hpc.learners.settings import CgpSettings
from cgp_hpc.programs.functions import Function
from cgp_hpc.registry import FUNCTIONS, KINDS
from cgp_hpc.store.catalogue import Catalogue
from cgp_hpc.store.merged_study import merge_studies
from cgp_hpc.store.part import DamageWarning
from cgp_hpc.store.record import Record
from cgp_hpc.store.stored_study import in_short, stored_study
from cgp_hpc.store.writer import Writer
from cgp_hpc.study.grid import Grid
from cgp_hpc.study.schema import Study

SHORT = {"nodes": [10, 30], "iterations": 50}
WHOLE = {
    "datasets": ["cancer", "wisconsin"],
    "algorithm": SHORT,
    "compare": {"mutation": ["single", "point"]},
    "folds": 2,
    "tuning": {"repeats": 1},
    "final": {"repeats": 2},
}
TINY = {"datasets": ["cancer"], "algorithm": {"nodes": 10, "iterations": 50}, "folds": 2}
TINY |= {"final": {"repeats": 1}}


@pytest.fixture(scope="module")
def whole(tmp_path_factory):
    return run_inline(WHOLE, tmp_path_factory.mktemp("whole"))


def files(*folders):
    paths = (path for folder in folders for path in (folder, *folder.rglob("*")))
    return {one: (one.stat().st_mtime_ns, one.is_file() and one.read_bytes()) for one in paths}


def merged(out, *folders):
    before = files(*folders)
    cgp_hpc.merge(out, iter(folders)).__exit__()
    assert files(*folders) == before
    Record(out, thorough=True).__exit__()
    return out


def parts(tmp_path, base, *changes):
    return [run_inline(base | one, tmp_path / str(place)) for place, one in enumerate(changes)]


def study_of(folder):
    with Record(folder) as record:
        return in_short(stored_study(record.catalogue))


def in_use(folder):
    runs = contents(folder)[0]
    with cgp_hpc.load_analysis(folder) as analysis:
        return runs[~runs["superseded"]].reset_index(drop=True), analysis.tables, analysis.selection


def assert_same_study(folder, expected):
    for found, wanted in zip(in_use(folder), in_use(expected), strict=True):
        pd.testing.assert_frame_equal(found, wanted, check_exact=True)


@pytest.mark.parametrize(
    "changes",
    [
        [{"datasets": ["cancer"]}, {"datasets": ["wisconsin"]}],
        [{"compare": {"mutation": one}} for one in ("single", "point")],
        [{"datasets": ["cancer"]}, {"final": {"repeats": 1}}, {"datasets": ["wisconsin"]}],
    ],
)
def test_parts_make_the_whole(tmp_path, whole, changes):
    assert_same_results(merged(tmp_path / "out", *parts(tmp_path, WHOLE, *changes)), whole)


def test_unfinished_read_only_folders_and_a_lone_file(tmp_path, whole):
    stopped = run_inline(WHOLE, tmp_path / "stopped", workers=3, most_tasks=4)
    assert list(stopped.glob("journal*"))
    lone = shutil.copy(whole / "results.h5", tmp_path / "theirs.h5")
    for path in (stopped, *stopped.iterdir(), lone):
        path.chmod(0o555)
    assert 0 < len(cgp_hpc.load_runs(merged(tmp_path / "out", stopped))) < 32
    said = cli("merge", tmp_path / "out", stopped, lone, "--no-report").stdout
    assert "Merged 32 runs" in said
    assert "Compared: variants" in said
    assert_same_results(tmp_path / "out", whole)
    stopped.chmod(0o755)


def test_a_gap_is_named_and_the_printed_study_fills_it(tmp_path, whole, capsys):
    changes = {"datasets": ["cancer"]}, {"datasets": "wisconsin", "compare": {"mutation": "single"}}
    out = merged(tmp_path / "out", *parts(tmp_path, WHOLE, *changes))
    assert "The merged study lacks 8 runs" in capsys.readouterr().out
    assert_same_results(run_inline(yaml.safe_load(cli("study", out).stdout), out), whole)


def test_candidates_from_several_folders_are_selected_among_anew(tmp_path):
    lists = (
        {"algorithm": SHORT | {"nodes": one}} for one in ([30, 40], [10, 20], [10, 20, 30, 40])
    )
    *halves, whole = parts(tmp_path, TINY | {"tuning": {"repeats": 1}}, *lists)
    out = merged(tmp_path / "out", *halves)
    assert study_of(out)["algorithm"]["nodes"] == [10, 20, 30, 40]
    with cgp_hpc.load_analysis(out) as analysis:
        assert list(analysis.selection["candidates"]) == [4]
    assert_same_study(run_inline(study_of(out), out), whole)


def test_a_half_in_format_1(tmp_path):
    old = shutil.copytree(ROOT / "tests/released/format1", tmp_path / "old")
    study = yaml.safe_load((old / "study.yaml").read_text())
    study["datasets"][0]["path"] = str(old / "table.csv")
    whole = run_inline(study, tmp_path / "whole")
    try:
        out = merged(tmp_path / "out", old / "unfinished", whole)
    except InputError as error:  # then the library's runs cannot share a study
        assert "the version of scikit-learn is 1.9.1 in" in str(error)  # noqa: PT017
        return
    assert_same_results(out, whole)
    half = study | {"variants": {"neighbours": study["variants"]["neighbours"]}}
    out = merged(tmp_path / "other", old / "unfinished", run_inline(half, tmp_path / "half"))
    assert_same_study(run_inline(study, out), whole)


def test_a_results_file_alone_is_planned_extended_and_rerun(tmp_path):
    table = pd.read_csv(ROOT / "tests/released/format1/table.csv").drop(columns="passed")
    table.to_csv(tmp_path / "mine.csv", index=False)
    mine = {"name": "mine", "path": str(tmp_path / "mine.csv"), "target": "grade"}
    study = TINY | {"datasets": [mine]}
    first, whole = parts(tmp_path, study, {}, {"final": {"repeats": 2}})
    assert study_of(first)["datasets"] == [mine]
    (tmp_path / "mine.csv").write_text("another,file\n")
    lone = shutil.copy(first / "results.h5", tmp_path / "theirs.h5")
    with pytest.raises(InputError, match="cannot be extended under that name"):
        cgp_hpc.plan(lone)
    assert cgp_hpc.plan(first).folder == first
    cgp_hpc.run(lone, tmp_path / "again", workers=1).__exit__()
    assert_same_results(tmp_path / "again", first)
    said = cli(first / "results.h5", "--set=final.repeats=2", "--workers=1", "--no-report")
    assert "2 of 4 runs done" in said.stderr
    assert_same_results(first, whole)


@contextmanager
def plug_in(*functions):
    with pytest.MonkeyPatch.context() as patch:
        for registry in (FUNCTIONS, KINDS):
            patch.setattr(registry, "_things", dict(registry))
            patch.setattr(registry, "sources", {})
            patch.setattr(registry, "settings", {})
        KINDS.plug_in("rounded", Kind(1, lambda copy, *_: copy.round()), "its source", {})
        for name in functions:
            larger = Function(name, 2, lambda a, b, c, d: where(a > b, a, b), "", "", "")
            FUNCTIONS.plug_in(name, larger, "its source", {})
        yield


def test_plug_ins_that_the_merger_lacks(tmp_path):
    base = TINY | {"datasets": ["credit"], "redundancy": {"kinds": "rounded", "percent": 50}}
    base |= {"algorithm": {"nodes": 20, "iterations": 200}}
    for name in ("max", "most"):  # each has the same code in its own folder
        with plug_in(name):
            run_inline(base | {"variants": {name: {"functions": [name]}}}, tmp_path / name)
    out = merged(tmp_path / "out", tmp_path / "max", tmp_path / "most")
    runs = cgp_hpc.load_runs(out)
    with Record(out) as record:
        assert len(record.catalogue.sources) == 1
        assert len(record.ranking) == 8
        for name, own in runs.groupby("variant"):
            nodes = np.concatenate(record.details("nodes", record.find(own["run_id"])))
            assert {record.catalogue.functions[code] for code in nodes["function"]} == {name}
    with plug_in("max", "most"):
        assert cgp_hpc.load_runs(run_inline(study_of(out), out)).equals(runs)


def test_superseded_runs_are_kept_under_ids_of_their_own(tmp_path, monkeypatch):
    first = run_inline(TINY, tmp_path / "first")
    upgraded = shutil.copytree(first, tmp_path / "upgraded")
    monkeypatch.setattr(CgpSettings, "version", CgpSettings.version + 1)
    fresh = run_inline(TINY, tmp_path / "fresh")
    with pytest.raises(InputError, match=r"the version of cgp is \d in .*first and \d in .*fresh"):
        cgp_hpc.merge(tmp_path / "out", first, fresh)
    out = merged(tmp_path / "out", run_inline(TINY, upgraded), fresh)
    assert_same_study(out, fresh)
    runs = cgp_hpc.load_runs(run_inline(TINY, out))
    assert (len(runs), runs["run_id"].nunique(), runs["superseded"].sum()) == (4, 4, 2)


def test_other_data_or_other_outcomes_are_refused(tmp_path):
    ours = run_inline(TINY, tmp_path / "ours")
    held = {"datasets": [{"name": "cancer", "holdout": {"rows": 100}}]}
    with pytest.raises(InputError, match=r"data set cancer: from .*, its holdout changed"):
        cgp_hpc.merge(tmp_path / "out", ours, run_inline(TINY | held, tmp_path / "held"))
    [(run_id, batch), _] = batches_of(ours).items()
    batch["runs"]["test_score"] = 0.25
    with Writer(tmp_path / "theirs") as writer:
        begin(writer, TINY)
        writer.commit([batch])
    with pytest.raises(InputError, match=rf"run {run_id.decode()} \(cancer\): test_score .* 0.25"):
        cgp_hpc.merge(tmp_path / "out", ours, tmp_path / "theirs")
    assert not (tmp_path / "out").exists()


def test_no_folder_with_results_is_written_over(tmp_path, whole):
    ours = run_inline(TINY, tmp_path / "ours")
    before = (ours / "results.h5").read_bytes()
    for out, folder, cause in [
        (ours, whole, "holds results that merging would replace"),
        (ours, ours, "would change"),
        (ours / "inside", ours, "would change"),
        (ours, ours / "results.h5", "would change"),
        (tmp_path / "out", tmp_path / "nowhere", "is this a results folder"),
    ]:
        with pytest.raises(InputError, match=cause):
            cgp_hpc.merge(out, folder)
    assert (ours / "results.h5").read_bytes() == before


def test_one_folder_makes_up_for_damage_to_another(tmp_path, whole):
    stopped = run_inline(WHOLE, tmp_path / "stopped", most_tasks=3)
    (stopped / "journal.bin").write_bytes((stopped / "journal.bin").read_bytes()[:-9])
    with pytest.warns(DamageWarning, match="journal.bin is damaged"):
        assert_same_results(merged(tmp_path / "out", stopped, whole), whole)


def covering(*studies):
    catalogues = {}
    for name, one in zip("ABC", studies, strict=False):
        study = Study.model_validate({"datasets": ["cancer"]} | one)
        catalogues[name] = Catalogue(study.model_dump_json(), Grid.of(study))
    return merge_studies(catalogues)


@pytest.mark.parametrize(
    ("first", "second", "cause"),
    [
        ({}, {"seed": 2, "folds": 3}, "seed is 1 in A and 2 in B\n  folds is 5 in A and 3 in B"),
        (
            {},
            {"algorithm": {"nodes": 9}},
            "data set cancer: algorithm.nodes is 500 in A and 9 in B",
        ),
        ({}, {"algorithm": {"learner": "tree"}}, "algorithm.learner is cgp in A and tree in B"),
        ({}, {"variants": {"a": {}}}, "unnamed in A and named in B"),
        ({"variants": {"a": {}}}, {"variants": {"b": {}}}, "'a' and 'b' have the same settings"),
        ({"variants": {"a": {}}}, {"variants": {"a": {"dag": True}}}, "variant a: algorithm.dag"),
        ({"variants": {"a": {}}}, {"variants": {"b": {"score": "accuracy"}}}, "ranked together"),
        (
            {"algorithm": SHORT},
            {"algorithm": SHORT, "tuning": {"rows": "shared"}},
            "tuning.rows is apart in A and shared in B",
        ),
        (
            {"algorithm": {"nodes": {"from": 5, "to": 9000}}, "tuning": {"strategy": "race"}},
            {"algorithm": {"nodes": [3, 4]}, "tuning": {"strategy": "race"}},
            r"algorithm.nodes is .*9000} in A and \[3, 4\] in B; races that draw",
        ),
    ],
)
def test_conflicts_are_named(first, second, cause):
    with pytest.raises(InputError, match=cause):
        covering(first, second)


def random_study(rng):
    def some(values):
        return [one for one in values if rng.random() < 0.6] or values[:1]

    def layer():
        choices = {"nodes": [5, [5, 9], [9, 12]], "offspring": [2], "functions": [["add"]]}
        return {k: one[rng.integers(len(one))] for k, one in choices.items() if rng.random() < 0.2}

    study = {
        "datasets": [{"name": name, "algorithm": layer()} for name in some(["cancer", "credit"])],
        "algorithm": layer(),
        "variants": {name: layer() | {"parents": ord(name) - 96} for name in some(["a", "b"])},
        "final": {"repeats": int(rng.integers(1, 3))},
    }
    if rng.random() < 0.3:
        study |= {"compare": {"mutation": some(["single", "point"])}}
    if rng.random() < 0.3:
        study |= {"redundancy": {"kinds": some(["noise", "duplicate"]), "percent": some([9, 50])}}
    return study


def test_the_merged_study_says_just_what_the_merged_grid_has():
    rng, accepted = np.random.default_rng(0), 0
    for _ in range(300):
        studies = [random_study(rng) for _ in range(rng.integers(2, 4))]
        try:
            document, grid = covering(*studies)
        except InputError:
            continue
        accepted += 1
        again = Grid.of(Study.model_validate(json.loads(json.dumps(in_short(document)))))
        assert (again, again.configs()) == (grid, grid.configs())
        held = {config[:2] for config in grid.configs()}
        for study in studies:
            assert held >= {one[:2] for one in Grid.of(Study.model_validate(study)).configs()}
    assert accepted > 60
