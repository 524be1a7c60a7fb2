"""`plan`, and the same checks at the start of `run`."""

from argparse import Namespace
from pathlib import Path
from typing import NamedTuple

from ..data.dataset import Dataset
from ..study.cost import Estimate, estimate
from ..study.grid import Grid
from ..study.loader import load_study
from ..study.schema import Study
from ..study.sources import load_datasets


class Plan(NamedTuple):
    name: str
    study: Study
    datasets: dict[str, Dataset]
    folder: Path
    estimate: Estimate

    def __str__(self) -> str:
        return f"{self.name} ({self.study.protocol} protocol): {self.estimate}"


def make_plan(arguments: Namespace) -> Plan:
    file = load_study(arguments.study, arguments.set)
    name = file.path.stem
    datasets = load_datasets(file)
    folder = arguments.out or Path("results", name)
    return Plan(name, file.study, datasets, folder, estimate(Grid(file.study), datasets))


def plan(arguments: Namespace) -> None:
    print(make_plan(arguments))
