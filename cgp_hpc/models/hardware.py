"""A circuit as BLIF and as Verilog."""

import re
from collections.abc import Iterator

from ..errors import InputError
from ..registry import FUNCTIONS
from .format import Definition


def _nets(model: Definition) -> tuple[list[str], list[str], list[str]]:
    """The ports in, a net for each position, and the ports out. Odd characters are spelt out."""
    gates = (node.function == "constant" or FUNCTIONS[node.function].gate for node in model.nodes)
    if model.rule != "bits" or not all(gates):
        raise InputError("only a circuit can be exported as BLIF or Verilog")
    inputs, outputs = (
        [re.sub(r"[^!-~]|[#\\]", lambda odd: f"_u{ord(odd[0]):x}", name) for name in names]
        for names in ([one.name for one in model.inputs], model.output_names)
    )
    prefix = "n"
    while any(re.fullmatch(rf"{prefix}\d+", name) for name in inputs + outputs):
        prefix += "_"
    return inputs, [f"{prefix}{n + 1}" for n in range(len(inputs) + len(model.nodes))], outputs


def blif(model: Definition) -> Iterator[str]:
    inputs, nets, outputs = _nets(model)
    nets[: len(inputs)] = inputs
    yield f".model evolved\n.inputs {' '.join(inputs)}\n.outputs {' '.join(outputs)}"
    for net, node in zip(nets[len(inputs) :], model.nodes, strict=True):
        sources = list(dict.fromkeys(node.arguments))  # a cover may name a net only once
        truth = FUNCTIONS[node.function].gate.truth if sources else str(int(node.value > 0))
        cover = []
        for row in range(2 ** len(sources)):
            values = dict(zip(sources, f"{row:0{len(sources)}b}", strict=False))
            if truth[int("0" + "".join(values[one] for one in node.arguments), 2)] == "1":
                cover.append(f"{''.join(values.values())} 1".strip())
        yield " ".join([".names", *(nets[one] for one in sources if cover), net])
        yield from cover
    for name, position in zip(outputs, model.outputs, strict=True):
        yield f".names {nets[position]} {name}\n1 1"
    yield ".end"


def _identifier(name: str) -> str:
    """No keyword is one letter and a number. Any other name is safe once it is escaped."""
    return name if re.fullmatch(r"[A-Za-z]_*\d*", name) else f"\\{name} "


def verilog(model: Definition) -> Iterator[str]:
    """Gates read plain nets alone, since some tools misread an escaped name in a formula."""
    inputs, nets, outputs = (list(map(_identifier, names)) for names in _nets(model))
    yield f"module evolved({', '.join(inputs + outputs)});"
    for kind, names in (("input", inputs), ("output", outputs), ("wire", nets)):
        yield from (f"  {kind} {name};" for name in names)
    yield from (f"  assign {net} = {name};" for net, name in zip(nets, inputs, strict=False))
    for wire, node in zip(nets[len(inputs) :], model.nodes, strict=True):
        form = FUNCTIONS[node.function].gate.verilog if node.arguments else f"1'b{node.value > 0:d}"
        yield f"  assign {wire} = {form.format(*(nets[one] for one in node.arguments))};"
    for name, position in zip(outputs, model.outputs, strict=True):
        yield f"  assign {name} = {nets[position]};"
    yield "endmodule"
