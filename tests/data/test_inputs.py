from dataclasses import replace

import numpy as np
import pytest
from decisions import STRATEGY, assert_decides_like_the_plain_search

from cgp_hpc.data import builtin
from cgp_hpc.data.folds import Split, assign_folds
from cgp_hpc.data.inputs import fit_inputs
from cgp_hpc.data.redundancy import KINDS, add_inputs, count_added, input_values
from cgp_hpc.learners import Watch, cgp
from cgp_hpc.learners.settings import CgpSettings
from cgp_hpc.registry import METRICS
from cgp_hpc.runs.execute import execute, influence, prepare, score_on
from cgp_hpc.store.encode import encode
from cgp_hpc.study.identity import Condition, Config, Design, Run
from cgp_hpc.tasks.classes import largest


def a_run(name, kind="none", percent=0, protocol="corrected", nodes=50, repeat=0, fold=0):
    config = Config(Condition(name, kind, percent), CgpSettings(nodes=nodes, iterations=300))
    return Run(Design(1, protocol), config, "final", repeat, fold)


@pytest.mark.parametrize(
    ("name", "shape", "commonest", "classes", "published_outputs"),
    [
        ("abalone", (8, 4177), 689, 28, 29),
        ("cancer", (30, 569), 357, 2, 1),
        ("credit", (15, 653), 357, 2, 1),
        ("page_blocks", (10, 5473), 4913, 5, 5),
        ("shuttle", (9, 58000), 45586, 7, 6),
        ("waveform", (21, 5000), 1686, 3, 2),
    ],
)
def test_built_in_sets(name, shape, commonest, classes, published_outputs):
    dataset = builtin.load(name)
    assert dataset.values.shape == shape
    assert (np.bincount(dataset.labels).max(), len(dataset.classes)) == (commonest, classes)
    published = prepare(a_run(name, protocol="published"), dataset)
    assert published.train.n_outputs == published_outputs
    assert published.train.balanced == (classes > 2)


@pytest.mark.parametrize("protocol", ["corrected", "published"])
@pytest.mark.parametrize("name", builtin.NAMES[:6])
def test_decisions_on_real_data(name, protocol):
    problem = prepare(a_run(name, "noisy_duplicate", 40, protocol), builtin.load(name)).train
    iterations = 45 if name == "shuttle" else 200
    assert_decides_like_the_plain_search(problem, STRATEGY._replace(iterations=iterations), 1)


def test_waveform_follows_breimans_definition():
    dataset = builtin.load("waveform")
    peaks = [
        dataset.values[[6, 10, 14]][:, dataset.labels == label].mean(axis=1) for label in range(3)
    ]
    assert np.array(peaks) == pytest.approx(np.array([[3, 2, 3], [4, 4, 1], [1, 4, 4]]), abs=0.15)
    assert dataset.values[0].std() == pytest.approx(1, abs=0.05)


def test_added_counts_use_integer_arithmetic():
    counts = [[count_added(n, percent) for percent in range(20, 101, 20)] for n in (8, 15, 21)]
    assert counts == [[2, 4, 5, 7, 8], [3, 6, 9, 12, 15], [5, 9, 13, 17, 21]]
    assert count_added(100, 7) == 7


@pytest.mark.parametrize("kind", KINDS)
def test_added_columns(kind):
    dataset = builtin.load("waveform")
    split, baseline = (
        prepare(a_run("waveform", kind, 60), dataset),
        prepare(a_run("waveform"), dataset),
    )
    added = split.inputs["added"]
    assert added.sum() == 13
    assert added[:21].any()
    assert np.array_equal(split.train.inputs[~added], baseline.train.inputs)
    values, sources = (
        split.train.inputs[added],
        baseline.train.inputs[split.inputs["source"][added]],
    )
    if kind == "duplicate":
        assert np.array_equal(values, sources)
    elif kind == "noisy_duplicate":
        ratio = values / sources
        assert (ratio.min(), ratio.max()) == pytest.approx((0.9, 1.1), abs=1e-3)
    elif kind == "noise":
        assert (values.mean(), values.std()) == pytest.approx((0, 1), abs=0.02)
        assert abs(np.corrcoef(split.train.inputs)[added][:, ~added]).max() < 0.08
    elif kind == "shuffled_copy":
        assert np.array_equal(np.sort(values), np.sort(sources))
        assert abs(np.corrcoef(split.train.inputs)[added][:, ~added]).max() < 0.08
    else:
        weights, residual = np.linalg.lstsq(baseline.train.inputs.T, values.T)[:2]
        assert ((abs(weights) > 1e-4).sum(axis=0) == 3).all()
        assert residual.max() < 1e-6
    other_fold = prepare(a_run("waveform", kind, 60, fold=1, nodes=9), dataset).inputs
    other_repeat = prepare(a_run("waveform", kind, 60, repeat=1), dataset).inputs
    assert np.array_equal(other_fold[["source", "added"]], split.inputs[["source", "added"]])
    assert not np.array_equal(other_repeat["added"], added)


