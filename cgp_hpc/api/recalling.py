"""Results that stand in for a study file."""

from collections.abc import Mapping
from pathlib import Path
from warnings import catch_warnings

from ..errors import InputError
from ..store import RESULTS
from ..store.record import Record
from ..store.stored_study import Document, stored_study
from ..study.loader import BUILT_IN, StudySource


def results_named(study: StudySource) -> Path | None:
    """The HDF5 file, if `study` is one or its folder."""
    if isinstance(study, Mapping) or study in BUILT_IN:
        return None
    path = Path(study, RESULTS) if Path(study).is_dir() else Path(study)
    return path if path.suffix in (".h5", ".hdf5") and path.is_file() else None


def recall(results: Path) -> Document:
    with catch_warnings(action="ignore"), Record(results) as record:  # the job reports damage
        return stored_study(record.catalogue)


def folder_of(results: Path) -> Path:
    if results.name != RESULTS:
        raise InputError(
            f"{results} cannot be extended under that name. `cgp-hpc merge FOLDER {results}` makes "
            "a results folder of it, and --out FOLDER runs its study afresh."
        )
    return results.parent
