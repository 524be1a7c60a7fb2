"""The model, which is also its JSON format. docs/models.md describes the fields."""

import json
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Literal, Self

import numpy as np
from pydantic import BaseModel, Field, ValidationError, model_validator

from ..data.inputs import NONE, standardise
from ..errors import InputError
from ..learners.evolved import load_evaluator
from ..programs.evaluate import evaluate
from ..programs.functions import code_of
from ..programs.program import CONSTANT, MOST_ARGUMENTS, NODE, UNUSED, Program
from ..registry import DECODERS, FUNCTIONS

VERSION = 1
Values = Mapping[str, np.ndarray]  # by column: numbers or indices of categories; NaN if missing


class Part(BaseModel, allow_inf_nan=False):
    """weight * (value - mean) / scale, where `fill` stands for a missing value."""

    column: str
    category: int | None = Field(default=None, ge=0)  # the value is 1 for this one, and otherwise 0
    fill: float
    mean: float
    scale: float = Field(gt=0)
    weight: float = 1.0

    def compute(self, values: Values) -> np.ndarray:
        fitted = dict(self) | {"category": NONE if self.category is None else self.category}
        return self.weight * standardise(values[self.column], fitted)


class Input(BaseModel):
    """The sum of its parts. A synthetic input is read from a column of its name if there is one."""

    name: str
    synthetic: bool = False
    parts: list[Part]


class Node(BaseModel, allow_inf_nan=False):
    function: str
    arguments: list[int] = []  # positions, counting the inputs and then the nodes
    value: float = 0.0


class Model(BaseModel):
    format: Literal["cgp_hpc model"]
    version: int = Field(ge=1, le=VERSION)
    target: str
    classes: list[str | None]  # what each prediction stands for
    rule: str
    categories: dict[str, list[str]]  # for the columns that have them
    unnamed_columns: int = 0  # how many the training file had, if it had no header
    inputs: list[Input]
    nodes: list[Node]
    outputs: list[int] = Field(min_length=1)

    @model_validator(mode="after")
    def _well_formed(self) -> Self:
        """Compiled code checks no bounds, so a file must not be able to mislead it."""
        for position, node in enumerate(self.nodes, len(self.inputs)):
            if node.function != "constant" and node.function not in FUNCTIONS:
                raise ValueError(f"position {position} has the unknown function '{node.function}'")
            arity = FUNCTIONS[node.function].arity if node.function in FUNCTIONS else 0
            if len(node.arguments) != arity or not all(
                0 <= one < position for one in node.arguments
            ):
                raise ValueError(
                    f"position {position} needs {arity} earlier positions as arguments"
                )
        if not all(0 <= one < len(self.inputs) + len(self.nodes) for one in self.outputs):
            raise ValueError("an output is not a position")
        decoder = DECODERS.get(self.rule)
        if not decoder or len(self.classes) != decoder.n_labels(len(self.outputs)):
            raise ValueError("the rule, the outputs and the classes do not go together")
        for part in (part for one in self.inputs for part in one.parts):
            known = self.categories.get(part.column, [])
            if (known or part.category is not None) and not 0 <= max(
                part.category or 0, part.fill
            ) < len(known):
                raise ValueError(f"column '{part.column}' has too few categories")
        return self

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> "Model":
        try:
            fields = json.loads(Path(path).read_bytes())
            match fields:
                case {"version": int(version)} if version > VERSION:
                    raise InputError(f"it has model format {version}; upgrade cgp_hpc")
            return cls.model_validate(fields)
        except ValidationError as error:
            problem = error.errors()[0]
            place = ".".join(map(str, problem["loc"]))
            raise InputError(f"{path}: not a valid model: {place} {problem['msg']}") from None
        except json.JSONDecodeError as error:
            raise InputError(f"{path}: not valid JSON: {error}") from None
        except (OSError, ValueError) as error:
            raise InputError(f"{path}: not a usable model: {error}") from None

    def columns(self, present: Any = ()) -> list[str]:
        """What a table must have, given the names of the synthetic inputs that it has."""
        names = (
            [one.name]
            if one.synthetic and one.name in present
            else [part.column for part in one.parts]
            for one in self.inputs
        )
        return list(dict.fromkeys(name for group in names for name in group))

    def program(self) -> Program:
        rows = [
            (
                code_of(node.function) if node.function in FUNCTIONS else CONSTANT,
                (node.arguments + [UNUSED] * MOST_ARGUMENTS)[:MOST_ARGUMENTS],
                node.value,
            )
            for node in self.nodes
        ]
        return Program(len(self.inputs), np.array(rows, NODE), np.array(self.outputs))

    def compute(self, values: Values, n_rows: int) -> np.ndarray:
        """The outputs, [output, row], in the search's own arithmetic."""
        inputs = np.empty((len(self.inputs), n_rows), np.float32)
        with np.errstate(over="ignore"):
            for row, one in zip(inputs, self.inputs, strict=True):
                given = one.synthetic and one.name in values
                row[:] = (
                    values[one.name] if given else sum(part.compute(values) for part in one.parts)
                )
        load_evaluator()
        return evaluate(self.program(), inputs)

    def decide(self, outputs: np.ndarray) -> np.ndarray:
        """Each row's index into `classes`."""
        return DECODERS[self.rule].label(outputs).astype(int)

    def predict(self, table: Any) -> np.ndarray:
        """The labels for a DataFrame, a dict of columns, or a table's path."""
        from .new_rows import read_rows

        return np.array(self.classes, object)[self.decide(self.compute(*read_rows(self, table)))]

    def export(self, format: str) -> str:
        """As json, python, sympy, latex or dot."""
        from .export import export

        return export(self, format)
