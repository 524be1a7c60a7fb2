"""Load the data sets that a study names."""

from ..data import builtin
from ..data.dataset import Dataset
from ..errors import InputError
from .loader import StudyFile


def load_datasets(file: StudyFile) -> dict[str, Dataset]:
    datasets = {entry.name: builtin.load(entry.name) for entry in file.study.datasets}
    for name, dataset in datasets.items():
        if len(dataset.labels) < file.study.folds:
            cause = f"{name} has only {len(dataset.labels)} rows"
            raise InputError(f"{file.path}: folds: {cause}, too few for {file.study.folds} folds")
    return datasets
