"""The Python export. It carries our own code for cells and functions, so it is the model."""

import ast
import inspect
import re
import textwrap
from collections.abc import Iterator
from functools import cache

from ..data.reading import spelling
from ..errors import InputError
from ..programs import elementary
from ..registry import DECODERS, FUNCTIONS
from . import standalone
from .format import Definition, Part, Source
from .formulas import input_formula, node_lines, symbols_of

# NumPy's differ from the engine's in the last bit, and sin(exp(exp(x))) magnifies that.
_OURS = {"sin": "sine", "cos": "cosine", "exp": "exponential", "log": "logarithm"}


def _names(tree: ast.AST) -> set[str]:
    return {node.id for node in ast.walk(tree) if isinstance(node, ast.Name)}


@cache
def _library() -> list[tuple[set[str], set[str], str]]:
    """Each statement that an export may carry: the names that it defines and uses, and its text."""
    imports: dict[str, str] = {}
    statements = []
    for source in map(inspect.getsource, (spelling, standalone, elementary)):
        for node in ast.parse(source).body:
            text = ast.get_source_segment(source, node) or ""  # without numba's decorators
            if isinstance(node, ast.FunctionDef):
                statements.append(({node.name}, _names(node), f"\n\n{text}\n"))
            elif isinstance(node, ast.Assign):
                statements.append((_names(node.targets[0]), _names(node.value), text))
            elif isinstance(node, ast.Import | ast.ImportFrom) and not getattr(node, "level", 0):
                imports |= {alias.asname or alias.name: text for alias in node.names}
    defined = [{name for name in imports if imports[name] == text} for text in imports.values()]
    by_text = dict(zip(imports.values(), defined, strict=True))
    return [(names, set(), text) for text, names in by_text.items()] + statements


def _carried(code: str) -> Iterator[str]:
    """The statements that this code needs."""
    needed: set[str] = set()
    new = set(re.findall(r"\b(\w+)[(.]", re.sub(r"'.*'|\".*\"", "", code)))
    while new:
        needed |= new
        new = {name for defines, uses, _ in _library() if defines & new for name in uses} - needed
    return (text for defines, _, text in _library() if defines & needed)


def _caveats(model: Definition) -> Iterator[str]:
    """Where pandas.read_csv loses what the file said."""
    for name, known in model.categories.items():
        gists = [spelling.gist(text) for text in known] + [""] * (model.version == 1)
        if lost := [text for text in known if gists.count(spelling.gist(text)) > 1]:
            yield f"pandas cannot tell {lost!a} from other values of {name!a}."
    for name in (name for name, source in model.sources.items() if source.grouped):
        yield f"pandas takes the points in {name!a} for decimals, which cannot always be undone."


def _reading(model: Definition, name: str) -> str:
    if name in model.categories:
        is_closed = any(part.category is None for part in model.parts if part.column == name)
        known = model.categories[name]
        return f"read_categories(table, {name!r}, {known!r}, {model.version}, {is_closed})"
    decimal, dates = model.reading.decimal or ".", model.reading.dates or "day_first"
    source = model.sources.get(name, Source())
    grouped = f", grouped={source.range!r}" * source.grouped
    return f"read_numbers(table, {name!r}, {decimal!r}, {dates!r}{grouped})"


def _layouts(model: Definition) -> dict[int, dict[str, int]]:
    """A table may lack a column that is not read, if it does not matter which."""
    if not (width := model.unnamed_columns):
        return {}
    whole = {name: model.position(name) for name in model.columns()}
    short = [{n: at - (at > gone) for n, at in whole.items()} for gone in model.unread_positions]
    return {width: whole} | ({width - 1: short[0]} if short and short[0] == short[-1] else {})


