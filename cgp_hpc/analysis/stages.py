"""Selection and ranking for a study. Neither is ever made from incomplete runs."""

from collections.abc import Iterator

import numpy as np

from ..store.format import RANKING
from ..store.ledger import Ledger
from ..study.identity import FINAL, TUNING, Condition, seed_from
from .posterior import Contest, as_rows, summarise


def _score_table(ledger: Ledger, configs: list[int], stage: str) -> np.ndarray:
    """[instance, candidate], with NaN as the worst of scores."""
    return np.fmax([ledger.results(config, stage)["test_score"] for config in configs], -np.inf).T


def open_contest(ledger: Ledger, condition: Condition, backend: str) -> Contest | None:
    """The selection that this condition is ready for, if it still needs one."""
    if condition in ledger.chosen or not ledger.is_tuned_through(condition):
        return None
    name, configs = ledger.catalogue.contests[condition], ledger.tuned_configs(condition)
    seed = int(ledger.grid.contest(condition), 16)
    return Contest(name, seed, configs, _score_table(ledger, configs, TUNING), backend)


def _rankings(ledger: Ledger, backend: str, prior: float) -> Iterator[np.ndarray]:
    for kind, conditions in ledger.grid.groups():
        if all(map(ledger.is_complete, conditions)):
            configs = [ledger.chosen[condition] for condition in conditions]
            scores = _score_table(ledger, configs, FINAL)
            summary = summarise(
                scores, seed_from(ledger.grid.design.seed, conditions), backend, prior
            )
            yield as_rows(summary, RANKING, kind=kind, config=configs)


def rank_conditions(ledger: Ledger, backend: str, prior: float = 1.0) -> np.ndarray:
    """Rank each group of conditions whose runs are complete."""
    return np.concatenate([np.empty(0, RANKING), *_rankings(ledger, backend, prior)])
