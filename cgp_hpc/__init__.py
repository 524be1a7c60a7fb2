"""Genetic-programming studies on a laptop or a cluster."""

from importlib import import_module
from typing import Any

__version__ = "0.2.0"

# Imported on first use, so that a worker rank or `--help` loads only what it needs.
_HOMES = {
    "CGPClassifier": ".models.estimator",
    "CGPRegressor": ".models.estimator",
    "FormulaClassifier": ".models.formula_estimator",
    "FormulaRegressor": ".models.formula_estimator",
    "Model": ".models.model",
    "load_analysis": ".api.results",
    "load_fronts": ".store.frames",
    "load_model": ".store.evolved",
    "load_test_rows": ".store.evolved",
    "load_runs": ".store.frames",
    "load_traces": ".store.frames",
    "merge": ".api.merging",
    "plan": ".api.planning",
    "rank": ".analysis.ranking",
    "run": ".api.running",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    import_module(".registry", __name__).load_installed()
    return getattr(import_module(_HOMES[name], __name__), name)
