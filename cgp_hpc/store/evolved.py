"""A stored run's model, and the rows that it was tested on."""

import json

import numpy as np
import pandas as pd

from ..errors import InputError
from ..learners.settings.stored import require_here
from ..models.assemble import assemble, describe_inputs
from ..models.format import Input
from ..models.model import Model
from ..programs.program import Program
from ..registry import FUNCTIONS, METRICS, TASKS
from ..runs.execute import prepare, retest
from ..study.protocol import PROTOCOLS
from ..study.splits import drawn_for
from ..tasks.task import Problem
from .encode import as_program
from .frames import Folder
from .record import Record


def stored_program(record: Record, index: int) -> Program:
    versions = json.loads(record.catalogue.entries[record.runs[index]["config"]].versions)
    for part, digest in versions.items():
        if part.startswith("function "):
            FUNCTIONS.require_as_it_was(part.removeprefix("function "), digest)
    tables = {name: record.details(name, [index])[0] for name in ("nodes", "outputs", "inputs")}
    return as_program(tables, record.catalogue.functions)


def _kept_inputs(record: Record, index: int) -> list[Input]:
    row, [inputs] = record.runs[index], record.details("inputs", [index])
    condition = record.configs[row["config"]].condition
    dataset = record.dataset(condition.dataset)
    described = describe_inputs(dataset, inputs, condition.redundancy, int(row["added_seed"]))
    return [one for one, kept in zip(described, inputs["kept"], strict=True) if kept]


def stored_model(record: Record, index: int) -> Model:
    run, program = record.run(record.runs[index]), stored_program(record, index)
    condition, settings, _ = run.config
    require_here(settings, METRICS)
    if not len(program.outputs):
        raise InputError(f"run {run.id} is of {settings.learner}; only evolved models are stored")
    dataset = drawn_for(run, record.dataset(condition.dataset))
    targets = PROTOCOLS[run.design.protocol].outputs(dataset)[1].tolist()
    return assemble(dataset, _kept_inputs(record, index), program, settings.rule, targets)


def stored_test_rows(record: Record, index: int) -> pd.DataFrame:
    run = record.run(record.runs[index])
    dataset = drawn_for(run, record.dataset(run.config.condition.dataset))
    split, table = prepare(run, dataset), {}
    for (name, categories), values in zip(
        dataset.columns, dataset.values[:, split.is_test], strict=True
    ):
        codes = np.nan_to_num(values, nan=-1)
        table[name] = (
            np.array([*categories, None], object)[codes.astype(int)] if categories else values
        )
        if dataset.reading.get("units", {}).get(name) == "date":
            table[name] = (values * 86_400e6).round().astype("datetime64[us]")
    for one, values in zip(_kept_inputs(record, index), split.test.inputs, strict=True):
        if one.synthetic:
            table[one.name] = values.astype(float)
    task, targets = TASKS[dataset.task], dataset.labels[split.is_test]
    if labels := task.labels(dataset):
        targets = np.array(labels, object)[targets]
    table |= zip(task.output_names(dataset), targets.reshape(len(targets), -1).T, strict=True)
    return pd.DataFrame(table, index=np.flatnonzero(split.is_test))


def stored_predictions(record: Record, index: int) -> tuple[np.ndarray, Problem] | None:
    """What a run predicted for its test rows, and those rows; None if that is unavailable."""
    row, run = record.runs[index], record.run(record.runs[index])
    dataset = record.dataset(run.config.condition.dataset)
    if row["n_outputs"]:
        return retest(run, dataset, stored_program(record, index))
    if row["n_predictions"]:
        return record.details("predictions", [index])[0], prepare(run, dataset).test
    return None


def load_model(folder: Folder, run_id: str) -> Model:
    with Record(folder) as record:
        return stored_model(record, *record.find([run_id]))


def load_test_rows(folder: Folder, run_id: str) -> pd.DataFrame:
    """A run's test rows, with labels and any synthetic inputs, indexed by row of the table."""
    with Record(folder) as record:
        return stored_test_rows(record, *record.find([run_id]))
