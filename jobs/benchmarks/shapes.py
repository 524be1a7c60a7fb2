"""Made-up tables of shapes that the engine was not tuned on."""

import multiprocessing
import resource
import time
from argparse import Namespace
from concurrent.futures import ProcessPoolExecutor

import numpy as np
import pandas as pd

from cgp_hpc.data.dataset import Column, Dataset
from cgp_hpc.learners.settings import CgpSettings
from cgp_hpc.runs.execute import execute
from cgp_hpc.study.identity import TUNING, Condition, Config, Design, Run

SHAPES = {"long": (20, 2), "wide": (200, 2), "many classes": (20, 50)}  # attributes, classes
ITERATIONS = 3000


def made_up(rows: int, attributes: int, classes: int) -> Dataset:
    rng = np.random.default_rng(1)
    centres = rng.normal(0, 0.6, (attributes, classes))
    labels = rng.integers(classes, size=rows).astype(np.int32)
    values = np.empty((attributes, rows))
    for column, centre in zip(values, centres, strict=True):
        column[:] = rng.normal(centre[labels])
    columns = tuple(Column(f"x{index}") for index in range(attributes))
    return Dataset(values, labels, columns, "y", tuple(map(str, range(classes))))


def _peak_mb() -> float:
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024


def _run(shape: str, rows: int, runs: int) -> dict[str, float]:
    config = Config(Condition(shape, "none", 0), CgpSettings(iterations=ITERATIONS, solved_error=0))
    execute(Run(Design(1), config, TUNING, 0, 0), made_up(500, *SHAPES[shape]))  # compiles
    before, dataset = _peak_mb(), made_up(rows, *SHAPES[shape])
    started = time.process_time()
    for repeat in range(runs):
        execute(Run(Design(1), config, TUNING, repeat, 0), dataset)
    each = (time.process_time() - started) / runs
    return {"ns a row and iteration": 1e9 * each / rows / ITERATIONS, "MB": _peak_mb() - before}


def measure(options: Namespace) -> pd.DataFrame:
    cases = [(shape, rows) for shape in SHAPES for rows in (50_000, 500_000)]
    with ProcessPoolExecutor(
        1, multiprocessing.get_context("spawn"), max_tasks_per_child=1
    ) as fresh:
        found = [fresh.submit(_run, *case, options.runs).result() for case in cases]
    return pd.DataFrame(found, pd.MultiIndex.from_tuples(cases, names=["table", "rows"]))
