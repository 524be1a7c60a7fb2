"""Selection and ranking for a study. Neither is ever made from incomplete runs."""

from collections.abc import Iterator
from pathlib import Path
from warnings import catch_warnings

import numpy as np

from ..store.format import RANKING
from ..store.ledger import Ledger
from ..store.record import Record
from ..study.identity import TUNING, Condition, seed_from
from ..study.merits import merits_by_cost, worst_if_nan
from ..study.protocol import PROTOCOLS
from .finals import Finals
from .posterior import Contest, as_rows, summarise
from .scales import Sampling


def open_contest(ledger: Ledger, condition: Condition, backend: str) -> Contest | None:
    """The selection that this condition is ready for, if it still needs one."""
    if condition in ledger.chosen or not ledger.is_tuned_through(condition):
        return None
    rounds, grid, start = ledger.rounds(condition), ledger.grid, 0
    merits = np.full((grid.instances[TUNING], len(rounds[0])), np.nan)
    for rivals, (_, end) in zip(rounds, grid.rounds(condition), strict=True):
        merits[start:end, np.isin(rounds[0], rivals)] = ledger.merits(rivals).T[start:]
        start = end
    backend = "gibbs" if grid.is_raced(condition) else backend  # cmpbayes needs whole rankings
    name, seed = ledger.catalogue.contests[condition], int(grid.contest(condition), 16)
    return Contest(name, seed, rounds[0], merits, backend)


def final_merits(finals: Finals, conditions: list[Condition]) -> np.ndarray | None:
    """[instance, condition]. A repeat's runs share their rows, so they count as one instance."""
    scale = finals.scales[conditions[0].dataset]
    runs = finals.record.runs[np.array([finals.rows[one].ravel() for one in conditions])]
    merits = runs["test_score"]
    if scale.by_cost:
        merits = merits_by_cost(merits, runs["evaluations"], runs["solved"])
    if scale.sampling == Sampling.RUNS or not PROTOCOLS[finals.grid.design.protocol].pools_folds:
        return worst_if_nan(merits).T
    if scale.by_cost:
        return merits.reshape(len(conditions), -1, finals.grid.design.folds).mean(axis=2).T
    known = [finals.scores[one].by_repeat for one in conditions if one in finals.scores]
    return worst_if_nan(known).T if len(known) == len(conditions) else None


def _rankings(finals: Finals, backend: str, prior: float) -> Iterator[np.ndarray]:
    for kind, conditions in finals.grid.groups():
        is_complete = all(one in finals.rows for one in conditions)
        if is_complete and (merits := final_merits(finals, conditions)) is not None:
            seed = seed_from(finals.grid.design.seed, conditions)
            configs = [finals.ledger.chosen[condition] for condition in conditions]
            summary = summarise(merits, seed, backend, prior)
            yield as_rows(summary, RANKING, kind=kind, config=configs)


def rank_conditions(finals: Finals, backend: str, prior: float = 1.0) -> np.ndarray:
    """Rank each group of conditions whose runs are complete."""
    return np.concatenate([np.empty(0, RANKING), *_rankings(finals, backend, prior)])


def rank_stored(folder: Path, backend: str) -> np.ndarray:
    with catch_warnings(action="ignore"), Record(folder) as record:  # the writer reports damage
        return rank_conditions(Finals(record), backend)
