"""What the Pareto fronts of tree GP show."""

import numpy as np
import pandas as pd

from .summary import CONDITION


def _per_run(front: pd.DataFrame, target: int | None) -> pd.Series:
    """Among equals, the earliest generation and then the smallest program counts."""
    highest = front.loc[front["hits"].idxmax()]
    reached = front[front["hits"] >= (target or np.inf) - 1e-6]
    first = reached.iloc[0] if len(reached) else pd.Series({"size": np.nan, "generation": np.nan})
    kept = front[front["position"] >= 0]
    varies = kept["size"].nunique() > 2 and kept["test_score"].nunique() > 1
    ranks = kept[["size", "test_score"]].rank(na_option="top")
    return pd.Series(
        {
            "start_hits": front.loc[front["generation"] == 0, "hits"].iloc[-1],
            "highest_hits": highest["hits"],
            "highest_size": highest["size"],
            "highest_generation": highest["generation"],
            "first_size": first["size"],
            "first_generation": first["generation"],
            "reached_target": float(len(reached) > 0) if target else np.nan,
            "size_score_correlation": ranks["size"].corr(ranks["test_score"]) if varies else np.nan,
        }
    )


def poster_table(runs: pd.DataFrame, fronts: pd.DataFrame, target: int | None) -> pd.DataFrame:
    """Means over runs. `held_out` is honest; the `highest` columns pick by the held-out rows.

    `runs` needs `perfect`, the hits of a perfect score on each run's test rows.
    """
    runs = runs.set_index("run_id")
    fronts = fronts.astype({"run_id": str})
    fronts["hits"] = fronts["test_score"] * fronts["run_id"].map(runs["perfect"])
    table = runs[[*CONDITION, "perfect"]].assign(
        held_out_hits=runs["test_score"] * runs["perfect"], held_out_size=runs["active_nodes"]
    )
    table = table.join(fronts.groupby("run_id").apply(_per_run, target))
    return table.groupby(CONDITION, as_index=False).mean()
