"""What every export spells out. Each node is one line, so shared parts stay shared."""

from collections.abc import Callable, Iterator

import numpy as np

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
