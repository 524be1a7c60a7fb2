"""From files to a Dataset. Nothing is dropped or retyped without a word."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from ...errors import InputError
from ..dataset import Column, Dataset
from .categories import look_alikes, read_categories
from .cells import Cells, as_text, side_by_side, stacked
from .files import read_cells
from .header import find_column, find_header, is_position
from .numbers import BLANK, NumberReader, require_one_decimal_mark

MOST_CATEGORIES = 100  # unless the column is listed under `categories`
FEW = 20  # so many distinct values are never taken for an identifier or a measurement


def _labels(column: Any, values: np.ndarray | None) -> tuple[np.ndarray, tuple[str, ...]]:
    """Numbers sort as numbers, and each keeps its first spelling."""
    if values is None:
        return read_categories(column, spell=str)
    distinct, first, codes = np.unique(values, return_index=True, return_inverse=True)
    names = as_text(column.take(first[~np.isnan(distinct)])).to_pylist()
    return np.where(np.isnan(values), np.nan, codes), tuple(names)


def _check_target(
    where: str, classes: tuple[str, ...], rows: int, values: np.ndarray | None
) -> None:
    fractional = values is not None and bool((values % 1 > 0).any())
    if (len(classes) > FEW and fractional) or len(classes) > max(
        FEW if values is None else 5, rows / 2
    ):
        looks = "like an identifier" if values is None else "continuous"
        raise InputError(
            f"{where}: {len(classes):,} distinct values in {rows:,} rows, so the target looks "
            f"{looks}; if these are classes, list the column under `categories`"
        )


def _attribute(
    cells: Cells, index: int, numbers: NumberReader, is_category: bool
) -> tuple[np.ndarray, Column]:
    name = cells.names[index]
    if not is_category and (values := numbers.read(index)) is not None:
        return values, Column(name)
    codes, categories = read_categories(cells.columns[index])
    if not is_category and len(categories) > min(MOST_CATEGORIES, max(FEW, len(codes) / 2)):
        raise InputError(
            f"{cells.place(0)}, column '{name}': {len(categories):,} different texts such as "
            f"'{categories[0]}' look like an identifier; list the column under `drop` or "
            "`categories`"
        )
    return codes, Column(name, categories)


def _read_files(paths: Sequence[Sequence[Path]], options: Any) -> Cells:
    def read(path: Path, alone: bool) -> Cells:
        by_name = not is_position(options.target)
        names = [options.target] * (alone and by_name)  # a file beside others may lack the target
        return read_cells(
            path, options, lambda rows: find_header(rows, names, options.header, by_name)
        )

    parts = [[read(path, len(row) == 1) for path in row] for row in paths]
    if sum(map(len, parts)) > 1 and not options.decimal:
        require_one_decimal_mark([part for row in parts for part in row])
    return stacked(list(map(side_by_side, parts)), options.decimal)


def read_table(paths: Sequence[Sequence[Path]], options: Any) -> tuple[Dataset, list[str]]:
    """The inner lists of files lie side by side, and are stacked. Also returns notes for `plan`."""
    cells, file = _read_files(paths, options), paths[0][0]

    def columns_of(key: str, references: Sequence[str]) -> list[int]:
        try:
            return [find_column(cells.names, reference) for reference in references]
        except ValueError as error:
            raise InputError(f"{file}: {key}: {error}") from None

    [target] = columns_of("target", [options.target])
    dropped, categorical = (
        columns_of("drop", options.drop),
        columns_of("categories", options.categories),
    )
    kept = [index for index in range(len(cells.names)) if index not in (target, *dropped)]
    if target in dropped or not kept:
        raise InputError(f"{file}: a table needs its target, and at least one other column")
    columns_of("header", [cells.names[index] for index in kept])  # refuses a repeated name

    numbers = NumberReader(cells, [*set(kept) - set(categorical), target], options.decimal)
    as_numbers = None if target in categorical else numbers.if_all_numbers(target)
    codes, classes = _labels(cells.columns[target], as_numbers)
    where = f"{file}, column '{cells.names[target]}'"
    if target not in categorical:
        _check_target(where, classes, len(codes), as_numbers)
    attributes = [_attribute(cells, index, numbers, index in categorical) for index in kept]
    values = np.array([column for column, _ in attributes])

    notes = [*cells.notes, *(f"dropped column '{cells.names[index]}'" for index in dropped)]
    for name, texts in [*(column for _, column in attributes), (cells.names[target], classes)]:
        notes += look_alikes(name, texts)
    if options.missing == "drop":
        complete = ~np.isnan(values).any(axis=0) & ~np.isnan(codes)
        values, codes = values[:, complete], codes[complete]
        notes.append(f"dropped {(~complete).sum():,} rows with missing values")
    elif np.isnan(codes).any():
        row = int(np.isnan(codes).argmax())
        cause = "the label is missing; `missing: drop` leaves such rows out"
        if (text := as_text(cells.columns[target])[row].as_py()) not in BLANK:
            cause += f". If '{text}' is a class, list the column under `categories`"
        raise InputError(f"{cells.place(row)}, column '{cells.names[target]}': {cause}")
    present, labels = np.unique(codes.astype(int), return_inverse=True)
    if len(present) < 2:
        found = f"only the class '{classes[present[0]]}'" if len(present) else "no complete row"
        raise InputError(f"{where}: there is {found}; at least two classes are needed")
    dataset = Dataset(
        values=values,
        labels=labels.astype(np.int32),
        columns=tuple(column for _, column in attributes),
        target=cells.names[target],
        classes=tuple(classes[code] for code in present),
        one_hot=options.one_hot,
        unnamed_columns=0 if cells.has_header else len(cells.names),
    )
    return dataset, notes
