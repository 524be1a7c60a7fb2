"""The tables that results are kept in, in the journal and in results.h5.

These layouts are the stored format, which docs/results.md describes. A change to one needs a
new FORMAT_VERSION and a migration.
"""

from collections.abc import Iterable

import numpy as np

from ..data.inputs import INPUT
from ..learners import FRONT
from ..programs.program import NODE

FORMAT_VERSION = 1

_WHICH = [("run_id", "S16"), ("config", "<i4"), ("stage", "S6"), ("repeat", "<i4"), ("fold", "<i4")]
# A run owns the next `n_<table>` rows of each of these.
DETAILS = {
    "traces": np.dtype([("iteration", "<i8"), ("train_score", "<f8")]),
    "nodes": NODE,
    "outputs": np.dtype("<i4"),
    "inputs": np.dtype([*INPUT.descr, ("kept", "?"), ("used", "?"), ("influence", "<f8")]),
    "fronts": FRONT,
}
RUN = np.dtype(
    [
        *_WHICH,
        ("seed", "<i8"),
        ("split_seed", "<i8"),
        ("added_seed", "<i8"),
        ("engine", "<i2"),
        ("iterations", "<i8"),
        ("solved", "?"),
        ("train_score", "<f8"),
        ("test_score", "<f8"),
        ("active_nodes", "<i8"),
        ("added_used", "<f8"),
        ("cpu_seconds", "<f8"),
        *((f"n_{name}", "<i4") for name in DETAILS),
    ]
)
FAILURE = np.dtype([*_WHICH, ("n_tracebacks", "<i4")])
POSTERIOR = [(name, "<f8") for name in ("weight", "weight_low", "weight_high", "p_top")]
POSTERIOR += [("ess", "<f8"), ("rhat", "<f8"), ("backend", "S8")]
SELECTION = np.dtype([("contest", "S16"), ("config", "<i4"), ("selected", "?"), *POSTERIOR])
VARIANTS = "variants"  # the `kind` of a ranking of variants; otherwise it is a kind of redundancy
RANKING = np.dtype([("kind", "S32"), ("config", "<i4"), *POSTERIOR])

# The tables that only grow, in the journal's order.
TABLES = DETAILS | {
    "tracebacks": np.dtype("u1"),
    "failures": FAILURE,
    "selections": SELECTION,
    "runs": RUN,
}

Batch = dict[str, np.ndarray]  # new rows, for any of TABLES


def join(name: str, parts: Iterable[np.ndarray]) -> np.ndarray:
    # Joining bytes is far quicker than np.concatenate on many small structured arrays.
    return np.frombuffer(
        b"".join(part.view(np.uint8).data for part in parts if len(part)), TABLES[name]
    )


def merge(batches: list[Batch]) -> Batch:
    return {name: join(name, (one[name] for one in batches if name in one)) for name in TABLES}
