"""From the layers of settings in a study file, to each variant's candidates.

Later layers win: `algorithm`, a data set's `algorithm`, a variant, and `compare`. A setting with
several values is tuned, except under `compare`, where each value makes a variant.
"""

import itertools
import math
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import Field
from typing import Any, NamedTuple

from ..errors import suggest
from ..learners.parsing import distinct, parse_value
from ..learners.settings import CgpSettings, Settings
from ..registry import LEARNERS
from ..tasks.task import Task
from .fields import MOST_CANDIDATES, KeyProblem, as_list
from .race import USUAL_DRAWS
from .ranges import Axis, Range, draws, read_axis, size_of

Layer = dict[str, Any]
Keys = tuple[str | int, ...]
DRAWS_EACH = 10  # at most, for a candidate: a draw may repeat another, or contradict itself


class Given(NamedTuple):
    """A setting's values as typed, and where in the file they stand."""

    values: Axis
    keys: Keys


@contextmanager
def _blaming(keys: Keys) -> Iterator[None]:
    try:
        yield
    except ValueError as error:
        raise KeyProblem(keys + getattr(error, "keys", ()), str(error)) from None


def _listed(given: Given) -> list[Any]:
    with _blaming(given.keys):
        return given.values.listed() if isinstance(given.values, Range) else given.values


def read_layer(layer: Layer | None, where: Keys) -> dict[str, Given]:
    given = {}
    known = {"learner": None} | {
        key: one for kind in LEARNERS.values() for key, one in kind.declared().items()
    }
    for key, value in (layer or {}).items():
        keys = (*where, key)
        if key not in known:
            raise KeyProblem(keys, f"unknown key; {suggest(key, known)}")
        field = known[key]
        is_one_list = (
            field
            and field.metadata["limits"].many
            and not any(isinstance(item, list) for item in as_list(value))
        )
        with _blaming(keys):
            axis = [value] if is_one_list else read_axis(value)
            if field and isinstance(axis, Range):
                axis = axis.of(field.metadata["limits"].kind)
        given[key] = Given(axis, keys)
    return given


def _label(key: str, value: Any) -> str:
    text = " ".join(map(str, as_list(value)))
    return text if key in ("learner", "mutation") else f"{key}={text}"


def variant_layers(
    variants: dict[str, Layer | None], compare: Layer
) -> dict[str, dict[str, Given]]:
    """The one variant of a study that names none is ''."""
    compared = read_layer(compare, ("compare",))
    axes = list(map(_listed, compared.values()))
    count = max(1, len(variants)) * math.prod(map(len, axes))
    if count > MOST_CANDIDATES:
        raise KeyProblem(("compare",), f"{count:,} variants; the limit is {MOST_CANDIDATES:,}")
    layers = {}
    for name, layer in (variants or {"": None}).items():
        own = read_layer(layer, ("variants", name))
        for key in own.keys() & compared.keys():
            raise KeyProblem(own[key].keys, "it is also set under compare")
        for values in itertools.product(*axes):
            point = dict(zip(compared, values, strict=True))
            label = ", ".join(filter(None, [name, *itertools.starmap(_label, point.items())]))
            if label in layers:
                raise KeyProblem(("compare",), f"{label} is listed twice")
            layers[label] = own | {key: Given([point[key]], compared[key].keys) for key in point}
    return layers


def _learner(given: dict[str, Given]) -> type[Settings]:
    typed = given.get("learner", Given([CgpSettings.learner], ()))
    names, keys = _listed(typed), typed.keys
    if len(names) > 1:
        raise KeyProblem(keys, "learners cannot be tuned; list them under compare or variants")
    if str(names[0]) not in LEARNERS:
        raise KeyProblem(keys, f"unknown learner '{names[0]}'; {suggest(names[0], LEARNERS)}")
    return LEARNERS[names[0]]


def in_order(value: Any) -> tuple[bool, bool, Any]:
    """A key for sorting the values of a setting."""
    return value is None, isinstance(value, str), value