def test_folds_are_stratified_and_test_every_row():
    labels = builtin.load("abalone").labels
    folds = assign_folds(labels, 5, 7, stratified=True)
    counts = np.array([np.bincount(labels[folds == fold], minlength=28) for fold in range(5)])
    assert counts.sum() == len(labels)
    assert np.ptp(counts, axis=0).max() == np.ptp(counts.sum(axis=1)) == 1


@pytest.mark.parametrize(("protocol", "paired"), [("corrected", True), ("published", False)])
def test_folds_are_paired_only_when_corrected(protocol, paired):
    dataset = builtin.load("cancer")
    one = prepare(a_run("cancer", protocol=protocol), dataset)
    other = prepare(a_run("cancer", "noise", 20, protocol, nodes=70), dataset)
    assert np.array_equal(one.is_test, other.is_test) == paired


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize(("protocol", "sealed"), [("corrected", True), ("published", False)])
def test_test_rows_do_not_reach_training(kind, protocol, sealed):
    dataset, run = builtin.load("credit"), a_run("credit", kind, 100, protocol)
    before = prepare(run, dataset)
    changed = replace(dataset, values=np.where(before.is_test, 1e6, dataset.values))
    assert np.array_equal(prepare(run, changed).train.inputs, before.train.inputs) == sealed
    if sealed:
        one, other = (encode(run, 0, execute(run, table)) for table in (dataset, changed))
        assert all(np.array_equal(one[name], other[name]) for name in ("traces", "nodes"))


@pytest.mark.parametrize(
    ("name", "kind", "originals", "added"),
    [
        ("correlation", "noisy_duplicate", None, None),
        ("correlation", "mixture", 21, 15),
        ("correlation", "shuffled_copy", 21, 21),
        ("mutual_information", "noise", 19, 0),
        ("mutual_information", "mixture", 19, 21),
    ],
)
def test_filters(name, kind, originals, added):
    dataset, run = builtin.load("waveform"), a_run("waveform", kind, 100)
    run = run._replace(config=run.config._replace(settings=CgpSettings(filter=name)))
    split = prepare(run, dataset)
    assert len(split.train.inputs) == len(split.test.inputs) == split.kept.sum()
    if originals:
        assert split.kept[~split.inputs["added"]].sum() == pytest.approx(originals, abs=4)
        assert split.kept[split.inputs["added"]].sum() == pytest.approx(added, abs=added // 3 + 1)
    else:
        assert sorted(split.inputs["source"][split.kept]) == list(range(21))
    changed = replace(dataset, values=np.where(split.is_test, 1e6, dataset.values))
    assert np.array_equal(prepare(run, changed).kept, split.kept)


def test_published_scores_the_best_of_the_last_generation_on_the_test_fold():
    dataset, gains = builtin.load("credit"), []
    for repeat in range(30):
        run = a_run("credit", protocol="published", repeat=repeat)
        run = run._replace(config=run.config._replace(settings=CgpSettings(nodes=50, iterations=5)))
        split = prepare(run, dataset)
        programs = cgp.fit(split.train, run.config.settings, run.search_seed, Watch()).candidates
        scores = [score_on(program, split.test) for program in programs]
        assert len(scores) == 5
        assert execute(run, dataset).figures["test_score"] == max(scores)
        gains.append(max(scores) - scores[0])
    assert max(gains) > 0


def test_prediction_rules():
    nan, inf = np.nan, np.inf
    outputs = np.array(
        [[1, 2, 2], [nan, nan, nan], [nan, -5, nan], [-inf, nan, -inf], [inf, inf, 0]]
    )
    assert largest(outputs.T).tolist() == [2, 2, 1, 2, 1]
    assert largest(np.array([[0, 1e-40, nan, -1]])).tolist() == [0, 1, 0, 0]
    assert METRICS["balanced_accuracy"].score(np.array([0, 0, 0, 1]), np.array([0, 0, 0, 3])) == 0.5


def test_influence_is_zero_when_unconnected_and_large_when_decisive():
    problem = prepare(a_run("waveform"), builtin.load("waveform")).train
    problem = problem._replace(targets=(problem.inputs[4] > 0).astype(int), n_outputs=1)
    program = cgp.fit(problem, CgpSettings(nodes=50, solved_error=0), 1, Watch()).candidates[0]
    drops = influence(program, problem, 1)
    assert drops[4] == pytest.approx(0.5, abs=0.03)
    assert not program.used.all()
    assert (drops[~program.used] == 0).all()


@pytest.mark.parametrize("kind", ["duplicate", "noisy_duplicate", "noise", "mixture"])
def test_only_the_rows_in_use_get_inputs(kind):
    dataset = builtin.load("credit")
    part = np.arange(len(dataset.labels)) % 3
    inputs = add_inputs(fit_inputs(dataset, np.flatnonzero(part == 0)), kind, 50, 1)
    every, some = (
        input_values(dataset, inputs, kind, 1, Split(part == 0, test))
        for test in (part > 0, part == 1)
    )
    assert np.array_equal(some, every[:, part < 2])
