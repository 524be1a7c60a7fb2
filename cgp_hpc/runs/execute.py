"""One run: prepare a fold, fit a learner, score it, and record everything."""

import time
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from ..data.dataset import Dataset
from ..data.inputs import fit_inputs
from ..data.redundancy import add_inputs, input_values
from ..learners import Candidate, Fit, Watch, learner_for
from ..programs.evaluate import evaluate
from ..programs.program import Program
from ..registry import DECODERS, FILTERS
from ..store.format import DETAILS, RUN, Batch
from ..study.identity import FINAL, Run
from ..study.protocol import PROTOCOLS
from ..study.splits import split_rows
from ..tasks.task import Problem

SHUFFLES = 5  # for each input whose influence is measured


class Prepared(NamedTuple):
    inputs: np.ndarray  # INPUT
    kept: np.ndarray  # by input: whether it passed the filter, and so is in `train` and `test`
    is_test: np.ndarray  # by row of the table
    train: Problem
    test: Problem


def prepare(run: Run, dataset: Dataset) -> Prepared:
    protocol, (condition, settings, _) = PROTOCOLS[run.design.protocol], run.config
    rows = split_rows(run, dataset)
    fitting = np.flatnonzero(rows.training | protocol.scales_on_all_rows)
    originals = fit_inputs(dataset, fitting, settings.standardises)
    inputs = add_inputs(originals, condition.redundancy, condition.percent, run.added_seed)
    values = input_values(dataset, inputs, condition.redundancy, run.added_seed, rows)
    n_outputs, targets = protocol.outputs(dataset)
    name = protocol.score(dataset, settings.score)
    train, test = (
        Problem(values.compress(part, axis=1), targets[dataset.labels[part]], n_outputs, name)
        for part in rows
    )
    kept = FILTERS[settings.filter](train.inputs, train.targets, settings)
    if not kept.all():
        train, test = (part._replace(inputs=part.inputs[kept]) for part in (train, test))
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


def _details(run: Run, split: Prepared, fit: Fit, chosen: Candidate) -> Batch:
    inputs = np.zeros(len(split.inputs), DETAILS["inputs"])
    inputs[list(split.inputs.dtype.names or ())] = split.inputs
    inputs["kept"] = split.kept
    inputs["used"][split.kept] = chosen.used
    if run.stage == FINAL and chosen.program:
        inputs["influence"][split.kept] = influence(chosen, split.test, run.search_seed)
    else:
        inputs["influence"] = np.nan
    trace = np.empty(len(fit.trace[0]), DETAILS["traces"])
    trace["iteration"], trace["train_score"] = fit.trace[:2]
    details = {name: np.empty(0, dtype) for name, dtype in DETAILS.items()}
    if chosen.program:
        details |= {"nodes": chosen.program.nodes, "outputs": chosen.program.outputs}
    return details | {"traces": trace, "inputs": inputs, "fronts": fit.fronts}


def execute(run: Run, config: int, dataset: Dataset, should_stop: Callable[[], bool]) -> Batch:
    """`config` is the run's row in the stored table of configs."""
    started = time.thread_time()
    protocol, settings, seed = PROTOCOLS[run.design.protocol], run.config.settings, run.search_seed
    split = prepare(run, dataset)

    def held_out(program: Program) -> np.ndarray:
        outputs = evaluate(program, split.test.inputs)[None]
        return split.test.score_of(DECODERS[settings.rule].predict(outputs))

    fit = learner_for(settings).fit(split.train, settings, seed, Watch(should_stop, held_out))
    chosen = fit.candidates[0]
    if protocol.picks_on_test_rows:
        chosen = max(fit.candidates, key=lambda candidate: score_on(candidate, split.test))
    details = _details(run, split, fit, chosen)
    added_used = details["inputs"]["used"][split.inputs["added"]]
    row = {
        "run_id": run.id,
        "config": config,
        "stage": run.stage,
        "repeat": run.repeat,
        "fold": run.fold,
        "seed": seed,
        "split_seed": run.split_seed(protocol.paired_folds),
        "added_seed": run.added_seed,
        "engine": 1,
        "iterations": fit.iterations,
        "solved": fit.solved,
        "train_score": fit.train_score,
        "test_score": score_on(chosen, split.test),
        "active_nodes": chosen.size,
        "added_used": added_used.mean() if len(added_used) else np.nan,
        "cpu_seconds": time.thread_time() - started,
    } | {f"n_{name}": len(rows) for name, rows in details.items()}
    return details | {"runs": np.array([tuple(row[name] for name in RUN.names or ())], RUN)}
