"""`status`."""

from argparse import Namespace
from collections import Counter

from ..store.ledger import Ledger
from ..store.record import Record


def status(arguments: Namespace) -> int:
    with Record(arguments.folder) as record:
        ledger, grid, runs = Ledger(record), record.catalogue.grid, record.runs
        done, planned = ledger.count_done(), grid.count_runs()
        state = "damaged" if record.damage else "complete" if done == planned else "incomplete"
        print(f"{arguments.folder} ({grid.design.protocol} protocol): {state}")
        print(f"committed: {len(runs):,} runs, {runs['cpu_seconds'].sum() / 3600:.3g} core-hours")
        for stage, count, total in zip(("tuning", "final"), done, planned, strict=True):
            if total:
                print(f"{stage}: {count:,} of {total:,} runs")
        conditions = ledger.grid.candidates
        print(
            f"conditions: {sum(map(ledger.is_complete, conditions))} of {len(conditions)} complete"
        )
        if superseded := int(ledger.superseded(runs).sum()):
            print(f"superseded: {superseded:,} runs")

        latest = {run_id: row for row, run_id in enumerate(record.failures["run_id"].tolist())}
        rows = [latest[run_id] for run_id in latest.keys() - runs["run_id"].tolist()]
        texts = Counter(text.tobytes().decode() for text in record.details("tracebacks", rows))
        if rows:
            print(f"failed: {len(rows):,} runs")
        for text, count in texts.most_common(3):
            print(f"\n{count:,} of them:\n{text}", end="")
        return 1 if record.damage else 0
