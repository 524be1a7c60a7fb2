"""`fit`. The model goes to standard output, and all else to standard error."""

import re
import sys
from argparse import Namespace
from collections.abc import Iterator
from typing import Any

import numpy as np
from tqdm import tqdm

from ..api.formulas import Estimate, Table
from ..api.planning import describe_dataset
from ..errors import InputError
from ..models.front import Front

READING = (
    *("target", "task", "drop", "keep", "categories", "groups", "copies", "labels", "missing"),
    *("header", "delimiter", "decimal", "dates", "encoding", "sheet"),
)
ALGORITHM = "score", "max_terms", "term_size", "penalty", "rounds"
DESIGN = "folds", "seed"
SIZES_SHOWN = (1, 2, 3, 5, 7, 10, 15, 20, 30, 50)


def _with_options(message: object) -> str:
    """The reader's advice names a study's keys, which are options here."""

    def option(match: re.Match[str]) -> str:
        key, value = match[1].replace("_", "-"), match[2]
        if key == "header" and value:
            return "--header" if value == "true" else "--no-header"
        if key == "labels" and (pair := re.fullmatch(r"\{(.*): (.*)\}", value or "")):
            value = repr(f"{pair[1]}={pair[2].removesuffix('null')}")
        return f"--{key} {value}" if value else f"--{key}"

    keys = "|".join([*READING, *ALGORITHM, *DESIGN])
    text = re.sub(rf"`({keys})(?:: ([^`]*))?`", option, str(message))
    return re.sub(r"(list (?:it|the column)) under --", r"\1 with --", text, flags=re.IGNORECASE)


def _say(*lines: str) -> None:
    print(*lines, sep="\n", file=sys.stderr, flush=True)


def _columns(rows: list[list[str]]) -> Iterator[str]:
    first, *others = (max(map(len, column)) for column in zip(*rows, strict=True))
    for title, *cells in rows:
        yield "  ".join(["", title.ljust(first), *map(str.rjust, cells, others)]).rstrip()


def _shown(table: Table, score: float) -> str:
    return f"{-score:.4g}" if table.metric.is_error else f"{score:.3f}"


def _score(table: Table, predicted: np.ndarray) -> str:
    return _shown(table, float(table.metric.score(predicted, table.dataset.labels)))


def _scores(table: Table, estimate: Estimate) -> Iterator[str]:
    dataset, both = table.dataset, (estimate.formula, estimate.linear)
    chance = _shown(table, table.metric.chance(dataset.labels))
    rows = [["", "formula", "logistic regression" if dataset.classes else "ridge", "chance"]]
    rows.append([table.metric.title, *(_score(table, one) for one in both), chance])
    for index, label in enumerate(dataset.classes):
        own = dataset.labels == index
        recalls = (f"{(one[own] == index).mean():.3f}" for one in both)
        rows.append([f"recall of {label!r} ({own.sum():,} rows)", *recalls, ""])
    if not dataset.classes:
        errors = (one - dataset.labels for one in (*both, dataset.labels.mean()))
        rows.append(["root mean squared error", *(f"{(e * e).mean() ** 0.5:.4g}" for e in errors)])
    yield f"\nCross-validated, in {table.folds} folds:"
    yield from _columns(rows)


def _shorter(table: Table, estimate: Estimate, front: Front) -> Iterator[str]:
    if sizes := [size for size in SIZES_SHOWN if size < front.points[0].terms]:
        scores = (_score(table, estimate.shorter.take(size, 0, mode="clip")) for size in sizes)
        yield "\nShorter formulas, cross-validated:"
        yield from _columns([["--max-terms", *map(str, sizes)], [table.metric.title, *scores]])


def _given(arguments: Namespace, keys: tuple[str, ...]) -> dict[str, Any]:
    return {key: value for key in keys if (value := getattr(arguments, key)) is not None}


def fit(arguments: Namespace) -> None:
    reading, seconds = _given(arguments, READING), arguments.time_limit or np.inf
    reading["labels"] = dict(reading.get("labels", ()))
    try:
        table = Table(
            arguments.table, reading, _given(arguments, ALGORITHM), _given(arguments, DESIGN)
        )
    except InputError as error:
        raise InputError(_with_options(error)) from None
    dataset = table.dataset
    _say(*describe_dataset(str(arguments.table), dataset))
    for note in dataset.notes:
        _say(f"  {_with_options(note)}")
    if not arguments.task and all(
        re.fullmatch(r"[-+.,]*\d[.,\d]*", one) for one in dataset.classes
    ):
        taken, other = (
            ("classes", "regression") if dataset.classes else ("a quantity", "classification")
        )
        _say(f"  the target's numbers are taken as {taken}; --task {other} changes that")
    with tqdm(total=table.folds + 1, unit="fit", leave=False, disable=None) as bar:
        estimate = table.cross_validate(seconds, bar.update)
        bar.clear()
        _say(*_scores(table, estimate))
        front, ending = table.refit(seconds)
    sys.stdout.buffer.write(front.largest.export("json").encode())
    sys.stdout.buffer.flush()
    _say(
        f"\nFitted on all {len(dataset.labels):,} rows:\n", front.largest.export("formula").rstrip()
    )
    if dataset.classes and table.metric.balanced:
        _say(
            "Classes weigh the same, so odds are as if equally common; --score accuracy ends that."
        )
    for line in _shorter(table, estimate, front):
        _say(line)
    if ending == "interrupt":
        _say("\nInterrupted. This is the best formula so far; the scores are those of whole fits.")
    elif ending != "done" or not estimate.is_complete:
        _say("\nThe time limit ended a fit, so another run may give another formula.")
