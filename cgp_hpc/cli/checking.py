"""`verify` and `replay`."""

from argparse import Namespace

import numpy as np

from ..errors import CgpError
from ..learners import learner_for
from ..learners.settings.stored import require_here
from ..registry import KINDS
from ..store.encode import encode
from ..store.format import DETAILS, Batch, merge
from ..store.record import Record
from ..study.versions import version_changes, versions_of


def verify(arguments: Namespace) -> None:
    with Record(arguments.folder, thorough=True) as record:
        if record.damage:
            whole = f"{len(record.runs):,} runs are whole."
            raise CgpError("\n".join([*map(str, record.damage), whole]))
        print(f"{arguments.folder} is whole: {len(record.runs):,} runs")


def _differences(stored: Batch, replayed: Batch) -> list[str]:
    found = []
    for name, rows in stored.items():
        if not rows.dtype.names:
            found += [name] * (rows.tobytes() != replayed[name].tobytes())
        for field in rows.dtype.names or ():
            differs = rows[field].tobytes() != replayed[name][field].tobytes()
            if differs and field != "cpu_seconds" and not field.startswith("n_"):
                found.append(f"{name}.{field}")
    return found


def replay(arguments: Namespace) -> None:
    from ..runs.execute import execute

    with Record(arguments.folder) as record:
        [index] = record.find([arguments.run_id])
        row, catalogue = record.runs[index], record.catalogue
        # An old record may lack a table altogether.
        stored = {name: record.details(name, [index])[0] for name in DETAILS if row[f"n_{name}"]}
        stored["runs"], run = np.array([row]), record.run(row)
        dataset = record.dataset(run.config.condition.dataset)
    require_here(run.config.settings)
    if run.config.condition.percent:
        KINDS.require(run.config.condition.redundancy)
    changes = "; ".join(
        version_changes(catalogue.entries[row["config"]].versions, versions_of(run.config))
    )
    learner_for(run.config.settings).load()
    catalogue.stamp(replayed := merge([encode(run, int(row["config"]), execute(run, dataset))]))
    if differences := ", ".join(_differences(stored, replayed)):
        cause = f". Its code has changed: {changes}" if changes else ""
        raise CgpError(f"run {arguments.run_id} differs from the record in {differences}{cause}")
    print(f"Run {arguments.run_id} is identical to the record: test score {row['test_score']:.4f}")
    if changes:
        print(f"That is so although its code has changed: {changes}")
