"""What a run gives. It stands alone, so that the store can name it without loading an engine."""

from typing import Any, NamedTuple


class Result(NamedTuple):
    """docs/results.md describes the names."""

    figures: dict[str, Any]
    details: dict[str, Any]  # each an array, or a mapping of columns
