"""Read a study from a file or a dict, apply `--set`, and say where and why it is wrong."""

import json
import os
from collections.abc import Iterable, Mapping, Sequence
from itertools import chain, islice
from pathlib import Path
from typing import Any, ClassVar, NamedTuple

import yaml
from pydantic import ValidationError

from ..errors import InputError, suggest
from .fields import KeyProblem, as_list
from .schema import Study

BUILT_IN = {path.stem: path for path in sorted(Path(__file__).with_name("configs").glob("*.yaml"))}
MOST_DEPTH = 30
MOST_SIZE = 1_000_000  # bytes of a file, and characters once its aliases are written out
FRAME = "<DataFrame>"  # the `path` of a table that was given in Python
StudySource = str | os.PathLike[str] | Mapping[str, Any]


class StudyFile(NamedTuple):
    study: Study
    path: Path
    frames: Mapping[str, Any] = {}  # by the name of their data set
    copies: Mapping[str, Any] = {}  # tables that came with the study, by their entry's `source`


class _TextLoader(yaml.SafeLoader):
    """Leaves scalars as text, for the schema to type. YAML reads 010 as 8, and `no` as False."""

    yaml_implicit_resolvers: ClassVar = {  # type: ignore[misc]
        first: [rule for rule in rules if rule[0].endswith((":null", ":merge"))]
        for first, rules in yaml.SafeLoader.yaml_implicit_resolvers.items()
    }

    def __init__(self, text: bytes | str) -> None:
        super().__init__(text)
        self._depth = 0
        self._extents: dict[yaml.Node, tuple[int, int]] = {}  # size and height, of finished nodes

    def compose_node(self, parent: Any, index: Any) -> Any:
        """An alias costs nothing here, but whatever reads the document meets all that it names."""
        mark, is_alias = self.peek_event().start_mark, self.check_event(yaml.AliasEvent)

        def require(condition: bool, problem: str) -> None:
            if not condition:
                raise yaml.MarkedYAMLError(problem=problem, problem_mark=mark)

        too_deep = f"it is nested over {MOST_DEPTH} deep, which is the limit"
        require(self._depth < MOST_DEPTH, too_deep)
        self._depth += 1
        node: Any = super().compose_node(parent, index)
        self._depth -= 1
        if is_alias:
            require(node in self._extents, "an alias stands inside what it names")
        elif isinstance(node, yaml.ScalarNode):
            self._extents[node] = len(node.value) + 1, 1
        else:
            inner = chain(*node.value) if isinstance(node, yaml.MappingNode) else node.value
            sizes, heights = zip((1, 0), *map(self._extents.__getitem__, inner), strict=True)
            self._extents[node] = sum(sizes), max(heights) + 1
        size, height = self._extents[node]
        require(self._depth + height <= MOST_DEPTH, too_deep)
        require(size <= MOST_SIZE, f"its aliases expand past the limit of {MOST_SIZE:,} characters")
        return node

    def compose_mapping_node(self, anchor: Any) -> yaml.MappingNode:
        node = super().compose_mapping_node(anchor)
        seen = set()
        for key, _ in node.value:
            if str(key.value) in seen:
                problem = f"the key '{key.value}' is given twice"
                raise yaml.MarkedYAMLError(problem=problem, problem_mark=key.start_mark)
            seen.add(str(key.value))
        return node


def _parse(text: bytes | str, origin: str) -> tuple[Any, Any]:
    """The document, and its tree of places."""
    if len(text) > MOST_SIZE:
        raise InputError(f"{origin}: a study is at most {MOST_SIZE:,} bytes; is this a table?")
    try:
        return yaml.load(text, _TextLoader), yaml.compose(text, _TextLoader)
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        hint = "; indent with spaces, not tabs" if "'\\t'" in str(error.problem) else ""
        raise InputError(f"{origin}, line {line}: {error.problem}{hint}") from None
    except yaml.reader.ReaderError as error:
        cause = f"{error.reason} at byte {error.position}; save the file as UTF-8"
        raise InputError(f"{origin}: {cause}") from None


def _line_of(node: Any, keys: Sequence[object]) -> int:
    line = node.start_mark.line if node else 0
    for key in keys:
        if isinstance(node, yaml.MappingNode):
            found = [(name, value) for name, value in node.value if name.value == key]
        else:
            items = node.value if isinstance(node, yaml.SequenceNode) else []
            found = [(item, item) for index, item in enumerate(items) if index == key]
        if not found:
            break
        line, node = found[0][0].start_mark.line, found[0][1]
    return line + 1


def _entries(document: dict[str, Any]) -> tuple[list[Any], dict[str, Any]]:
    """The data sets, as they stand in the document and by name, each of them made a dict."""
    entries = document["datasets"] = as_list(document["datasets"]) if "datasets" in document else []
    entries[:] = [{"name": entry} if isinstance(entry, str) else entry for entry in entries]
    return entries, {str(one.get("name")): one for one in entries if isinstance(one, dict)}


