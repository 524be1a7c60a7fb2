"""Ways in which a table can tell a learner about its test rows."""

import numpy as np

FEW = 20  # a column with no more values than this is discrete
LEAST_ROWS = 10  # in fewer, anything can happen by chance
SAMPLE = 1000
BLOCK = 2**14  # rows whose digests stay in the cache


def counts_rows(values: np.ndarray) -> bool:
    """Whether these are row numbers: perhaps shuffled, thinned out, or started again."""
    if (rows := len(values)) < LEAST_ROWS or values[0] % 1 or np.isnan(values).any():
        return False
    if ((steps := np.diff(values[:SAMPLE])) % 1).any():
        return False
    if np.median(abs(steps)) != 1 and len(np.unique(values[:SAMPLE])) <= len(steps):
        return False
    span, steps = np.ptp(values) + 1, np.diff(values)
    if max((steps == 1).mean(), (steps == -1).mean()) > 0.9:
        ends = values[:-1][abs(steps) > span / 2]
        if len(ends) > 2 and np.median(abs(ends - np.median(ends))) <= span / 20:
            return False  # a cycle, such as the hour or the day of the month, tells no row's place
        return bool(span > FEW or span == rows)  # months and weekdays start again too
    if (steps > 0).all() or (steps < 0).all():
        return bool(np.ptp(steps) == 0 or (rows > FEW and span <= 10 * rows))
    return bool(rows <= span <= rows * (1 + (rows > FEW)) and len(np.unique(values)) == rows)


def _gives(columns: np.ndarray, target: np.ndarray, most_values: float) -> np.ndarray:
    """By column."""
    columns = np.where(np.isnan(columns), np.inf, columns)
    changes, columns = np.diff(target[columns.argsort()]), np.sort(columns)
    moves = columns[:, 1:] != columns[:, :-1]
    if target.dtype.kind == "f":
        is_ordered = (changes >= 0).all(axis=1) | (changes <= 0).all(axis=1)
    else:  # each class has a range of its own
        is_ordered = np.count_nonzero(changes, axis=1) < len(np.unique(target))
    is_function = (moves | (changes == 0)).all(axis=1)
    return np.asarray(is_function & (is_ordered | (moves.sum(axis=1) < most_values)))


def giveaways(
    values: np.ndarray, target: np.ndarray, groups: np.ndarray | None = None
) -> list[int]:
    """The columns from each of which alone the target follows, on every row."""
    if (rows := len(target)) < LEAST_ROWS:
        return []
    # A few rows rule out nearly every column: it has many values, and they mix the targets.
    few = np.linspace(0, rows - 1, min(rows, SAMPLE)).astype(int)
    # With a value for nearly every case, any column gives any target.
    most_values = min(5 * FEW, (rows if groups is None else groups.max() + 1) / 5)
    likely = np.flatnonzero(_gives(values.take(few, axis=1), target[few], most_values)).tolist()
    return [index for index in likely if _gives(values[[index]], target, most_values)[0]]


def _digests(values: np.ndarray) -> np.ndarray:
    digests = np.zeros(values.shape[1], np.uint64)
    for start in range(0, len(digests), BLOCK):
        part = digests[start : start + BLOCK]
        for column in values[:, start : start + BLOCK]:
            part ^= (column + 0.0).view(np.uint64)  # adding 0 turns -0 into 0
            part ^= part >> np.uint64(32)
            part *= np.uint64(0x9E3779B97F4A7C15)
    return digests


def find_copies(values: np.ndarray) -> np.ndarray | None:
    """A number for each row, which rows with equal attributes share. None if there are none."""
    for columns in (values[:3], values):  # a few measurements often tell all rows apart
        if np.diff(np.sort(digests := _digests(columns))).all():
            return None
    return in_order_of_appearance(digests)


def in_order_of_appearance(keys: np.ndarray) -> np.ndarray:
    import pyarrow as pa

    return pa.array(keys).dictionary_encode().indices.to_numpy()


def repeat_naturally(values: np.ndarray, copies: np.ndarray) -> bool:
    """Whether equal rows are to be expected of different cases, so that new ones will repeat too.

    They are if the distinct rows crowd the space of the columns' values. Related columns fill
    only a part of it, so in a discrete table it is enough that repeated rows have near twins.
    """
    sizes = np.bincount(copies)
    rows = np.empty(len(sizes), int)
    rows[copies] = np.arange(len(copies))
    patterns = np.nan_to_num(values[:, rows], nan=np.inf)
    sample = patterns[:, :: max(1, len(rows) // (20 * SAMPLE))]
    counts = [np.unique(column, return_counts=True)[1] for column in sample]
    pairs = max(1, sample.shape[1] * (sample.shape[1] - 1))
    if len(rows) * np.prod([one @ (one - 1) / pairs for one in counts]) >= 0.1:
        return True
    if max(map(len, counts)) > FEW:
        return False
    repeated = np.flatnonzero(sizes > 1)
    repeated = repeated[:: max(1, len(repeated) // FEW)]
    near = [((patterns != patterns[:, [one]]).sum(axis=0) == 1).any() for one in repeated]
    return bool(np.mean(near) >= 0.5)


def join_groups(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """The smallest groups that split none of either kind."""
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    size = (offset := first.max() + 1) + second.max() + 1
    links = coo_array((np.ones(len(first)), (first, second + offset)), (size, size))
    return in_order_of_appearance(connected_components(links, directed=False)[1][first])
