"""Results that stand in for a study file."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any
from warnings import catch_warnings

from ..errors import InputError
from ..store import RESULTS
from ..store.record import Record
from ..store.stored_study import stored_study
from ..study.loader import BUILT_IN, StudyFile, StudySource, load_study


def results_named(study: StudySource) -> Path | None:
    """The HDF5 file, if `study` is one or its folder."""
    if isinstance(study, Mapping) or study in BUILT_IN:
        return None
    path = Path(study, RESULTS) if Path(study).is_dir() else Path(study)
    return path if path.suffix in (".h5", ".hdf5") and path.is_file() else None


def recall(
    results: Path, assignments: Sequence[str], frames: Mapping[str, Any] | None
) -> StudyFile:
    with catch_warnings(action="ignore"), Record(results) as record:  # the job reports damage
        catalogue = record.catalogue
    try:
        return load_study(stored_study(catalogue), assignments, frames)
    except InputError as error:
        hint = "\nThese results were made with plug-ins. Give --plugin FILE, or import them first."
        raise InputError(str(error) + hint * bool(catalogue.sources)) from None


def name_of(results: Path) -> str:
    return results.resolve().parent.name if results.name == RESULTS else results.stem


def folder_of(results: Path) -> Path:
    if results.name != RESULTS:
        raise InputError(
            f"{results} cannot be extended under that name. `cgp-hpc merge FOLDER {results}` makes "
            "a results folder of it, and --out FOLDER runs its study afresh."
        )
    return results.parent
