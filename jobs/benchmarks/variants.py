"""Each variant of the built-in study `operators`."""

from argparse import Namespace
from dataclasses import replace

import pandas as pd

from cgp_hpc.study.loader import load_study

from .engine import rates, time_run


def measure(options: Namespace) -> pd.DataFrame:
    runs = pd.DataFrame(
        {"variant": name}
        | time_run("page_blocks", replace(settings, nodes=1500, evaluations=400_000), repeat)  # type: ignore
        for name, (settings, *_) in load_study("operators").study.candidates("page_blocks").items()
        for repeat in range(options.runs)
    )
    return rates(runs.groupby("variant", sort=False).sum())
