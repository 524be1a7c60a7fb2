"""Put a program and its fitted inputs together as a model."""

from collections.abc import Sequence

import numpy as np

from ..data.dataset import Dataset
from ..data.folds import Split
from ..data.inputs import NONE, fit_inputs, zeros_of
from ..data.redundancy import BASELINE, ingredients, input_values
from ..learners.settings import Settings
from ..programs.functions import function_at
from ..programs.program import CONSTANT, UNUSED, Program
from ..programs.trim import keep_only, needed_positions
from ..registry import DECODERS, FUNCTIONS, KINDS, TASKS
from ..tasks.task import Problem
from .format import VERSION, Input, Node, Part, Reading, Source
from .model import Model
from .rounding import measure_rounding

CHECKED_ROWS, CHECKED_VALUES = 2000, 10**7  # at most, in measuring a model's rounding


def pose(dataset: Dataset, settings: Settings, targets: np.ndarray) -> tuple[Problem, np.ndarray]:
    """All the rows as a learner sees them, and the fitted inputs. `targets` is by class."""
    every = np.ones(len(dataset.labels), np.bool_)
    inputs = fit_inputs(dataset, np.flatnonzero(every), settings.scale)
    values = input_values(dataset, inputs, BASELINE, 0, Split(every, ~every))
    wanted = targets[dataset.labels] if dataset.classes else dataset.labels
    n_outputs = TASKS[dataset.task].n_outputs(dataset)
    problem = Problem(values, wanted, n_outputs, settings.score, groups=dataset.groups)
    return problem._replace(zeros=zeros_of(inputs)), inputs


def _part(dataset: Dataset, fitted: np.void, weight: float = 1.0) -> Part:
    return Part(
        column=dataset.columns[fitted["source"]].name,
        category=None if fitted["category"] == NONE else int(fitted["category"]),
        weight=weight,
        **{key: fitted[key] for key in ("fill", "mean", "scale")},
    )


def describe_inputs(
    dataset: Dataset, inputs: np.ndarray, kind: str = "", seed: int = 0
) -> list[Input]:
    """`kind` and `seed` are those of the added inputs, if there are any."""
    taken = [dataset.target, *(column.name for column in dataset.columns)]
    prefix = "added_"
    while any(name.casefold().startswith(prefix) for name in taken):
        prefix += "_"
    described = []
    for index, fitted in enumerate(inputs):
        if fitted["added"]:
            resembles = KINDS.require(kind).resembles_sources
            sources = ingredients(inputs, index, kind, seed) * resembles
            parts = [_part(dataset, *source) for source in sources]
            described.append(Input(name=f"{prefix}{index + 1}", synthetic=True, parts=parts))
        else:
            name, categories = dataset.columns[fitted["source"]]
            name += "" if fitted["category"] == NONE else f"={categories[fitted['category']]}"
            described.append(Input(name=name, parts=[_part(dataset, fitted)]))
    return described


def _node(function: int, arguments: np.ndarray, value: float) -> Node:
    if function == CONSTANT:
        return Node(function="constant", value=value)
    return Node(
        function=function_at(function).name, arguments=arguments[arguments != UNUSED].tolist()
    )


def nodes_of(program: Program) -> list[Node]:
    return [_node(*node) for node in program.nodes.tolist()]


def _source(dataset: Dataset, index: int) -> Source:
    (name, categories), values = dataset.columns[index], dataset.values[index]
    present = values[~np.isnan(values)]
    return Source(
        unit=dataset.reading.get("units", {}).get(name, ""),
        range=None if categories or not len(present) else (present.min(), present.max()),
        has_gaps=len(present) < len(values),
        grouped=name in dataset.reading.get("grouped", ()),
    )


def assemble(
    dataset: Dataset, inputs: list[Input], program: Program, rule: str, targets: Sequence[int]
) -> Model:
    """`targets` gives the prediction that stands for each class. Unused inputs are left out."""
    task, needed = TASKS[dataset.task], needed_positions(program)
    needed[: program.n_inputs] |= task.inputs == "bits"  # a circuit keeps all its ports
    inputs = [one for one, used in zip(inputs, needed, strict=False) if used]
    program = keep_only(program, needed)
    classes = dict(zip(targets, task.labels(dataset), strict=True))
    n_predictions = DECODERS[rule].n_labels(len(program.outputs))
    indices = {column.name: index for index, column in enumerate(dataset.columns)}
    read = {part.column: indices[part.column] for one in inputs for part in one.parts}
    nodes = nodes_of(program)
    plugins = {one.function for one in nodes} & FUNCTIONS.sources.keys()
    needs_latest = dataset.reading or plugins or not classes
    model = Model(
        format="cgp_hpc model",
        version=VERSION if needs_latest else 1,  # the earliest that can hold it
        target=dataset.target,
        classes=[classes.get(prediction) for prediction in range(n_predictions)],
        output_names=[] if classes else task.output_names(dataset),
        rule=rule,
        categories={name: list(known) for name, known in dataset.columns if known and name in read},
        unnamed_columns=dataset.unnamed_columns,
        reading=Reading.model_validate(dataset.reading),
        sources={name: _source(dataset, index) for name, index in read.items()},
        inputs=inputs,
        plugins={name: FUNCTIONS.digest(name) for name in sorted(plugins)},
        nodes=nodes,
        outputs=program.outputs.tolist(),
    )
    taken = set(map(model.position, [*indices, dataset.target]))
    model.left_out = [one for one in range(dataset.unnamed_columns) if one not in taken]
    count = min(len(dataset.labels), CHECKED_ROWS, CHECKED_VALUES // (len(model.nodes) + 1) + 1)
    rows = np.linspace(0, len(dataset.labels) - 1, count).astype(int)
    values = {name: dataset.values[index, rows].astype(float) for name, index in read.items()}
    model.rounding = measure_rounding(model, values, count)
    return model
