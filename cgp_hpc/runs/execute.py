"""One run: prepare a fold, fit a learner, score it, and record everything."""

import time
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from ..data.dataset import Dataset
from ..data.inputs import as_they_are, fit_inputs, zeros_of
from ..data.redundancy import add_inputs, input_values
from ..learners import Candidate, Fit, Watch, fitting
from ..learners.evolved import as_candidate
from ..programs.evaluate import evaluate
from ..programs.program import Program
from ..registry import DECODERS, FILTERS, TASKS
from ..study.identity import FINAL, Run
from ..study.protocol import PROTOCOLS
from ..study.splits import drawn_for, split_rows
from ..tasks.task import Problem
from .result import Result

SHUFFLES = 5  # for each input whose influence is measured


class Prepared(NamedTuple):
    inputs: np.ndarray  # INPUT
    kept: np.ndarray  # by input: whether it passed the filter, and so is in `train` and `test`
    is_test: np.ndarray  # by row of the table
    train: Problem
    test: Problem


def prepare(run: Run, dataset: Dataset) -> Prepared:
    protocol, (condition, settings, _) = PROTOCOLS[run.design.protocol], run.config
    rows = split_rows(run, dataset := drawn_for(run, dataset))
    n_outputs, stands_for = protocol.outputs(dataset)
    name = protocol.score(dataset, settings.score)
    if TASKS[dataset.task].inputs == "bits":  # a million rows of them are not even copied
        whole, count = Problem(dataset.values, dataset.labels, n_outputs, name), len(dataset.values)
        return Prepared(as_they_are(count), np.ones(count, np.bool_), rows.test, whole, whole)
    fitted_on = np.flatnonzero(rows.training | protocol.scales_on_all_rows)
    originals = fit_inputs(dataset, fitted_on, settings.scale)
    inputs = add_inputs(originals, condition.redundancy, condition.percent, run.added_seed)
    values = input_values(dataset, inputs, condition.redundancy, run.added_seed, rows)
    targets = stands_for[dataset.labels] if len(stands_for) else dataset.labels
    train, test = (
        Problem(values.compress(part[rows.training | rows.test], 1), targets[part], n_outputs, name)
        for part in rows
    )
    kept = FILTERS[settings.filter](train.inputs, train.targets, settings)
    if not kept.all():
        train, test = (part._replace(inputs=part.inputs[kept]) for part in (train, test))
    groups = None if dataset.groups is None else dataset.groups[rows.training]
    train = train._replace(zeros=zeros_of(inputs[kept]), groups=groups)
    return Prepared(inputs, kept, rows.test, train, test)


def score_on(candidate: Candidate, rows: Problem) -> float:
    return float(rows.score_of(candidate.predict(rows.inputs)))


def influence(candidate: Candidate, rows: Problem, seed: int) -> np.ndarray:
    """By input: the mean drop in score when its values are shuffled among the rows."""
    rng = np.random.default_rng([seed, 1])
    orders = [rng.permutation(rows.n_rows) for _ in range(SHUFFLES)]
    intact, drops = score_on(candidate, rows), np.zeros(len(rows.inputs))
    shuffled = rows._replace(inputs=rows.inputs.copy())
    for index in np.flatnonzero(candidate.used):
        for order in orders:
            shuffled.inputs[index] = rows.inputs[index, order]
            drops[index] += (intact - score_on(candidate, shuffled)) / SHUFFLES
        shuffled.inputs[index] = rows.inputs[index]
    return drops


def retest(run: Run, dataset: Dataset, program: Program) -> tuple[np.ndarray, Problem]:
    """A stored program's predictions for its run's test rows, and those rows."""
    test = prepare(run, dataset).test
    return as_candidate(program, run.config.settings).predict(test.inputs), test


def count_hits(
    run: Run, dataset: Dataset, predicted: np.ndarray, test: Problem
) -> dict[str, np.ndarray]:
    """By class: the test rows that it got right, has, and was predicted for."""
    stands_for = PROTOCOLS[run.design.protocol].outputs(dataset)[1]
    labels = {
        "hits": test.targets[predicted == test.targets],
        "rows": test.targets,
        "predicted": predicted.astype(int),
    }
    size = stands_for.max() + 1
    return {name: np.bincount(one, minlength=size)[stands_for] for name, one in labels.items()}


def _inputs(run: Run, split: Prepared, chosen: Candidate, shuffles: bool) -> dict[str, np.ndarray]:
    used, drops = np.zeros(len(split.inputs), np.bool_), np.full(len(split.inputs), np.nan)
    used[split.kept] = chosen.used
    if shuffles and run.stage == FINAL and chosen.program:
        drops[:] = 0
        drops[split.kept] = influence(chosen, split.test, run.search_seed)
    fitted = {name: split.inputs[name] for name in split.inputs.dtype.names or ()}
    return fitted | {"kept": split.kept, "used": used, "influence": drops}


def _fit(run: Run, split: Prepared, should_stop: Callable[[], bool]) -> tuple[Fit, Candidate]:
    settings = run.config.settings

    def held_out(program: Program) -> np.ndarray:
        outputs = evaluate(program, split.test.inputs)[None]
        return split.test.score_of(DECODERS[settings.rule].predict(outputs))

    picks = PROTOCOLS[run.design.protocol].picks_on_test_rows
    watch = Watch(should_stop, held_out, wants_all=picks)
    fit = fitting.fit(split.train, settings, run.search_seed, watch)
    if picks:
        return fit, max(fit.candidates, key=lambda candidate: score_on(candidate, split.test))
    return fit, fit.candidates[0]


def execute(run: Run, dataset: Dataset, should_stop: Callable[[], bool] = bool) -> Result:
    started, split = time.thread_time(), prepare(run, dataset)
    fit, chosen = _fit(run, split, should_stop)
    predicted = chosen.predict(split.test.inputs)
    inputs = _inputs(run, split, chosen, shuffles=TASKS[dataset.task].inputs != "bits")
    trace = dict(zip(("iteration", "train_score", "evaluations"), fit.trace, strict=True))
    details: dict[str, Any] = {"traces": trace, "inputs": inputs, "fronts": fit.fronts}
    if chosen.program:
        details |= {"nodes": chosen.program.nodes, "outputs": chosen.program.outputs}
    elif run.stage == FINAL and dataset.fixed_split:  # where test rows are the only sample
        details["predictions"] = predicted
    if run.stage == FINAL and dataset.classes and not DECODERS[run.config.settings.rule].rank:
        details["hits"] = count_hits(run, dataset, predicted, split.test)
    added_used = inputs["used"][inputs["added"]]
    figures = {
        "seed": run.search_seed,
        "split_seed": run.split_seed(PROTOCOLS[run.design.protocol].paired_folds),
        "added_seed": run.added_seed,
        "engine": run.config.settings.version,
        "iterations": fit.iterations,
        "evaluations": fit.evaluations,
        "solved": fit.solved,
        "train_score": fit.train_score,
        "test_score": split.test.score_of(predicted),
        "active_nodes": chosen.size,
        "added_used": added_used.mean() if len(added_used) else np.nan,
        "cpu_seconds": time.thread_time() - started,
    }
    return Result(figures, details)
