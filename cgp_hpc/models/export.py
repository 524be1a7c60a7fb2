"""A model in other languages."""

import json
import math
from collections.abc import Iterator

import numpy as np

from .. import latex
from ..errors import InputError, suggest
from ..registry import DECODERS
from .format import Definition, Input, Part
from .formulas import in_powers, input_formula, node_lines, on_columns, symbols_of
from .hardware import blif, verilog
from .python import python
from .readable import formula_text, latex_lines, read_formula

DIGITS = 8  # of a scale, in print; float32 has no more


def _sympy(model: Definition) -> Iterator[str]:
    def value(part: Part) -> str:
        column = f"sp.Symbol({part.column!r}, real=True)"
        if part.category is None:
            return column
        return f"sp.KroneckerDelta({column}, {part.category})"

    symbols = symbols_of(model)
    yield '"""An evolved model. `steps` defines each symbol from earlier ones, as sp.cse does.\n'
    yield f"What a row gets: {DECODERS[model.rule].meaning}"
    yield "A column in CATEGORIES stands for its index there.\n"
    yield from model.rounding.caveats()
    yield '"""\n\nimport sympy as sp\n'
    yield from (f"# {line}" for line in on_columns(model))
    yield f"CLASSES = {model.classes!r}\nCATEGORIES = {model.categories!r}"
    yield from (f"{symbol} = sp.Dummy({symbol!r}, real=True)" for symbol in symbols)
    yield "steps = ["
    for symbol, one in zip(symbols, model.inputs, strict=False):
        given = f"sp.Symbol({one.name!r}, real=True)"
        yield (
            f"    ({symbol}, {given}),  # synthetic"
            if one.synthetic
            else f"    ({symbol}, {input_formula(one, value)}),"
        )
    yield from (f"    ({name}, {text})," for name, text in node_lines(model, "sympy", symbols))
    yield f"]\noutputs = [{', '.join(symbols[position] for position in model.outputs)}]"


def _latex_steps(model: Definition) -> list[str]:
    def text(name: str) -> str:
        return f"\\text{{{latex.escape(name)}}}"

    def value(part: Part) -> str:
        if part.category is None:
            return text(part.column)
        return f"[{text(part.column)} = {text(model.categories[part.column][part.category])}]"

    symbols = symbols_of(model, "{}_{{{}}}")
    lines = [
        (
            symbol,
            text(f"{one.name} (synthetic)")
            if one.synthetic
            else input_formula(_rounded(one), value, in_powers),
        )
        for symbol, one in zip(symbols, model.inputs, strict=False)
    ]
    lines += ((name, in_powers(one)) for name, one in node_lines(model, "latex", symbols))
    lines += [(f"y_{{{text(name)}}}", symbols[position]) for name, position in output_names(model)]
    return [f"{name} &= {formula}" for name, formula in lines]


def _latex(model: Definition) -> Iterator[str]:
    found = read_formula(model)
    yield r"% Needs \usepackage{amsmath} and \usepackage[T1]{fontenc}."
    yield f"% What a row gets: {DECODERS[model.rule].meaning}\n% Division and ln give 1 near zero."
    yield from (f"% {line}" for line in model.rounding.caveats())
    yield from (f"% {latex.escape(line)}" for line in on_columns(model))
    yield "{\\allowdisplaybreaks\\begin{align*}"
    yield " \\\\\n".join(latex_lines(model, *found) if found else _latex_steps(model))
    yield "\\end{align*}}"


def _rounded(one: Input) -> Input:
    """A mean is as fine as its scale, however large it is."""

    def rounded(part: Part) -> Part:
        places = DIGITS - 1 - math.floor(math.log10(part.scale))
        update = {"mean": round(part.mean, places), "scale": round(part.scale, places)}
        return part.model_copy(update=update)

    return one.model_copy(update={"parts": list(map(rounded, one.parts))})


def output_names(model: Definition) -> list[tuple[str, int]]:
    if not model.classes:
        return list(zip(model.output_names, model.outputs, strict=True))
    if len(model.classes) > max(2, len(model.outputs)):  # the output's value picks the label
        return [(model.target, model.outputs[0])]
    classes = model.classes[-len(model.outputs) :]
    return [
        ("no class" if name is None else str(name), output)
        for name, output in zip(classes, model.outputs, strict=True)
    ]


def node_labels(model: Definition) -> list[str]:
    inputs = [one.name + " (synthetic)" * one.synthetic for one in model.inputs]
    return inputs + [
        str(np.float32(node.value)).removesuffix(".0") if not node.arguments else node.function
        for node in model.nodes
    ]


def _dot(model: Definition) -> Iterator[str]:
    def quoted(label: str) -> str:
        for raw, escaped in (("\\", "\\\\"), ('"', '\\"'), ("&", "&amp;"), ("\n", "\\n")):
            label = label.replace(raw, escaped)
        return f'"{label}"'

    labels = node_labels(model)
    yield from (f"// {line}" for line in model.rounding.caveats())
    yield "digraph model {\n  rankdir=LR"
    for position, one in enumerate(model.inputs):
        scaling = "" if one.synthetic else f"\n{input_formula(_rounded(one), lambda part: 'x')}"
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


def _json(model: Definition) -> Iterator[str]:
    yield json.dumps(model.model_dump(exclude_defaults=True), indent=1)


FORMATS = {"json": _json, "python": python, "sympy": _sympy, "latex": _latex, "dot": _dot}
FORMATS |= {"formula": formula_text, "blif": blif, "verilog": verilog}


def export(model: Definition, format: str) -> str:
    if format not in FORMATS:
        raise InputError(f"unknown format '{format}'; {suggest(format, FORMATS)}")
    return "\n".join(FORMATS[format](model)) + "\n"
