"""One run: prepare a fold, evolve a classifier, score it, and record everything."""

import time
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from ..cartesian import ENGINE_VERSION
from ..cartesian.rows import Problem
from ..data.dataset import Dataset
from ..data.folds import assign_folds
from ..data.inputs import fit_inputs
from ..data.redundancy import add_inputs, input_values
from ..learners import cgp
from ..learners.scores import score, winners
from ..primitives.evaluate import evaluate
from ..primitives.program import Program
from .identity import FINAL, Run
from .protocol import PROTOCOLS
from .tables import DETAILS, RUN, Batch

SHUFFLES = 5  # for each input whose influence is measured


class Split(NamedTuple):
    inputs: np.ndarray  # INPUT
    is_test: np.ndarray  # by row of the table
    train: Problem
    test: Problem


def prepare(run: Run, dataset: Dataset) -> Split:
    protocol, (_, kind, percent) = PROTOCOLS[run.design.protocol], run.config.condition
    paired = protocol.paired_folds
    folds = assign_folds(dataset.labels, run.design.folds, run.split_seed(paired), paired)
    is_test = folds == run.fold
    originals = fit_inputs(dataset, np.flatnonzero(~is_test | protocol.scales_on_all_rows))
    inputs = add_inputs(originals, kind, percent, run.added_seed)
    values = input_values(dataset, inputs, kind, run.added_seed)
    n_outputs, targets = protocol.outputs(dataset)
    balanced = protocol.balanced(dataset)
    train, test = (
        Problem(values.compress(rows, axis=1), targets[dataset.labels[rows]], n_outputs, balanced)
        for rows in (~is_test, is_test)
    )
    return Split(inputs, is_test, train, test)


def score_on(program: Program, rows: Problem) -> float:
    return score(winners(evaluate(program, rows.inputs)), rows.targets, rows.balanced)


def influence(program: Program, rows: Problem, seed: int) -> np.ndarray:
    """By input: the mean drop in score when its values are shuffled among the rows."""
    rng = np.random.default_rng([seed, 1])
    orders = [rng.permutation(len(rows.targets)) for _ in range(SHUFFLES)]
    intact, drops = score_on(program, rows), np.zeros(program.n_inputs)
    shuffled = rows._replace(inputs=rows.inputs.copy())
    for index in np.flatnonzero(program.used_inputs()):
        for order in orders:
            shuffled.inputs[index] = rows.inputs[index, order]
            drops[index] += (intact - score_on(program, shuffled)) / SHUFFLES
        shuffled.inputs[index] = rows.inputs[index]
    return drops


def execute(run: Run, config: int, dataset: Dataset, should_stop: Callable[[], bool]) -> Batch:
    """`config` is the run's row in the stored table of configs."""
    started = time.thread_time()
    protocol, seed = PROTOCOLS[run.design.protocol], run.search_seed
    split = prepare(run, dataset)
    fit = cgp.fit(split.train, run.config.settings, seed, should_stop)
    program = fit.programs[0]
    if protocol.picks_on_test_rows:
        program = max(fit.programs, key=lambda candidate: score_on(candidate, split.test))

    inputs = np.empty(len(split.inputs), DETAILS["inputs"])
    inputs[list(split.inputs.dtype.names or ())] = split.inputs
    inputs["used"] = program.used_inputs()
    inputs["influence"] = influence(program, split.test, seed) if run.stage == FINAL else np.nan
    trace = np.empty(len(fit.trace[0]), DETAILS["traces"])
    trace["iteration"], trace["train_score"] = fit.trace
    details = {
        "traces": trace,
        "nodes": program.nodes,
        "outputs": program.outputs,
        "inputs": inputs,
    }
    added_used = inputs["used"][inputs["added"]]
    row = {
        "run_id": run.id,
        "config": config,
        "stage": run.stage,
        "repeat": run.repeat,
        "fold": run.fold,
        "seed": seed,
        "split_seed": run.split_seed(protocol.paired_folds),
        "added_seed": run.added_seed,
        "engine": ENGINE_VERSION,
        "iterations": fit.iterations,
        "solved": fit.solved,
        "train_score": trace["train_score"][-1],
        "test_score": score_on(program, split.test),
        "added_used": added_used.mean() if len(added_used) else np.nan,
        "cpu_seconds": time.thread_time() - started,
    } | {f"n_{name}": len(rows) for name, rows in details.items()}
    return details | {"runs": np.array([tuple(row[name] for name in RUN.names or ())], RUN)}
