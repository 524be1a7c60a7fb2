"""A formula's model as people read it: in its columns' names and units, a term a line."""

import keyword
import re
from collections import Counter
from collections.abc import Iterator

from .. import latex
from ..errors import InputError
from ..formula.conversion import as_formula
from ..formula.expression import Atom, Call, Formula, Sum, alone, atoms_in, scaled, size_of
from ..formula.units import EXACT, Columns, Unit
from .format import Definition, Input
from .formulas import in_powers, on_columns

NAMES = {"hinge": "max", "maximum": "max", "absolute": "abs", "soft_step": "tanh"}
NAMES |= {"square_root": "sqrt"}
RESERVED = {"max", "min", "abs", "tanh", "log", "sqrt"}


def unit_of(one: Input) -> Unit:
    return Unit(0.0, 1.0) if one.synthetic else Unit(one.parts[0].mean, one.parts[0].scale)


def read_formula(model: Definition) -> tuple[Formula, Columns] | None:
    """In its columns' units. None if it is another kind of model."""
    is_plain = all(
        one.synthetic or [part.weight for part in one.parts] == [1] for one in model.inputs
    )
    if not (is_plain and model.rule in ("log_odds", "number")):
        return None
    if not (found := as_formula(model.program())):
        return None
    columns = Columns(dict(enumerate(map(unit_of, model.inputs))), found[1])
    return columns.rounded(columns.from_inputs(found[0]), EXACT), columns


class _Text:
    """Expressions in Python's syntax. A name that Python would not take is in backticks."""

    times = " * "

    def __init__(self, model: Definition) -> None:
        self._model = model

    def name(self, name: str) -> str:
        if name.isidentifier() and not keyword.iskeyword(name) and name not in RESERVED:
            return name
        shown = "".join(one if one.isprintable() else repr(one)[1:-1] for one in name)
        return f"`{shown.replace('`', '``')}`"

    def number(self, value: float) -> str:
        return repr(value + 0.0).removesuffix(".0")

    def test(self, column: str, category: str) -> str:
        return f"({self.name(column)} == {category!r})"

    def function(self, name: str, arguments: list[str]) -> str:
        return f"{name}({', '.join(arguments)})"

    def power(self, factor: str, exponent: int) -> str:
        return f"{factor}**{exponent}"

    def input(self, index: int) -> str:
        if (one := self._model.inputs[index]).synthetic:
            return self.name(one.name)
        [part] = one.parts
        if part.category is None:
            return self.name(part.column)
        return self.test(part.column, self._model.categories[part.column][part.category])

    def _atom(self, atom: Atom) -> str:
        if isinstance(atom, int):
            return self.input(atom)
        arguments = [*map(self.sum, atom.arguments), *["0"] * (atom.name == "hinge")]
        return self.function(NAMES.get(atom.name, atom.name), arguments)

    def _factors(self, one: Sum, divides: bool = False) -> Iterator[tuple[bool, str]]:
        """Whether each divides, and its text."""
        atom = one.terms[0][1]
        if one != alone(atom) or _is_minimum(atom):
            yield divides, f"({self.sum(one)})"
        elif isinstance(atom, Call) and atom.name in ("mul", "reciprocal"):
            for argument in atom.arguments:
                yield from self._factors(argument, divides != (atom.name == "reciprocal"))
        else:
            yield divides, self._atom(atom)

    def term(self, weight: float, atom: Atom) -> str:
        """With its sign in front, and a space after that."""
        if isinstance(atom, Call) and _is_minimum(atom):
            smaller = [self.sum(scaled(one, -1)) for one in atom.arguments]
            weight, factors = -weight, {(False, self.function("min", smaller)): 1}
        else:
            factors = Counter(self._factors(alone(atom)))
        above, below = (
            [
                self.power(text, n) if n > 1 else text
                for (at, text), n in factors.items()
                if at == side
            ]
            for side in (False, True)
        )
        above[:0] = [self.number(abs(weight))] * (abs(weight) != 1 or not above)
        return f"{'+-'[weight < 0]} {' / '.join([self.times.join(above), *below])}"

    def sum(self, one: Sum) -> str:
        parts = [self.term(*term) for term in one.terms]
        if one.constant or not parts:
            parts.append(f"{'+-'[one.constant < 0]} {self.number(abs(one.constant))}")
        parts.sort(key=lambda part: part[0] == "-")
        return re.sub(r"^\+ |^(-) ", r"\1", " ".join(parts))