def _functions(model: Definition) -> Iterator[str]:
    columns = {name: f"c{number}" for number, name in enumerate(model.columns(), 1)}

    def value(part: Part) -> str:
        column = f"filled({columns[part.column]}, {part.fill!r})"
        return column if part.category is None else f"(1.0 * ({column} == {part.category}))"

    symbols, label = symbols_of(model), DECODERS[model.rule].label
    yield '\n@np.errstate(all="ignore")\ndef outputs(table):'
    yield "    rows = len(table[next(iter(table))] if isinstance(table, dict) else table)"
    yield f"    table = as_columns(table, {_layouts(model)!r})"
    direct = model.columns(present=[one.name for one in model.inputs])
    for name in (name for name in columns if name in direct):
        yield f"    {columns[name]} = {_reading(model, name)}"
    for symbol, one in zip(symbols, model.inputs, strict=False):
        formula = f"{symbol} = f32({input_formula(one, value)})"
        if one.synthetic:
            yield f"    if {one.name!r} in table:  # synthetic"
            yield f"        {symbol} = f32(filled({_reading(model, one.name)}, 0))\n    else:"
            for name in (part.column for part in one.parts if part.column not in direct):
                yield f"        {columns[name]} = {_reading(model, name)}"
        yield "    " * (1 + one.synthetic) + formula
    for symbol, text in node_lines(model, "numpy", symbols):
        exact = re.sub(
            r"np\.(sin|cos|exp|log)\(((?:abs\(\w+\)|(?:2 \* )?\w+)), dtype=float\)",
            lambda call: f"{_OURS[call[1]]}({call[2]})",
            text,
        )
        yield f"    {symbol} = f32({exact})"
    listed = ", ".join(symbols[position] for position in model.outputs)
    yield f"    return np.array([np.broadcast_to(y, rows) for y in [{listed}]])\n\n"
    yield inspect.getsource(label) + "\n\ndef predict(table):"
    decided = f"{label.__name__}(outputs(table))"
    yield f"    return CLASSES[{decided}.astype(int)]" if model.classes else f"    return {decided}"
    if chances := DECODERS[model.rule].chances:
        yield f"\n\n{inspect.getsource(chances)}\n\ndef predict_proba(table):"
        yield f"    return {chances.__name__}(outputs(table)).T"


def _plug_ins(model: Definition) -> Iterator[str]:
    """They are compiled here too, since plain Python raises where compiled code gives NaN."""
    for name in sorted({node.function for node in model.nodes} & FUNCTIONS.sources.keys()):
        symbol, compiled, statements = FUNCTIONS[name].scalar
        if not statements:
            cause = "uses more than imports, plain constants and functions defined with def"
            raise InputError(f"the function '{name}' cannot be written out, since it {cause}")
        yield f"\n\ndef define_{symbol}():\n    from numba import njit\n"
        for text in statements:
            decorator = '@njit(error_model="numpy")\n' * text.startswith("def ")
            yield textwrap.indent(decorator + text, "    ")
        yield f"    return np.vectorize({compiled.__name__}, [float])\n\n"
        yield f"{symbol} = define_{symbol}()"


def python(model: Definition) -> Iterator[str]:
    functions = "\n".join(_functions(model))
    yield '"""An evolved model, with `predict(table)` and the raw `outputs(table)`.\n'
    yield 'A table is a DataFrame, a dict of columns, or an array if it was fitted on one.\n"""'
    if caveats := list(_caveats(model)):
        yield "\n# Use pandas.read_csv(path, dtype=str, keep_default_na=False). Otherwise:"
        yield from (f"# {caveat}" for caveat in caveats)
    if model.rounding.undefined:
        yield f"\n# {model.rounding.on_undefined}"
    yield "\nfrom __future__ import annotations\n"
    yield from _carried(functions)
    yield from _plug_ins(model)
    yield f"\n# The model itself.\n\nTARGET = {model.target!r}"
    if model.classes:
        yield f"CLASSES = np.array({model.classes!r}{', dtype=object' * model.has_text_labels})\n"
    else:
        yield f"OUTPUTS = {model.output_names!r}\n"
    yield functions
