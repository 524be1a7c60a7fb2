"""From files to a Dataset. Nothing is dropped or retyped without a word."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import compress, islice
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ...errors import InputError
from .. import leaks
from ..dataset import MEANINGS, Dataset
from .attributes import read_attributes, unnamed_indices
from .categories import look_alikes
from .cells import Cells, as_text, distinct, is_text, side_by_side, stacked
from .files import read_cells
from .header import ColumnFinder, find_header, is_position
from .numbers import Numbers
from .spelling import BLANK, LOST_BY_PANDAS, plainly
from .suspects import refuse_summaries, remarks_on_dropped, remarks_on_outliers, require_groups
from .targets import TargetReader, read_classes

MOST_NAMED = 5


def _as_text(part: Cells, decimal: str | None) -> Cells:
    def spelt(column: Any) -> Any:
        text = as_text(column)
        text = text if is_text(column) else pc.replace_substring(text, ".", decimal or ".")
        return text if isinstance(text, pa.ChunkedArray) else pa.chunked_array([text])

    return part._replace(columns=list(map(spelt, part.columns)))


def _read_files(paths: Sequence[Sequence[Path]], options: Any) -> Cells:
    def read(path: Path, alone: bool) -> Cells:
        by_name = not is_position(options.target)
        names = [options.target] * (alone and by_name)  # a file beside others may lack the target
        return read_cells(
            path, options, lambda rows: find_header(rows, names, options.header, by_name)
        )

    if sum(map(len, paths)) == 1:
        return read(paths[0][0], True)
    rows = [[_as_text(read(path, len(row) == 1), options.decimal) for path in row] for row in paths]
    parts = [part for row in rows for part in row]
    # Read as one table, one file's 2.831 would be taken for thousands beside another's 2,83.
    if len({part.found.delimiter for part in parts}) > 1:
        marks = {Numbers(one, range(len(one.columns)), options).decimal: one for one in parts}
        if "." in marks and "," in marks:
            raise InputError(
                f"{marks[','].place(0)}: this file has decimal commas, but there are decimal "
                f"points from {marks['.'].place(0)}; save the files alike"
            )
    return stacked(list(map(side_by_side, rows)))


def _named_groups(cells: Cells, index: int, rows: Any) -> np.ndarray:
    codes, texts = distinct(cells.columns[index])
    names, merged = np.unique(list(map(plainly, texts)), return_inverse=True)
    if (is_missing := np.isin(names, ["", "NA", "NaN", "nan"])[merged[codes]])[rows].any():
        row = np.arange(len(codes))[rows][is_missing[rows].argmax()]
        raise InputError(f"{cells.at(row, index)}: the group is missing; every row needs one")
    return leaks.in_order_of_appearance(merged[codes][rows])


def _groups(
    values: np.ndarray, named: np.ndarray | None, options: Any
) -> tuple[np.ndarray | None, list[str]]:
    notes = []
    if named is not None:
        notes.append(f"each of the {named.max() + 1:,} groups by '{options.groups}' stays together")
    if options.copies == "apart" or (copies := leaks.find_copies(values)) is None:
        return named, notes
    repeats = f"{len(copies) - copies.max() - 1:,} rows repeat the attributes of another"
    if not options.copies and leaks.repeat_naturally(values, copies):
        cause = "as is natural with so few values, and are split like any others"
        return named, [*notes, f"{repeats}, {cause}; `copies: together` changes that"]
    groups = copies if named is None else leaks.join_groups(named, copies)
    notes.append(f"{repeats}, and stay in a fold with it, which makes {groups.max() + 1:,} groups")
    return groups, notes


def _require_targets(cells: Cells, target: int, labels: np.ndarray, classes: Any) -> None:
    if np.isnan(labels).any():
        row = int(np.isnan(labels).argmax())
        cause = "the label is missing; `missing: drop` leaves such rows out"
        if (text := as_text(cells.columns[target])[row].as_py().strip()) not in BLANK and classes:
            cause += f". If '{text}' is a class, list the column under `categories`"
        raise InputError(f"{cells.at(row, target)}: {cause}")


class Roles(NamedTuple):
    """Columns, by index."""

    target: int
    grouping: list[int]  # one or none
    kept: list[int]
    listed: set[int]  # under `categories`
    insisted: set[int]  # there, or under `keep`
    notes: list[str]


def _roles(cells: Cells, options: Any, file: object) -> Roles:
    names = cells.names
    finder = ColumnFinder(names)

    def columns_of(key: str, references: Sequence[str]) -> list[int]:
        try:
            return [finder.find(reference) for reference in references]
        except ValueError as error:
            raise InputError(f"{file}: {key}: {error}") from None

    [target] = columns_of("target", [options.target])
    dropped, listed, insisted = (
        set(columns_of(key, getattr(options, key))) for key in ("drop", "categories", "keep")
    )
    if target in (grouping := columns_of("groups", [options.groups] if options.groups else [])):
        raise InputError(f"{file}: groups: a fold would hold classes that were never trained on")
    for index in insisted & dropped:
        raise InputError(f"{file}: column '{names[index]}' is under both `keep` and `drop`")
    indices = set(unnamed_indices(cells)) - insisted - listed - dropped - {target, *grouping}
    left_out = {target, *dropped, *indices, *set(grouping) - insisted}
    kept = [index for index in range(len(names)) if index not in left_out]
    if target in dropped or not kept:
        raise InputError(f"{file}: a table needs its target, and at least one other column")
    columns_of("header", [names[index] for index in kept])  # refuses a repeated name
    notes = [f"dropped column '{names[index]}'" for index in sorted(dropped)]
    notes += (f"left out '{names[one]}', an unnamed index; `keep` would use it" for one in indices)
    if not grouping:
        require_groups(cells, sorted(set(kept) - insisted - listed), file)
        notes += remarks_on_dropped(cells, sorted(dropped))
    return Roles(target, grouping, kept, listed, insisted | listed, notes)


def _present_classes(
    labels: np.ndarray, classes: tuple[str, ...], where: str
) -> tuple[np.ndarray, tuple[str, ...]]:
    labels = labels.astype(np.int32)
    if not (present := np.bincount(labels, minlength=len(classes)) > 0).all():
        labels = (present.cumsum(dtype=np.int32) - 1)[labels]
    if len(classes := tuple(compress(classes, present))) < 2:
        raise InputError(
            f"{where}: there is only the class '{classes[0]}'; at least two are needed"
        )
    return labels, classes


def _remarks_on_target(dataset: Dataset, is_listed: bool) -> Iterator[str]:
    yield from look_alikes(dataset.target, dataset.classes, is_target=True)
    for label in (one for one in dataset.classes if one in LOST_BY_PANDAS and not is_listed):
        yield f"'{label}' is a class; `labels: {{{label}: null}}` makes it missing"
    if telling := leaks.giveaways(dataset.values, dataset.labels, dataset.groups):
        names = [f"'{dataset.columns[index].name}'" for index in telling[:MOST_NAMED]]
        shown = (
            "each of " * (len(names) > 1) + ", ".join(names) + ", ..." * (len(telling) > MOST_NAMED)
        )
        yield (
            f"the target follows on every row from {shown} alone; `drop` a column that would not "
            "be known when predicting"
        )


def _vet(
    cells: Cells, measured: dict[int, np.ndarray], insisted: set[int], is_used: np.ndarray
) -> list[str]:
    """Look over the columns of numbers, and return notes."""
    measured = {index: row for index, row in measured.items() if index not in insisted}
    if not (measured and is_used.any()):
        return []
    refuse_summaries(cells, list(measured.values()), is_used)
    return list(islice(remarks_on_outliers(cells, measured), MOST_NAMED))


def read_table(
    paths: Sequence[Sequence[Path]], options: Any, read_target: TargetReader = read_classes
) -> Dataset:
    """The inner lists of files lie side by side, and are stacked."""
    return as_dataset(_read_files(paths, options), paths[0][0], options, read_target)


def as_dataset(cells: Cells, file: object, options: Any, read_target: TargetReader) -> Dataset:
    """`file` is what messages call the table."""
    drops = options.missing == "drop"
    target, grouping, kept, listed, insisted, notes = _roles(cells, options, file)
    cells = cells._replace(nominal=cells.nominal | set(map(cells.name, listed)))
    also = [target] * (target not in listed)
    attributes = read_attributes(cells, kept, also, insisted, options, drops)
    values, numbers, where = (
        attributes.values,
        attributes.numbers,
        f"{file}, column '{cells.name(target)}'",
    )
    labels, classes = read_target(cells, target, numbers, options)
    for index in attributes.counters:
        raise InputError(
            f"{file}, column '{cells.name(index)}': it only counts the rows, so a model would "
            "learn their order. List it under `drop`, or under `keep` if it is an attribute"
        )
    notes = [*cells.notes, *notes, *attributes.notes]
    if not classes and (meaning := MEANINGS.get(numbers.units.get(target, ""))):
        notes.append(f"the target {meaning}")
    is_used = ~np.isnan(labels) & (~np.isnan(values).any(axis=0) if drops else True)
    columns = zip(kept, values, attributes.columns, strict=True)
    measured = {index: row for index, row, one in columns if not one.categories}
    notes += _vet(cells, measured | ({} if classes else {target: labels}), insisted, is_used)
    rows: Any = is_used if drops else slice(None)
    if drops:
        values, labels = values[:, rows], labels[rows]
        notes.append(f"dropped {(~is_used).sum():,} rows with missing values")
    _require_targets(cells, target, labels, classes)
    if not len(labels):
        raise InputError(f"{where}: there is no complete row")
    if classes:
        labels, classes = _present_classes(labels, classes, where)
    named = _named_groups(cells, grouping[0], rows) if grouping else None
    groups, on_groups = _groups(values, named, options)
    dataset = Dataset(
        values=values,
        labels=labels,
        columns=attributes.columns,
        target=cells.name(target),
        classes=classes,
        one_hot=options.one_hot,
        unnamed_columns=0 if cells.found.header else len(cells.columns),
        groups=groups,
        reading=attributes.reading,
    )
    return replace(
        dataset, notes=(*notes, *_remarks_on_target(dataset, target in listed), *on_groups)
    )
