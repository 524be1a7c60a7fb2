"""What a model is, which is also its JSON format. docs/models.md describes the fields."""

import re
from collections.abc import Mapping
from typing import Any, Literal, Self

import numpy as np
from pydantic import BaseModel, Field, model_validator

from ..data.inputs import NONE, standardise
from ..errors import InputError
from ..programs.evaluate import evaluate
from ..programs.functions import code_of
from ..programs.program import CONSTANT, MOST_ARGUMENTS, NODE, UNUSED, Program
from ..registry import DECODERS, FUNCTIONS

VERSION = 2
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


class Reading(BaseModel):
    """How the model's table was written, where it showed."""

    decimal: Literal[".", ","] | None = None
    dates: Literal["day_first", "month_first"] | None = None
    encoding: str | None = None


class Source(BaseModel, allow_inf_nan=False):
    """What a column was like in the model's table."""

    unit: str = ""  # %, a currency, or date
    range: tuple[float, float] | None = None
    has_gaps: bool = False
    grouped: bool = False  # whether points marked its thousands

    def show(self, value: float) -> str:
        if self.unit == "date" and abs(value) < 1e7:
            return str(np.datetime64(int(value // 1), "D"))
        return f"{100 * value:.8g}%" if self.unit == "%" else f"{value:.10g}"


class Rounding(BaseModel):
    """Counts among some rows of the model's table."""

    rows: int = 0
    differing: int = 0  # real numbers give another prediction
    out_of_range: int = 0  # a step overflows or underflows in float32
    undefined: int = 0  # an output is NaN

    @property
    def on_undefined(self) -> str:
        return (
            f"On {self.undefined:,} of {self.rows:,} rows of its table, the model overflows to an "
            "output of NaN."
        )

    def caveats(self) -> list[str]:
        """For an export that stands for real numbers."""
        lines = [
            "The model computes in float32, so real numbers can give a row another prediction."
        ]
        if self.rows:
            lines.append(
                f"Float64 does so on {self.differing:,} of {self.rows:,} rows of its table."
            )
        if self.out_of_range:
            lines.append(
                f"On {self.out_of_range:,} of them a step overflows or underflows in float32, and "
                "there this formula may not be the model."
            )
        lines += [self.on_undefined] * bool(self.undefined)
        return [*lines, "The JSON and Python exports are exact."]


class Definition(BaseModel, allow_inf_nan=False):
    format: Literal["cgp_hpc model"]
    version: int = Field(ge=1, le=VERSION)
    target: str
    classes: list[str | bool | int | float | None]  # what each prediction stands for
    output_names: list[str] = []  # if there are no classes
    rule: str
    categories: dict[str, list[str]]  # for the columns that have them
    unnamed_columns: int = 0  # how many the training file had, if it had no header
    left_out: list[int] = []  # the positions there of the columns that were dropped
    reading: Reading = Reading()
    sources: dict[str, Source] = {}
    rounding: Rounding = Rounding()
    plugins: dict[str, str] = {}  # by function: the digest of its plug-in's source
    inputs: list[Input]
    nodes: list[Node]
    outputs: list[int] = Field(min_length=1)

    @model_validator(mode="after")
    def _well_formed(self) -> Self:
        """Compiled code checks no bounds, so a file must not be able to mislead it."""
        self._require_plugins()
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
        named = self.classes or len(self.output_names) == len(self.outputs)
        if not (decoder and named and len(self.classes) == decoder.n_labels(len(self.outputs))):
            raise ValueError("the rule, the outputs and the classes do not go together")
        for part in self.parts:
            known = self.categories.get(part.column, [])
            if (known or part.category is not None) and not 0 <= max(
                part.category or 0, part.fill
            ) < len(known):
                raise ValueError(f"column '{part.column}' has too few categories")
        if self.unnamed_columns:
            positions = [*map(self.position, self.columns()), *self.unread_positions]
            if not all(0 <= one < self.unnamed_columns for one in positions):
                raise ValueError(f"a column is not one of the {self.unnamed_columns} unnamed ones")
        return self

    @property
    def parts(self) -> list[Part]:
        return [part for one in self.inputs for part in one.parts]

    def position(self, name: str) -> int:
        """From 0, in a table that had no header; -1 if it was not there."""
        if match := re.fullmatch(r"column_(\d+)", name):
            return int(match[1]) - 1
        return int(name[1:]) if re.fullmatch(r"x\d+", name) else -1  # as an estimator names them

    @property
    def unread_positions(self) -> list[int]:
        """The columns that a new table with no header might lack."""
        return sorted({self.position(self.target), *self.left_out} - {-1})

    @property
    def has_text_labels(self) -> bool:
        return any(isinstance(label, str) for label in self.classes)

    def columns(self, present: Any = ()) -> list[str]:
        """What a table must have, given the names of the synthetic inputs that it has."""
        names = (
            [one.name]
            if one.synthetic and one.name in present
            else [part.column for part in one.parts]
            for one in self.inputs
        )
        return list(dict.fromkeys(name for group in names for name in group))

    def _require_plugins(self) -> None:
        for name, digest in self.plugins.items():
            FUNCTIONS.require_as_it_was(name, digest)

    def program(self) -> Program:
        self._require_plugins()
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
                    np.nan_to_num(values[one.name])
                    if given
                    else sum(part.compute(values) for part in one.parts)
                )
        return evaluate(self.program(), inputs)

    def decide(self, outputs: np.ndarray) -> np.ndarray:
        """Each row's index into `classes`, or its values if there are none."""
        decided = DECODERS[self.rule].label(outputs)
        return decided.astype(int) if self.classes else decided

    def labels(self, outputs: np.ndarray) -> np.ndarray:
        known = np.array(self.classes, object if self.has_text_labels else None)
        return known[self.decide(outputs)] if self.classes else self.decide(outputs)

    def chances(self, outputs: np.ndarray) -> np.ndarray:
        """[row, class]."""
        if not (chances := DECODERS[self.rule].chances):
            raise InputError("only a formula for classes gives probabilities; see `cgp-hpc fit`")
        return chances(outputs).T
