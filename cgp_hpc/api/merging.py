"""Join results folders into a new one."""

import os
from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from itertools import chain
from pathlib import Path

from ..analysis.posterior import require_backend
from ..errors import InputError
from ..store import RESULTS, Folder
from ..store.ledger import Ledger
from ..store.merged import Merged, Records
from ..store.merged_study import disagreement
from ..store.record import Record
from ..store.writer import Writer
from .pipeline import analyse
from .results import Results, load_analysis, save_tables


def _require_apart(out: Path, folder: Path) -> None:
    source, target = folder.resolve(), out.resolve()
    if source in (target, *target.parents, target / RESULTS):
        raise InputError(
            f"merging into {out} would change {folder}, which is merged. Name a new folder first, "
            "and then those to merge."
        )


def _notes(records: Records, merged: Merged, ledger: Ledger, out: Path) -> Iterator[str]:
    copies = sum(len(one.runs) for one in records.values()) - len(merged.runs)
    repeated = f"; {copies:,} more were copies of these" if copies else ""
    yield f"Merged {len(merged.runs):,} runs into {out}{repeated}."
    for section in ("ranking", "report"):
        for key in merged.catalogue.options[section]:
            given = {name: one.catalogue.options[section] for name, one in records.items()}
            values = ((name, one[key]) for name, one in given.items() if key in one)
            yield from (
                f"{one}. The first holds." for one in disagreement(f"{section}.{key}", values)
            )
    if superseded := int(ledger.superseded(merged.runs).sum()):
        yield f"{superseded:,} runs are superseded: they are kept, but the study does not use them."
    if missing := sum(ledger.grid.count_runs()) - sum(ledger.count_done()):
        yield f"The merged study lacks {missing:,} runs. `cgp-hpc {out / RESULTS}` makes them."


def merge_folders(out: Folder, folders: Iterable[Folder]) -> list[str]:
    """Write the merged record, select and rank. Return what the user should know."""
    out = Path(out).expanduser()
    with ExitStack() as stack:
        records: Records = {}
        for folder in dict.fromkeys(os.fspath(one) for one in folders):
            _require_apart(out, path := Path(folder).expanduser())
            records[folder] = stack.enter_context(Record(path))
        if not records:
            raise InputError("name the new folder, and then those to merge")
        merged = Merged(records)
        require_backend(merged.catalogue.options["ranking"]["backend"])
        with Writer(out) as writer:
            writer.adopt(merged)
    analyse(out)
    with Record(out) as record:
        return list(_notes(records, merged, Ledger(record), out))


def merge(out: Folder, *folders: Folder | Iterable[Folder]) -> Results:
    """Join results folders into `out`, leaving them as they are. docs/merging.md has the rules."""
    lists = ([one] if isinstance(one, str | os.PathLike) else one for one in folders)
    print(*merge_folders(out, chain.from_iterable(lists)), sep="\n")
    save_tables(results := load_analysis(Path(out).expanduser()))
    return results