def _parse(field: Field[Any], given: Given, may_draw: bool) -> Axis:
    axis = given.values
    is_drawn = may_draw and isinstance(axis, Range) and axis.size > MOST_CANDIDATES
    typed = axis.ends() if is_drawn and isinstance(axis, Range) else _listed(given)
    with _blaming(given.keys):
        values = distinct([parse_value(field, value) for value in typed])
    return axis if is_drawn else sorted(values, key=in_order)


class Usage:
    """Notes which typed settings do something, so that one that never does is refused.

    A race draws `most` candidates if there are more, by a sequence that `seed` scrambles.
    """

    def __init__(self, is_race: bool, most: int | None, seed: int) -> None:
        self._is_race, self._most, self._seed = is_race, most, seed
        self._used: set[Keys] = set()
        self._idle: dict[Keys, str] = {}

    def candidates(self, given: dict[str, Given], task: Task) -> list[Settings]:
        kind = _learner(given)
        own = kind.declared()
        for key in given.keys() - own.keys() - {"learner"}:
            self._idle[given[key].keys] = f"{kind.learner} has no such setting"
        axes = {key: _parse(own[key], given[key], self._is_race) for key in own if key in given}
        count = math.prod(map(size_of, axes.values()))
        is_drawn, most = count > (self._most or MOST_CANDIDATES), self._most or USUAL_DRAWS
        if is_drawn and not self._is_race:
            cause = f"{count:,} combinations to tune; the limit is {MOST_CANDIDATES:,}"
            raise KeyProblem(("algorithm",), f"{cause}, but tuning.strategy: race draws from more")
        points: Iterator[tuple[Any, ...]] = itertools.product(*axes.values())
        if is_drawn:
            points = itertools.islice(draws(axes, self._seed), DRAWS_EACH * most)
        usual = {key: value for key, value in task.defaults(kind.learner).items() if key in own}
        found: dict[Settings, None] = {}
        for values in points:
            point = usual | dict(zip(axes, values, strict=True))
            drawn = (key for key in axes if isinstance(axes[key], Range))
            point |= {key: parse_value(own[key], point[key]) for key in drawn}
            settings = kind.of(point)
            if conflict := settings.conflict():
                named = [key for key in given if key in conflict] or list(given)
                refusal = KeyProblem(given[named[-1]].keys, conflict)
                if is_drawn:
                    continue
                raise refusal
            idle = settings.without_effect()
            self._used.update(given[key].keys for key in axes.keys() - idle.keys())
            for key in axes.keys() & idle.keys():
                self._idle[given[key].keys] = f"it has no effect, since it needs {idle[key]}"
            found[kind.of({key: point[key] for key in point if key not in idle})] = None
            if is_drawn and len(found) == most:
                break
        if not found:
            raise refusal
        if is_drawn:
            return sorted(found, key=lambda one: [in_order(one.values().get(key)) for key in axes])
        return list(found)

    def check(self) -> None:
        for keys in self._idle.keys() - self._used:
            raise KeyProblem(keys, self._idle[keys])


def check_fair(variants: dict[str, list[Settings]]) -> None:
    if len({tuple(candidates) for candidates in variants.values()}) < len(variants):
        twins = [name for name, one in variants.items() if list(variants.values()).count(one) > 1]
        raise KeyProblem(("variants",), f"'{twins[0]}' and '{twins[1]}' have the same settings")
    settings = [one for candidates in variants.values() for one in candidates]
    if len({one.score for one in settings}) > 1:
        scores = " and ".join(sorted({one.score for one in settings}))
        raise KeyProblem(
            ("algorithm", "score"), f"{scores} cannot be ranked together; set one score"
        )
    tuned = [name for name, candidates in variants.items() if len(candidates) > 1]
    if len({one.values()["learner"] for one in settings}) > 1 and 0 < len(tuned) < len(variants):
        untuned = next(name for name in variants if name not in tuned)
        cause = f"'{tuned[0]}' is tuned and '{untuned}' is not; tune all the learners or none"
        raise KeyProblem(("variants",), cause)