def _assign(document: dict[str, Any], key: str, value: Any) -> None:
    entries, detailed = _entries(document)
    *parents, last = key.split(".")
    if key == "datasets":  # picking by name keeps what the file says about each
        picked = value if isinstance(value, list) else [value]
        value = [detailed.get(one, one) if isinstance(one, str) else one for one in picked]
    elif parents == ["algorithm"]:  # the command line outranks data sets and variants
        layers = [entry.get("algorithm") for entry in detailed.values()]
        if isinstance(variants := document.get("variants"), dict):
            layers += variants.values()
        for layer in layers:
            if isinstance(layer, dict):
                layer.pop(last, None)
    holder: Any = document
    for parent in parents:
        if holder is entries:
            if parent not in detailed:
                raise InputError(f"--set {key}: unknown data set; {suggest(parent, detailed)}")
            holder = detailed[parent]
            continue
        if holder.get(parent) is not entries and not isinstance(holder.get(parent), dict):
            holder[parent] = {}
        holder = holder[parent]
    if holder is entries:
        raise InputError(
            f"--set {key}: name one of the data set's keys, as in {key}.algorithm.nodes"
        )
    holder[last] = value


def explain(problem: Any) -> tuple[tuple[object, ...], str]:
    """The keys that lead to one of pydantic's errors, and its cause in plain words."""
    keys, cause = problem["loc"], problem.get("ctx", {}).get("error")
    if isinstance(cause, KeyProblem):
        keys += cause.keys
    if problem["type"] == "dict_type":
        return keys, f"expected lines of 'key: value', not {problem['input']!r:.80}"
    if problem["type"] == "missing":
        return keys, "this key is required"
    return keys, str(
        cause or f"{problem['msg'].removeprefix('Input ')}, not {problem['input']!r:.80}"
    )


def find(name: str) -> Path:
    if Path(name).is_file():
        return Path(name)
    if name in BUILT_IN:
        return BUILT_IN[name]
    raise InputError(f"{name}: no such file or built-in study; {suggest(name, BUILT_IN)}")


def _plain(value: Any) -> Any:
    """What a file would hold in place of a Python object."""
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    if hasattr(value, "tolist"):
        return value.tolist()
    if isinstance(value, Mapping):
        return dict(value)
    if isinstance(value, Iterable):
        return list(islice(value, MOST_SIZE))
    if hasattr(value, "plugin_name"):
        return value.plugin_name
    hint = "; code of your own needs a decorator from cgp_hpc.plugins"
    is_code = callable(value) or hasattr(value, "fit")
    raise TypeError(f"{value!r:.80} is not a value that a study file could hold" + hint * is_code)


def _read(source: StudySource) -> tuple[Any, Any, Path]:
    """The document, its tree of places if it has lines, and its file."""
    if isinstance(source, Mapping):
        try:
            return json.loads(json.dumps(source, default=_plain)), None, Path("study")
        except (TypeError, ValueError, RecursionError) as error:
            raise InputError(f"study: {error}") from None
    path = find(name := os.fspath(source))
    try:
        with path.open("rb") as file:
            return *_parse(file.read(MOST_SIZE + 1), name), path
    except OSError as error:
        raise InputError(f"{name}: {error.strerror}") from None


def _mark_frames(document: dict[str, Any], frames: Mapping[str, Any]) -> None:
    if not isinstance(frames, Mapping):
        raise InputError("data: expected a dict from a data set's name to its DataFrame")
    for name in frames:
        if name not in (listed := _entries(document)[1]):
            raise InputError(f"data: the study has no data set '{name}'; {suggest(name, listed)}")
        listed[name]["path"] = FRAME


def load_study(
    source: StudySource, assignments: Sequence[str] = (), frames: Mapping[str, Any] | None = None
) -> StudyFile:
    document, tree, path = _read(source)
    name = path if isinstance(source, Mapping) else source
    if not isinstance(document, dict):
        raise InputError(f"{name}: expected lines of 'key: value', such as 'datasets: [cancer]'")
    assigned = []
    for assignment in assignments:
        key, equals, text = assignment.partition("=")
        if not equals:
            raise InputError(f"--set {assignment}: expected KEY=VALUE")
        _assign(document, key.strip(), _parse(text, f"--set {key}")[0])
        assigned.append(key.strip())
    _mark_frames(document, frames := {} if frames is None else frames)
    try:
        return StudyFile(Study.model_validate(document), path, frames)
    except ValidationError as error:
        lines = []
        for keys, cause in map(explain, error.errors()[:10]):
            key = ".".join(part for part in keys if isinstance(part, str))
            if not key:
                lines.append(f"{name}: {cause}")
            elif any(_overlap(key, other) for other in assigned):
                lines.append(f"--set {key}: {cause}")
            else:
                line = f", line {_line_of(tree, keys)}" if tree else ""
                lines.append(f"{name}{line}: {key}: {cause}")
        raise InputError("\n".join(lines)) from None


def _overlap(key: str, other: str) -> bool:
    return f"{key}.".startswith(f"{other}.") or other.startswith(f"{key}.")
