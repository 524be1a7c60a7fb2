"""Plug-in copies of two built-in mutations: the same runs, at what share of the speed."""

import math
import time
from argparse import Namespace
from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from cgp_hpc import CGPClassifier, plugins
from cgp_hpc.data import builtin


@plugins.mutation
def my_point(genome: Any, rng: Any, mutation_rate: float) -> None:
    for _ in range(max(1, round(mutation_rate * genome.n_genes))):
        genome.redraw_gene(rng.integers(genome.n_genes))


@plugins.mutation
def my_probabilistic(genome: Any, rng: Any, mutation_rate: float) -> None:
    log_spared, gene = math.log1p(-mutation_rate), -1.0
    while True:
        gene += 1 + math.floor(math.log(rng.fraction()) / log_spared)
        if gene >= genome.n_genes:
            return
        genome.redraw_gene(int(gene))


def _runs(options: Namespace) -> Iterator[dict[str, Any]]:
    for name in options.datasets or ["credit", "page_blocks"]:
        dataset = builtin.load(name)
        for mutation in ("point", "probabilistic"):
            for seed in range(-1, options.runs):  # the first compiles
                seconds, traces = {}, []
                for side, used in {"built in": mutation, "plug-in": f"my_{mutation}"}.items():
                    model = CGPClassifier(
                        nodes=1000,
                        iterations=options.iterations // 5 if seed >= 0 else 1,
                        mutation=used,
                        random_state=seed + 1,
                    )
                    started = time.process_time()
                    traces.append(model.fit(dataset.values.T, dataset.labels).trace_)
                    seconds[side] = time.process_time() - started
                assert np.array_equal(*traces)
                if seed >= 0:
                    yield {"dataset": name, "mutation": mutation} | seconds


def measure(options: Namespace) -> pd.DataFrame:
    table = pd.DataFrame(_runs(options)).groupby(["dataset", "mutation"]).sum()
    return table.assign(speed=table["built in"] / table["plug-in"])
