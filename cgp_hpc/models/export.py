"""A model in other languages. Each node is one line, so shared parts stay shared."""

import inspect
import json
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from .. import latex
from ..data.reading.categories import WHOLE_NUMBER
from ..errors import InputError, suggest
from ..registry import DECODERS, FUNCTIONS
from .model import Input, Model, Part

_PYTHON_HELPERS = r"""
def _number(column, fill):
    values = np.asarray(column, dtype=float)
    return np.where(np.isnan(values), fill, values)


def _category(column, categories, fill):
    def index(cell):
        text = re.sub(WHOLE_NUMBER, r"\1", str(cell).strip())
        if cell is None or isinstance(cell, float) and cell != cell or text in ("", "?", "<NA>"):
            return fill
        return categories.index(text) if text in categories else np.nan

    return np.array([index(cell) for cell in column], dtype=float)
"""


def _symbols(model: Model, template: str) -> list[str]:
    counts = {"x": len(model.inputs), "v": len(model.nodes)}
    return [
        template.format(letter, n + 1) for letter, count in counts.items() for n in range(count)
    ]


def _node_lines(model: Model, language: str, symbols: list[str]) -> Iterator[tuple[str, str]]:
    for symbol, node in zip(symbols[len(model.inputs) :], model.nodes, strict=True):
        if node.function == "constant":
            yield symbol, str(np.float32(node.value))
        else:
            form = getattr(FUNCTIONS[node.function], language)
            yield symbol, form.format(*(symbols[argument] for argument in node.arguments))


def _sum(one: Input, value: Callable[[Part], str], times: str = "*") -> str:
    terms = (
        f"{part.weight!r} {times} " * (part.weight != 1)
        + (
            f"(({value(part)} {'-+'[part.mean < 0]} {abs(part.mean)!r}) / {part.scale!r})"
            if (part.mean, part.scale) != (0, 1)
            else value(part)
        )
        for part in one.parts
    )
    return " + ".join(terms) or "0"


def _python(model: Model) -> Iterator[str]:
    def value(part: Part) -> str:
        column = f"table[{part.column!r}]"
        if part.column not in model.categories:
            return f"_number({column}, {part.fill!r})"
        index = f"_category({column}, {model.categories[part.column]!r}, {part.fill!r})"
        return index if part.category is None else f"(1.0 * ({index} == {part.category}))"

    symbols, label = _symbols(model, "{}{}"), DECODERS[model.rule].label
    yield '"""An evolved model. A table is a DataFrame, or a dict of columns."""\n'
    yield f"import re\n\nimport numpy as np\n\nTARGET = {model.target!r}"
    yield f"CLASSES = {model.classes!r}\nWHOLE_NUMBER = {WHOLE_NUMBER!r}\n"
    yield _PYTHON_HELPERS
    yield '\n@np.errstate(all="ignore")\ndef outputs(table):\n    f32 = np.float32'
    for symbol, one in zip(symbols, model.inputs, strict=False):
        if one.synthetic:
            given = f"_number(table[{one.name!r}], 0) if {one.name!r} in table"
            yield f"    {symbol} = f32({given} else {_sum(one, value)})  # synthetic"
        else:
            yield f"    {symbol} = f32({_sum(one, value)})"
    yield from (f"    {name} = f32({text})" for name, text in _node_lines(model, "numpy", symbols))
    yield "    rows = len(table[next(iter(table))])"
    listed = ", ".join(symbols[position] for position in model.outputs)
    yield f"    return np.array([np.broadcast_to(y, rows) for y in [{listed}]])\n\n"
    yield inspect.getsource(label) + "\n\ndef predict(table):"
    yield f"    indices = {label.__name__}(outputs(table)).astype(int)"
    yield "    return np.array(CLASSES, dtype=object)[indices]"


def _sympy(model: Model) -> Iterator[str]:
    def value(part: Part) -> str:
        column = f"sp.Symbol({part.column!r}, real=True)"
        if part.category is None:
            return column
        return f"sp.KroneckerDelta({column}, {part.category})"

    symbols = _symbols(model, "{}{}")
    yield '"""An evolved model. `steps` defines each symbol from earlier ones, as sp.cse does.\n'
    yield f"What a row gets: {DECODERS[model.rule].meaning}"
    yield 'A column in CATEGORIES stands for its index there."""\n\nimport sympy as sp\n'
    yield f"CLASSES = {model.classes!r}\nCATEGORIES = {model.categories!r}"
    yield from (f"{symbol} = sp.Dummy({symbol!r}, real=True)" for symbol in symbols)
    yield "steps = ["
    for symbol, one in zip(symbols, model.inputs, strict=False):
        given = f"sp.Symbol({one.name!r}, real=True)"
        yield (
            f"    ({symbol}, {given}),  # synthetic"
            if one.synthetic
            else f"    ({symbol}, {_sum(one, value)}),"
        )
    yield from (f"    ({name}, {text})," for name, text in _node_lines(model, "sympy", symbols))
    yield f"]\noutputs = [{', '.join(symbols[position] for position in model.outputs)}]"


