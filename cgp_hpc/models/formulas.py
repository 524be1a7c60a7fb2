"""What every export spells out. Each node is one line, so shared parts stay shared."""

import re
from collections.abc import Callable, Iterator

import numpy as np

from ..data.dataset import MEANINGS
from ..registry import FUNCTIONS
from .format import Definition, Input, Part


def symbols_of(model: Definition, template: str = "{}{}") -> list[str]:
    """By position."""
    counts = {"x": len(model.inputs), "v": len(model.nodes)}
    return [
        template.format(letter, n + 1) for letter, count in counts.items() for n in range(count)
    ]


def node_lines(model: Definition, language: str, symbols: list[str]) -> Iterator[tuple[str, str]]:
    for symbol, node in zip(symbols[len(model.inputs) :], model.nodes, strict=True):
        if node.function == "constant":
            yield symbol, str(np.float32(node.value))
        else:
            form = getattr(FUNCTIONS[node.function], language)
            yield symbol, form.format(*(symbols[argument] for argument in node.arguments))


def input_formula(
    one: Input, value: Callable[[Part], str], show: Callable[[float], str] = repr
) -> str:
    terms = (
        f"{show(part.weight)} * " * (part.weight != 1)
        + (
            f"(({value(part)} {'-+'[part.mean < 0]} {show(abs(part.mean))}) / {show(part.scale)})"
            if (part.mean, part.scale) != (0, 1)
            else value(part)
        )
        for part in one.parts
    )
    return " + ".join(terms) or "0"


def on_columns(model: Definition) -> Iterator[str]:
    """What a formula leaves unsaid about its columns."""
    for part in {part.column: part for part in model.parts}.values():
        source, known = model.sources.get(part.column), model.categories.get(part.column)
        if source and source.unit in MEANINGS:
            yield f"{part.column!r} {MEANINGS[source.unit]}."
        if known and part.category is None:
            yield f"{part.column!r} is a place, from 0, in {known!r}."
        if source and source.has_gaps:
            fill = known[int(part.fill)] if known else part.fill
            yield f"Where {part.column!r} is missing, it is {fill!r}."


def in_powers(number: object) -> str:
    return re.sub(r"^(-?[\d.]+)e\+?(-?)0*(\d+)$", r"(\1 \\times 10^{\2\3})", str(number))
