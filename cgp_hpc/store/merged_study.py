"""The smallest study that covers the studies of several folders, or why there is none."""

import copy
import itertools
import json
from collections.abc import Callable, Hashable, Iterable, Iterator
from typing import Any, TypeVar

from pydantic import ValidationError

from ..data.redundancy import BASELINE
from ..errors import InputError
from ..learners.settings import Settings
from ..study.fields import KeyProblem
from ..study.grid import Grid
from ..study.identity import FINAL, TUNING, Condition, Config, Design
from ..study.loader import explain
from ..study.protocol import PROTOCOLS
from ..study.race import RACE
from ..study.ranges import Range
from ..study.schema import Study
from ..study.variants import check_fair, in_order
from .catalogue import Catalogue
from .stored_study import Document, layers_of, stored_study

Pair = tuple[str, str]  # a data set and a variant
Key = TypeVar("Key", bound=Hashable)
UNSET = "its default"
MOST_SHOWN = 20


def refuse(conflicts: Iterable[str]) -> None:
    if found := list(dict.fromkeys(conflicts)):
        found[MOST_SHOWN:] = [f"and {len(found) - MOST_SHOWN:,} more"] * (len(found) > MOST_SHOWN)
        lines = "".join(f"  {one}\n" for one in found)
        raise InputError(f"these results cannot be merged:\n{lines}Nothing was changed.")


def disagreement(what: str, values: Iterable[tuple[str, Any]]) -> Iterator[str]:
    """`values` are by folder. The first folder with each is named."""
    holders = _first_of((str(value), folder) for folder, value in values)
    if len(holders) > 1:
        yield f"{what} is " + " and ".join(f"{one} in {holders[one]}" for one in holders)


def _first_of(items: Iterable[tuple[Key, Any]]) -> dict[Key, Any]:
    found: dict[Key, Any] = {}
    for key, value in items:
        found.setdefault(key, value)
    return found


def name_of(settings: Settings) -> str:
    """It is the same whether or not their plug-in is here."""
    return json.dumps(settings.beyond_defaults(), sort_keys=True)


def _describe(pair: Pair) -> str:
    return f"data set {pair[0]}{pair[1] and ', variant ' + pair[1]}"


def _baselines(grid: Grid) -> dict[Pair, list[Settings]]:
    return {
        (condition.dataset, condition.variant): [config.settings for config in configs]
        for condition, configs in grid.candidates.items()
        if not condition.percent
    }


