"""Whole CGP runs."""

import time
from argparse import Namespace

import numpy as np
import pandas as pd

from cgp_hpc.cartesian.genome import active_program
from cgp_hpc.data import builtin
from cgp_hpc.learners import cgp
from cgp_hpc.learners.settings import CgpSettings
from cgp_hpc.programs.functions import GUARD
from cgp_hpc.programs.program import Program
from cgp_hpc.runs.execute import prepare
from cgp_hpc.study.identity import TUNING, Condition, Config, Design, Run
from cgp_hpc.tasks.classes import largest
from cgp_hpc.tasks.task import Problem

PLAIN = [
    np.add,
    np.subtract,
    np.multiply,
    lambda a, b: np.where(abs(b) <= GUARD, 1, a / b),
    lambda a, _: np.sin(a),
    lambda a, _: np.cos(a),
    lambda a, _: np.where(abs(a) <= GUARD, 1, np.log(abs(a))),
    lambda a, _: np.exp(a),
]


def plain_seconds(program: Program, problem: Problem) -> float:
    """One evaluation as a plain search makes it: every active node, on every row, in NumPy."""
    steps = [(PLAIN[function], *arguments[:2].tolist()) for function, arguments, _ in program.nodes]
    started, repeats = time.process_time(), 3
    with np.errstate(all="ignore"):
        for _ in range(repeats):
            values = list(problem.inputs)
            for function, left, right in steps:
                values.append(function(values[left], values[right]))
            problem.score_of(largest(np.array([values[one] for one in program.outputs])))
    return (time.process_time() - started) / repeats


def time_search(problem: Problem, settings: CgpSettings, seed: int) -> dict[str, float]:
    """Plain NumPy is timed on the parent between slices, and scaled to the same evaluations."""
    cgp.new_search(problem, settings, seed)  # compiles
    started = time.process_time()
    search = cgp.new_search(problem, settings, seed)
    ours, plain, node_rows = time.process_time() - started, 0.0, 0
    while not search.finished:
        started, before = time.process_time(), search.evaluations
        search.advance()
        ours += time.process_time() - started
        evaluations = search.evaluations - before
        program = active_program(search.genomes()[0])
        plain += evaluations * plain_seconds(program, problem._replace(inputs=search.inputs))
        node_rows += evaluations * len(program.nodes) * problem.n_rows
    return {
        "iterations": search.generation,
        "evaluations": search.evaluations,
        "cpu_seconds": ours,
        "numpy_seconds": plain,
        "executed": search.node_rows_executed,
        "skipped": max(node_rows - search.node_rows_executed, 0),
    }


def time_run(
    name: str, settings: CgpSettings, repeat: int, noise: bool = False
) -> dict[str, float]:
    condition = Condition(name, "noise", 100) if noise else Condition(name, "none", 0)
    run = Run(Design(4), Config(condition, settings), TUNING, repeat, 0)
    return time_search(prepare(run, builtin.load(name)).train, settings, run.search_seed)


def rates(totals: pd.DataFrame) -> pd.DataFrame:
    seconds = totals["cpu_seconds"]
    return pd.DataFrame(
        {
            "evaluations/s": totals["evaluations"] / seconds,
            "executed G node-rows/s": totals["executed"] / seconds / 1e9,
            "skipped G node-rows/s": totals["skipped"] / seconds / 1e9,
            "times NumPy": totals["numpy_seconds"] / seconds,
        }
    )


def _pace(runs: pd.DataFrame) -> pd.Series:
    totals = runs.groupby(["dataset", "nodes"])[["cpu_seconds", "iterations"]].sum()
    return totals["cpu_seconds"] / totals["iterations"]


def measure(options: Namespace) -> pd.DataFrame:
    runs = pd.DataFrame(
        {"dataset": name, "nodes": nodes}
        | time_run(
            name, CgpSettings(nodes=nodes, iterations=options.iterations), repeat, options.noise
        )
        for name in options.datasets or builtin.NAMES[:6]
        for nodes in options.nodes
        for repeat in range(options.runs)
    )
    if options.save:
        runs.to_csv(options.save, index=False)
    totals = runs.groupby("dataset").sum()
    if options.peer:
        # Runs may stop early, so the peer's time an iteration is applied to our iterations.
        iterations = runs.groupby(["dataset", "nodes"])["iterations"].sum()
        peer = _pace(pd.read_csv(options.peer)).reindex(iterations.index) * iterations
        totals["peer_seconds"] = peer.groupby("dataset").sum(skipna=False)
    totals.loc["all"] = totals.sum(skipna=False)
    table = rates(totals)
    if options.peer:
        table["times the peer"] = totals["peer_seconds"] / totals["cpu_seconds"]
    return table
