"""How far programs use the added attributes, and the original ones."""

from collections.abc import Iterator

import numpy as np

from .finals import Finals
from .intervals import of_mean
from .summary import CONDITION

ORIGINS = ("added", "original", "source")
COLUMNS = [*CONDITION, *(f"{one}_{what}" for what in ("connected", "influence") for one in ORIGINS)]
COLUMNS += ["added_influence_low", "added_influence_high"]


def _by_origin(inputs: np.ndarray) -> Iterator[np.ndarray]:
    """A copy is set beside the very input that it copies, since some inputs matter more."""
    added, original = inputs[inputs["added"]], inputs[~inputs["added"]]
    keys = ["source", "category"]
    places = {key: place for place, key in enumerate(original[keys].tolist())}
    yield from (added, original)
    yield original[[places[key] for key in added[keys].tolist() if key in places]]


@np.errstate(all="ignore")  # the mean of no attributes is NaN
def _run_means(inputs: np.ndarray) -> list[float]:
    parts = list(_by_origin(inputs))
    return [part[what].sum() / len(part) for what in ("used", "influence") for part in parts]


@np.errstate(all="ignore")
def attribute_use(finals: Finals) -> list[dict[str, object]]:
    """The interval is over repeats, each of which draws its own added columns."""
    found = []
    for condition, rows in finals.rows.items():
        if finals.is_evolved(condition):
            by_run = np.array(list(map(_run_means, finals.record.details("inputs", rows.ravel()))))
            by_repeat = by_run.reshape(*rows.shape, -1).mean(axis=1)
            values = *by_repeat.mean(axis=0), *of_mean(by_repeat[:, len(ORIGINS)]).interval()
            own = dict(zip(COLUMNS[len(CONDITION) :], values, strict=True))
            found.append(condition._asdict() | own)
    return found