def _latex(model: Model) -> Iterator[str]:
    def text(name: str) -> str:
        return f"\\text{{{latex.escape(name)}}}"

    def value(part: Part) -> str:
        if part.category is None:
            return text(part.column)
        return f"[{text(part.column)} = {text(model.categories[part.column][part.category])}]"

    symbols = _symbols(model, "{}_{{{}}}")
    lines = [
        (symbol, text(f"{one.name} (synthetic)") if one.synthetic else _sum(_rounded(one), value))
        for symbol, one in zip(symbols, model.inputs, strict=False)
    ]
    lines += _node_lines(model, "latex", symbols)
    lines += [(f"y_{{{text(name)}}}", symbols[position]) for name, position in output_names(model)]
    yield r"% Needs \usepackage{amsmath} and \usepackage[T1]{fontenc}."
    yield f"% What a row gets: {DECODERS[model.rule].meaning}\n% Division and ln give 1 near zero."
    yield "{\\allowdisplaybreaks\\begin{align*}"
    yield " \\\\\n".join(f"{name} &= {formula}" for name, formula in lines)
    yield "\\end{align*}}"


def _rounded(one: Input) -> Input:
    parts = [
        part.model_copy(
            update={key: float(f"{getattr(part, key):.6g}") for key in ("mean", "scale")}
        )
        for part in one.parts
    ]
    return one.model_copy(update={"parts": parts})


def output_names(model: Model) -> list[tuple[str, int]]:
    if len(model.classes) > max(2, len(model.outputs)):  # the output's value picks the label
        return [(model.target, model.outputs[0])]
    classes = model.classes[-len(model.outputs) :]
    return [
        (name or "no class", output) for name, output in zip(classes, model.outputs, strict=True)
    ]


def node_labels(model: Model) -> list[str]:
    inputs = [one.name + " (synthetic)" * one.synthetic for one in model.inputs]
    return inputs + [
        f"{node.value:g}" if not node.arguments else node.function for node in model.nodes
    ]


def _dot(model: Model) -> Iterator[str]:
    def quoted(label: str) -> str:
        for raw, escaped in (("\\", "\\\\"), ('"', '\\"'), ("&", "&amp;"), ("\n", "\\n")):
            label = label.replace(raw, escaped)
        return f'"{label}"'

    labels = node_labels(model)
    yield "digraph model {\n  rankdir=LR"
    for position, one in enumerate(model.inputs):
        scaling = "" if one.synthetic else f"\n{_sum(_rounded(one), lambda part: 'x')}"
        style = "dashed" if one.synthetic else "solid"
        label = quoted(labels[position] + scaling)
        yield f"  p{position} [shape=box, style={style}, label={label}]"
    for position, node in enumerate(model.nodes, len(model.inputs)):
        yield f"  p{position} [label={quoted(labels[position])}]"
        for order, argument in enumerate(node.arguments, 1):
            yield f"  p{argument} -> p{position}" + f" [label={order}]" * (len(node.arguments) > 1)
    for index, (name, position) in enumerate(output_names(model)):
        yield f"  y{index} [shape=doubleoctagon, label={quoted(name)}]\n  p{position} -> y{index}"
    yield "}"


def _json(model: Model) -> Iterator[str]:
    yield json.dumps(model.model_dump(exclude_defaults=True), indent=1)


FORMATS = {"json": _json, "python": _python, "sympy": _sympy, "latex": _latex, "dot": _dot}


def export(model: Model, format: str) -> str:
    if format not in FORMATS:
        raise InputError(f"unknown format '{format}'; {suggest(format, FORMATS)}")
    return "\n".join(FORMATS[format](model)) + "\n"


def python_agreement(model: Model, table: Any) -> float:
    """The share of rows on which the exported Python predicts what the model does.

    NumPy's sin, cos, exp and log can differ from the engine's in the last bit, and some programs
    magnify that. The only way to know is to run the export.
    """
    module: dict[str, Any] = {}
    exec(export(model, "python"), module)
    return float((module["predict"](table) == model.predict(table)).mean())