class Member:
    """One folder's study."""

    def __init__(self, folder: str, catalogue: Catalogue) -> None:
        self.folder, self.grid, self.study = folder, catalogue.grid, stored_study(catalogue)
        self.candidates = _baselines(self.grid)
        self.labels = list(dict.fromkeys(label for _, label in self.candidates))
        self.is_tuned = any(len(one) > 1 for one in self.candidates.values())
        names = list(self.study["variants"]) or [""]
        each = len(self.labels) // len(names)  # `compare` makes this many of each variant
        self.variant_of = {label: names[place // each] for place, label in enumerate(self.labels)}

    def values(self, pair: Pair, key: str) -> set[Any]:
        """Of the candidates on which the setting has an effect."""
        able = (one for one in self.candidates[pair] if key not in one.without_effect())
        return {values[key] for one in able if key in (values := one.values())}

    def is_drawn(self, pair: Pair) -> bool:
        """Whether a race has only some of the values of a range."""
        typed = _typed(self.study, pair[0], self.variant_of[pair[1]]).values()
        ranges = (Range.read(one) for one in typed if isinstance(one, dict))
        return self.grid.strategy == RACE and any(
            one.in_steps().size > len(self.candidates[pair]) for one in ranges
        )

    def spell_out_compare(self) -> None:
        variants = {}
        for label, name in self.variant_of.items():
            point = {
                key: value
                for key in self.study["compare"]
                for value in self.values((self.grid.datasets[0], label), key)
            }
            variants[label] = self.study["variants"].get(name, {}) | json.loads(json.dumps(point))
        self.study |= {"variants": variants, "compare": {}}
        self.variant_of = {label: label for label in self.labels}


def _typed(study: Document, dataset: str, variant: str) -> Document:
    [entry] = (one for one in study["datasets"] if one["name"] == dataset)
    return dict(study["algorithm"] | entry["algorithm"] | study["variants"].get(variant, {}))


def _holders(members: list[Member]) -> dict[Pair, list[Member]]:
    found: dict[Pair, list[Member]] = {}
    for member in members:
        for pair in member.candidates:
            found.setdefault(pair, []).append(member)
    return found


def _conflicts(members: list[Member]) -> Iterator[str]:
    def on(what: str, read: Callable[[Member], Any], among: list[Member]) -> Iterator[str]:
        return disagreement(what, ((one.folder, read(one)) for one in among))

    for place, key in enumerate(Design._fields):
        yield from disagreement(key, ((one.folder, one.grid.design[place]) for one in members))
    usual = PROTOCOLS[members[0].grid.design.protocol].tuning_rows
    tuned = [one for one in members if one.is_tuned]
    yield from on("tuning.rows", lambda one: one.study["tuning"].get("rows") or usual, tuned)
    yield from on("tuning.strategy", lambda one: one.grid.strategy, tuned)
    yield from on("ranking.by", lambda one: one.study["ranking"].get("by") or UNSET, members)
    yield from on("the variant", lambda one: "named" if one.labels[0] else "unnamed", members)
    for pair, holders in _holders(members).items():
        shared = holders[0].candidates[pair][0].values() if len(holders) > 1 else {}
        for key in shared:
            sets = {one.folder: values for one in holders if (values := one.values(pair, key))}
            # A setting that any folder tunes may gain values.
            if key == "score" or all(len(values) == 1 for values in sets.values()):
                single = ((folder, min(values)) for folder, values in sets.items())
                yield from disagreement(f"{_describe(pair)}: algorithm.{key}", single)


def _only(values: Iterable[Any]) -> list[Any]:
    """The one value that they all are, or nothing."""
    first, *others = values
    return [first] * all(one == first for one in others)


def _place(study: Document, key: str, wanted: dict[Pair, Any]) -> Iterator[str]:
    """Set `key` in the widest layers that give each data set and named variant its value."""

    def alike(side: int, pairs: Iterable[Pair]) -> dict[str, list[Any]]:
        groups = itertools.groupby(sorted(pairs, key=lambda one: one[side]), lambda one: one[side])
        return {name: _only(map(wanted.get, group)) for name, group in groups}

    for layer in layers_of(study):
        layer.pop(key, None)
    rest = list(wanted)
    if not all(alike(0, rest).values()):
        for name, values in alike(1, rest).items():
            if name and values not in ([], [UNSET]):
                study["variants"][name][key] = values[0]
                rest = [pair for pair in rest if pair[1] != name]
    is_shared = rest == list(wanted) and _only(wanted.values())
    own = {entry["name"]: entry["algorithm"] for entry in study["datasets"]}
    for name, values in alike(0, rest).items():
        if not values:
            yield f"algorithm.{key} differs by both data set and variant, as no one study can say"
        elif values != [UNSET]:
            (study["algorithm"] if is_shared else own[name])[key] = values[0]


def _settle_settings(study: Document, members: list[Member]) -> Iterator[str]:
    """Make the layers of `study` give every folder's runs the settings that they had."""
    layers, holders = (one for each in members for one in layers_of(each.study)), _holders(members)
    for key in dict.fromkeys(key for layer in layers for key in layer):
        wanted: dict[Pair, Any] = {}
        for pair, having in holders.items():
            if key in study["compare"] or not (
                sets := {one: values for one in having if (values := one.values(pair, key))}
            ):
                continue
            every = set.union(*sets.values())
            widest = next((one for one in sets if sets[one] == every), None)
            place = pair[0], having[0].variant_of[pair[1]]
            typed = {one: _typed(one.study, *place).get(key, UNSET) for one in sets}
            # Races may have drawn other values from one range.
            widest = next(iter(sets)) if _only(typed.values()) else widest
            wanted[place] = typed[widest] if widest else sorted(every, key=in_order)
            if not widest and any(one.is_drawn(pair) for one in sets):
                texts = ((one.folder, json.dumps(typed[one])) for one in sets)
                for cause in disagreement(f"{_describe(pair)}: algorithm.{key}", texts):
                    yield f"{cause}; races that draw their candidates need the same ranges"
        if any(_typed(study, *place).get(key, UNSET) != wanted[place] for place in wanted):
            yield from _place(study, key, wanted)


def _covering(members: list[Member]) -> Document:
    if not _only(one.study["compare"] for one in members):
        for member in members:
            member.spell_out_compare()
    studies = copy.deepcopy([one.study for one in members])
    entries = _first_of((one["name"], one) for study in studies for one in study["datasets"])
    tunings = [one.study["tuning"] for one in members if one.is_tuned] or [studies[0]["tuning"]]
    study: Document = studies[0] | {
        "datasets": list(entries.values()),
        "variants": _first_of(one for study in studies for one in study["variants"].items()),
        "tuning": tunings[0] | {"repeats": max(one["repeats"] for one in tunings)},
        "final": {"repeats": max(one["final"]["repeats"] for one in studies)},
    }
    if drawn := [one["candidates"] for one in tunings if one.get("candidates")]:
        # Without the key, a race has all of its candidates, or the usual number.
        sizes = [len(one) for member in members for one in member.candidates.values()]
        study["tuning"]["candidates"] = max(drawn + sizes)
    if added := [one["redundancy"] for one in studies if one["redundancy"]]:
        study["redundancy"] = {
            "kinds": list(dict.fromkeys(kind for one in added for kind in one["kinds"])),
            "percent": sorted({percent for one in added for percent in one["percent"]}),
        }
    refuse(_settle_settings(study, members))
    return json.loads(json.dumps(study))


def _resolved(study: Document, members: list[Member], why: str) -> Grid:
    """This alone needs the plug-ins that the study names."""
    try:
        grid = Grid.of(Study.model_validate(study))
    except ValidationError as error:
        keys, cause = explain(error.errors()[0])
        remedy = " If a plug-in adds that, give it with --plugin." * cause.startswith("unknown")
        refuse(
            [f"{why}, and the study for all fails: {'.'.join(map(str, keys))}: {cause}.{remedy}"]
        )
    kept = {pair: set(map(name_of, settings)) for pair, settings in _baselines(grid).items()}
    refuse(
        f"{_describe(pair)}: a race over all the folders' values would not draw the "
        f"candidates of {one.folder}; give them the same ranges, or raise tuning.candidates"
        for one in members
        for pair, settings in one.candidates.items()
        if not kept[pair].issuperset(map(name_of, settings))
    )
    return grid


def _grid(study: Document, members: list[Member]) -> Grid:
    if len({one.study["tuning"].get("candidates") for one in members if one.is_tuned}) > 1:
        return _resolved(study, members, "tuning.candidates differs")
    holders, added = _holders(members), study["redundancy"] or {"kinds": [], "percent": []}
    levels = [(BASELINE, 0), *itertools.product(added["kinds"], added["percent"])]
    labels = dict.fromkeys(label for one in members for label in one.labels)
    apart = {one.condition.dataset for m in members for one in m.grid.configs() if one.tuning_apart}
    candidates = {}
    for dataset in (entry["name"] for entry in study["datasets"]):
        variants = {}
        for label in labels:
            if not (having := holders.get(pair := (dataset, label))):
                return _resolved(study, members, f"no folder has {_describe(pair)}")
            if not _only(list(map(name_of, one.candidates[pair])) for one in having):
                return _resolved(study, members, f"{_describe(pair)} has new candidates")
            variants[label] = having[0].candidates[pair]
            for level in levels:
                condition = Condition(dataset, *level, label)
                candidates[condition] = [
                    Config(condition, one, dataset in apart) for one in variants[label]
                ]
        try:
            check_fair(variants)
        except KeyProblem as error:
            refuse([f"data set {dataset}: {error}"])
    repeats = {stage: study[stage]["repeats"] for stage in (TUNING, FINAL)}
    by_score = {name for one in members for name in {*one.grid.datasets} - {*one.grid.by_cost}}
    by_cost = tuple(one["name"] for one in study["datasets"] if one["name"] not in by_score)
    strategy = study["tuning"].get("strategy", Grid.strategy)
    return Grid(members[0].grid.design, repeats, candidates, by_cost, strategy)


def merge_studies(catalogues: dict[str, Catalogue]) -> tuple[Document, Grid]:
    """What cannot change a run, such as `report`, is as in the first folder."""
    members = list(itertools.starmap(Member, catalogues.items()))
    refuse(_conflicts(members))
    return (study := _covering(members)), _grid(study, members)
