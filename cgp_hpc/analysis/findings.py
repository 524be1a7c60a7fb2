"""Every analysis of a results folder, as DataFrames that are worked out on first use."""

from functools import cached_property
from typing import Self

import pandas as pd

from ..registry import TASKS
from ..store.format import join
from ..store.frames import Folder, details_frame, with_configs
from ..store.ledger import Ledger
from ..store.record import Record
from ..study.identity import TUNING, Config
from ..study.protocol import PROTOCOLS
from ..study.schema import Reporting
from ..study.splits import share_tested
from . import convergence, fronts, summary
from .stages import rank_conditions
from .summary import CONDITION

OTHER_PRIORS = (0.25, 4.0)


def _labels(candidates: list[Config]) -> list[str]:
    """Each candidate, named by the settings that are tuned."""
    values = [config.settings.values() for config in candidates]
    tuned = [key for key in values[0] if len({one[key] for one in values}) > 1]
    return [", ".join(f"{key}={one[key]}" for key in tuned) for one in values]


class Analysis:
    """Only conditions whose runs are complete are included. docs/analysis.md has the methods."""

    def __init__(self, record: Record) -> None:
        self.record, self.grid, self.ledger = record, record.catalogue.grid, Ledger(record)
        self.options = Reporting.model_validate(record.catalogue.options["report"])
        self.is_partial = not all(map(self.ledger.is_complete, self.grid.candidates))
        self.runs = summary.final_runs(record, self.ledger)
        self.layout = summary.group_layout(self.ledger)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.record.__exit__()

    @cached_property
    def ranking(self) -> pd.DataFrame:
        """With the sampler's diagnostics, `ess` and `rhat`."""
        rows = self.record.ranking
        groups = (group for _, group in self.grid.groups())
        if len(rows) != sum(len(one) for one in groups if all(map(self.ledger.is_complete, one))):
            rows = rank_conditions(self.ledger, "gibbs")
        table = with_configs(rows, self.record)
        return table.drop(columns=["config", "nodes", "settings", "tuning_apart"])

    @cached_property
    def tables(self) -> pd.DataFrame:
        """The paper's tables: one for each `kind`, stacked."""
        keys = ["kind", *CONDITION]
        table = self.layout[keys].merge(summary.summarise_conditions(self.runs), on=CONDITION)
        table = table.merge(self.ranking[[*keys, "weight", "p_top"]], "left", keys)
        return table.assign(protocol=self.grid.design.protocol)

    @cached_property
    def sensitivity(self) -> pd.DataFrame:
        """Each ranking under a weaker and a stronger prior than the flat one."""
        table = self.ranking.drop(columns=["weight_low", "weight_high"])
        for prior in OTHER_PRIORS:
            other = rank_conditions(self.ledger, "gibbs", prior)
            table[f"weight_prior_{prior:g}"] = other["weight"]
            table[f"p_top_prior_{prior:g}"] = other["p_top"]
        return table

    @cached_property
    def candidates(self) -> pd.DataFrame:
        """Every tuned candidate, with its mean tuning score and its posterior weight."""
        selections = self.ledger.selections
        conditions = [one for one in self.grid.candidates if one in selections]
        rows = join("selections", (selections[one] for one in conditions))
        table = with_configs(rows, self.record).drop(columns=["config", "digest", "contest"])
        table["test_mean"] = [
            self.ledger.results(row, TUNING)["test_score"].mean() for row in rows["config"]
        ]
        candidates = self.grid.candidates
        table["setting"] = [label for one in conditions for label in _labels(candidates[one])]
        return table.drop(columns=["settings", "tuning_apart"])

    @cached_property
    def selection(self) -> pd.DataFrame:
        """What was selected. `plausible` candidates together have a 90 % chance of being best."""
        rows = []
        for _, table in self.candidates.groupby(CONDITION, sort=False):
            table = table.sort_values("p_top", ascending=False)
            plausible = int((table["p_top"].cumsum() < 0.9).sum()) + 1
            chosen = table[table["selected"]].iloc[0].to_dict()
            rows.append(chosen | {"candidates": len(table), "plausible": plausible})
        shown = ["setting", "test_mean", "weight", "weight_low", "weight_high", "p_top"]
        return pd.DataFrame(
            rows, columns=[*CONDITION, *shown, "candidates", "plausible", "ess", "rhat"]
        )

    @cached_property
    def effects(self) -> pd.DataFrame:
        from .effects import Setup, effects

        datasets = {name: self.record.dataset(name) for name in self.grid.datasets}
        setup = Setup(
            PROTOCOLS[self.grid.design.protocol].paired_folds,
            self.options.margin,
            {name: share_tested(one, self.grid.design.folds) for name, one in datasets.items()},
            {name for name, one in datasets.items() if one.holdout},
        )
        return effects(self.layout, self.runs, setup)

    @cached_property
    def solving(self) -> pd.DataFrame:
        return summary.solving(self.runs[self.runs["nodes"] > 0])

    @cached_property
    def attributes(self) -> pd.DataFrame:
        inputs = details_frame(self.record, "inputs", self.runs.index.to_numpy())
        return summary.attribute_use(self.runs, inputs)

    @cached_property
    def _convergence(self) -> tuple[pd.DataFrame, pd.DataFrame]:
        traces = self.record.details("traces", self.runs.index.to_numpy())
        return convergence.curves_and_shapes(
            self.runs, dict(zip(self.runs.index, traces, strict=True))
        )

    @property
    def curves(self) -> pd.DataFrame:
        return self._convergence[0]

    @property
    def shapes(self) -> pd.DataFrame:
        return self._convergence[1]

    @cached_property
    def tree_runs(self) -> pd.DataFrame:
        return self.runs[self.runs["n_fronts"] > 0]

    @cached_property
    def fronts(self) -> pd.DataFrame:
        members = details_frame(self.record, "fronts", self.tree_runs.index.to_numpy())
        return members.astype({"run_id": str}).merge(self.tree_runs[["run_id", *CONDITION]])

    @cached_property
    def poster(self) -> pd.DataFrame:
        """Tree GP's held-out and verification hits."""
        runs = self.tree_runs[self.tree_runs["dataset"].isin(self.tested_datasets)]
        if runs.empty:
            return pd.DataFrame(columns=CONDITION)
        from ..runs.execute import prepare

        def perfect(row: int) -> int:
            run = self.record.run(self.record.runs[row])
            test = prepare(run, self.record.dataset(run.config.condition.dataset)).test
            return test.metric.hits(test.targets)

        splits = runs[["dataset", "repeat", "fold"]].drop_duplicates()
        runs = runs.merge(splits.assign(perfect=splits.index.map(perfect)))
        members = self.fronts[self.fronts["run_id"].isin(runs["run_id"])]
        table = fronts.poster_table(runs, members, self.options.target_hits)
        return self.layout[CONDITION].drop_duplicates().merge(table)

    @cached_property
    def tested_datasets(self) -> list[str]:
        """Those whose runs are tested on rows that they did not train on."""
        names = self.grid.datasets
        return [name for name in names if TASKS[self.record.dataset(name).task].splits_rows]


def load_analysis(folder: Folder) -> Analysis:
    """It keeps the results open for reading; use it in a `with` block to close them."""
    return Analysis(Record(folder))
