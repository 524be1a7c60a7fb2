"""Results format 2: every stored dtype, spelt out. docs/results.md describes them.

Nothing here is borrowed from live code. A change needs a new FORMAT_VERSION and a migration.
"""

from collections.abc import Iterable

import numpy as np

FORMAT_VERSION = 2
CONSTANT_CODE = 255  # in `nodes`; any other function is a place in the catalogue's list

# A run owns the next `n_<table>` rows of each of these.
DETAILS = {
    "traces": np.dtype([("iteration", "<i8"), ("train_score", "<f8"), ("evaluations", "<i8")]),
    "nodes": np.dtype([("function", "u1"), ("arguments", "<i4", 4), ("value", "<f4")]),
    "outputs": np.dtype("<i4"),
    "inputs": np.dtype(
        [
            *(("source", "<i4"), ("category", "<i4"), ("added", "?")),
            *(("fill", "<f8"), ("mean", "<f8"), ("scale", "<f8")),
            *(("kept", "?"), ("used", "?"), ("influence", "<f8")),
        ]
    ),
    "fronts": np.dtype(
        [
            *(("generation", "<i4"), ("size", "<i8")),
            *(("train_score", "<f8"), ("test_score", "<f8"), ("position", "<i4")),
        ]
    ),
    "hits": np.dtype([("hits", "<i8"), ("rows", "<i8"), ("predicted", "<i8")]),
    "predictions": np.dtype("<f8"),
}
# The digest finds a row's config when a journal meets a results.h5 that was made afresh.
_CONFIG = [("config", "<i4"), ("digest", "<u8")]
_WHICH = [("run_id", "S16"), *_CONFIG, ("stage", "S6"), ("repeat", "<i4"), ("fold", "<i4")]
RUN = np.dtype(
    [
        *_WHICH,
        *(("seed", "<i8"), ("split_seed", "<i8"), ("added_seed", "<i8"), ("engine", "<i2")),
        *(("iterations", "<i8"), ("evaluations", "<i8"), ("solved", "?")),
        *(("train_score", "<f8"), ("test_score", "<f8")),
        *(("active_nodes", "<i8"), ("added_used", "<f8"), ("cpu_seconds", "<f8")),
        *((f"n_{name}", "<i4") for name in DETAILS),
    ]
)
FAILURE = np.dtype([*_WHICH, ("n_tracebacks", "<i4")])
POSTERIOR = [(name, "<f8") for name in ("weight", "weight_low", "weight_high", "p_top")]
POSTERIOR += [("ess", "<f8"), ("rhat", "<f8"), ("backend", "S8")]
SELECTION = np.dtype([("contest", "S16"), *_CONFIG, ("selected", "?"), *POSTERIOR])

# The tables that a reader keeps in memory; then all that a commit holds, in the journal's order.
SUMMARIES = {
    "tracebacks": np.dtype("u1"),
    "failures": FAILURE,
    "selections": SELECTION,
    "runs": RUN,
}
TABLES = DETAILS | SUMMARIES

# These are only in results.h5.
STARTS = np.dtype([(name, "<i8") for name in DETAILS])  # so that one lost run misplaces no other
RANKING = np.dtype([("kind", "S32"), ("config", "<i4"), *POSTERIOR])
GRID = np.dtype([("config", "<i4"), ("contest", "S16")])
TEXT = "text"  # UTF-8 of a fixed width, since HDF5 has no checksum on any other
CONFIG_FIELDS = {
    "dataset": TEXT,
    "redundancy": TEXT,
    "percent": "<i4",
    "variant": TEXT,
    "nodes": "<i4",
    "settings": TEXT,
    "tuning_apart": "?",
    "resolved": TEXT,
    "versions": TEXT,
    "revision": "<i4",
    "digest": "<u8",
}

Batch = dict[str, np.ndarray]  # new rows, for any of TABLES


def join(name: str, parts: Iterable[np.ndarray]) -> np.ndarray:
    # Joining bytes is far quicker than np.concatenate on many small structured arrays.
    joined = bytearray().join(part.view(np.uint8).data for part in parts if len(part))
    return np.frombuffer(joined, TABLES[name])


def merge(batches: list[Batch]) -> Batch:
    return {name: join(name, (one[name] for one in batches if name in one)) for name in TABLES}
