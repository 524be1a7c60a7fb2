"""Selection and ranking for a study. Neither is ever made from incomplete runs."""

from collections.abc import Iterator
from pathlib import Path
from warnings import catch_warnings

import numpy as np

from ..store.format import RANKING
from ..store.ledger import Ledger
from ..store.record import Record
from ..study.identity import TUNING, Condition, seed_from
from ..study.protocol import PROTOCOLS
from .finals import Finals
from .posterior import Contest, as_rows, summarise
from .scales import Sampling


def _worst_if_nan(scores: object) -> np.ndarray:
    return np.fmax(np.array(scores), -np.inf)


def merits_by_cost(scores: np.ndarray, evaluations: np.ndarray, solved: np.ndarray) -> np.ndarray:
    """How many runs each one beats on its instance. All are [candidate, instance].

    The first to solve is best. After those that solve within the shortest budget, score decides.
    """
    budget = evaluations[~solved].min(initial=evaluations.max())
    times = np.where(solved & (evaluations <= budget), evaluations, np.inf)
    scores = np.where(np.isinf(times), _worst_if_nan(scores), 0)
    beaten = [
        ((time < times) | ((time == times) & (score > scores))).sum(axis=0)
        for time, score in zip(times, scores, strict=True)
    ]
    return np.array(beaten, float)


def open_contest(ledger: Ledger, condition: Condition, backend: str) -> Contest | None:
    """The selection that this condition is ready for, if it still needs one."""
    if condition in ledger.chosen or not ledger.is_tuned_through(condition):
        return None
    name, configs = ledger.catalogue.contests[condition], ledger.tuned_configs(condition)
    runs = np.array([ledger.results(config, TUNING) for config in configs])
    merits = _worst_if_nan(runs["test_score"])
    if condition.dataset in ledger.grid.by_cost:
        merits = merits_by_cost(merits, runs["evaluations"], runs["solved"])
    return Contest(name, int(ledger.grid.contest(condition), 16), configs, merits.T, backend)


def final_merits(finals: Finals, conditions: list[Condition]) -> np.ndarray | None:
    """[instance, condition]. A repeat's runs share their rows, so they count as one instance."""
    scale = finals.scales[conditions[0].dataset]
    runs = finals.record.runs[np.array([finals.rows[one].ravel() for one in conditions])]
    merits = runs["test_score"]
    if scale.by_cost:
        merits = merits_by_cost(merits, runs["evaluations"], runs["solved"])
    if scale.sampling == Sampling.RUNS or not PROTOCOLS[finals.grid.design.protocol].pools_folds:
        return _worst_if_nan(merits).T
    if scale.by_cost:
        return merits.reshape(len(conditions), -1, finals.grid.design.folds).mean(axis=2).T
    known = [finals.scores[one].by_repeat for one in conditions if one in finals.scores]
    return _worst_if_nan(known).T if len(known) == len(conditions) else None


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