def _is_minimum(atom: Atom) -> bool:
    """Negated."""
    return isinstance(atom, Call) and atom.name == "maximum" and atom.arguments[0].lead < 0


class _Latex(_Text):
    times = r" \cdot "

    def name(self, name: str) -> str:
        return f"\\text{{{latex.escape(name)}}}"

    def number(self, value: float) -> str:
        return in_powers(super().number(value))

    def test(self, column: str, category: str) -> str:
        return f"[{self.name(column)} = {self.name(category)}]"

    def function(self, name: str, arguments: list[str]) -> str:
        if name == "abs":
            return f"\\lvert {arguments[0]} \\rvert"
        if name == "sqrt":
            return f"\\sqrt{{{arguments[0]}}}"
        return super().function("\\" + name.replace("log", "ln"), arguments)

    def power(self, factor: str, exponent: int) -> str:
        return f"{{{factor}}}^{exponent}"


def _sums(model: Definition, formula: Formula) -> Iterator[tuple[str, Sum]]:
    """Each output's title and sum. Linear terms come first, and then ever longer ones."""

    def order(term: tuple[float, Atom]) -> tuple[int, ...]:
        inputs = [one for one in atoms_in(term[1]) if isinstance(one, int)]
        return isinstance(term[1], Call), size_of(term[1]), *inputs

    if not model.classes:
        titles = model.output_names
    elif len(formula) == 1:
        titles = [f"log-odds of {model.classes[1]!r} against {model.classes[0]!r}"]
    else:
        titles = [f"score of {label!r}" for label in model.classes]
    for title, one in sorted(zip(titles, formula, strict=True), key=lambda pair: pair[0]):
        yield title, one._replace(terms=tuple(sorted(one.terms, key=order)))


def _ranges(model: Definition, columns: Columns) -> Iterator[tuple[int, float, float]]:
    for index, one in enumerate(model.inputs):
        if index in columns.limits and (one.synthetic or one.parts[0].category is None):
            yield index, *columns.limits[index]


def formula_text(model: Definition) -> Iterator[str]:
    if not (found := read_formula(model)):
        raise InputError(
            "only the models of `learner: formula` have this format; try sympy or latex"
        )
    (formula, columns), write = found, _Text(model)
    for title, one in _sums(model, formula):
        yield f"{title if model.classes else write.name(title)} = {write.number(one.constant)}"
        yield from (f"    {write.term(*term)}" for term in one.terms)
        yield ""
    if len(formula) > 1:
        yield "The largest score wins. Probabilities are in proportion to exp(score)."
    if ranges := list(_ranges(model, columns)):
        yield "A value beyond its column's range in training counts as the nearer end:"
    for index, low, high in ranges:
        yield f"    {write.number(low)} <= {write.input(index)} <= {write.number(high)}"
    yield from on_columns(model)


def latex_lines(model: Definition, formula: Formula, columns: Columns) -> list[str]:
    """The rows of an `align*` block."""
    write, lines = _Latex(model), []
    for title, one in _sums(model, formula):
        lines.append(f"{write.name(title)} &= {write.number(one.constant)}")
        lines += (f"&\\quad {write.term(*term)}" for term in one.terms)
    for index, low, high in _ranges(model, columns):
        held = f"\\text{{ is held within }} [{write.number(low)}, {write.number(high)}]"
        lines.append(f"{write.input(index)} &{held}")
    return lines
