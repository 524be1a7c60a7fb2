"""Make and compare results folders without running anything."""

import warnings

from cgp_hpc.registry import PROBLEMS
from cgp_hpc.store.format import DETAILS
from cgp_hpc.store.record import Record
from cgp_hpc.study.schema import Study


def batches_of(folder):
    """Each run as a worker sent it, by id."""
    with warnings.catch_warnings(action="ignore"), Record(folder) as record:
        rows = range(len(record.runs))
        details = {name: record.details(name, rows) for name in DETAILS}
        return {
            record.runs["run_id"][row]: {name: parts[row] for name, parts in details.items()}
            | {"runs": record.runs[row : row + 1]}
            for row in rows
        }


def as_bytes(batches):
    return {key: [one.tobytes() for one in batch.values()] for key, batch in batches.items()}


def begin(writer, study):
    study = Study.model_validate(study)
    return writer.begin(study, {one.name: PROBLEMS[one.name].load() for one in study.datasets})
