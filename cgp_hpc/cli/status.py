"""`status`."""

from argparse import Namespace
from collections import defaultdict

from ..scheduling.progress import describe_failed
from ..store.ledger import Ledger
from ..store.record import Record

MOST_SHOWN = 3  # causes, and runs of each


def _show_failures(record: Record) -> None:
    latest = {run_id: row for row, run_id in enumerate(record.failures["run_id"].tolist())}
    rows = sorted(latest[run_id] for run_id in latest.keys() - record.runs["run_id"].tolist())
    causes = defaultdict(list)
    for row, text in zip(rows, record.details("tracebacks", rows), strict=True):
        causes[text.tobytes().decode()].append(record.failures[row])
    if rows:
        print(f"failed: {len(rows):,} runs")
    for cause, failed in sorted(causes.items(), key=lambda item: -len(item[1]))[:MOST_SHOWN]:
        print(f"\n{len(failed):,} of them:")
        for one in failed[:MOST_SHOWN]:
            print(f"  {describe_failed(one, record.configs)}")
        print("  ...\n" * (len(failed) > MOST_SHOWN) + cause, end="")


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

        _show_failures(record)
        return 1 if record.damage else 0
