"""Every analysis of a results folder, as DataFrames that are worked out on first use."""

from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd

from ..store.format import join
from ..store.frames import details_frame, with_configs
from ..store.record import Record
from ..study.identity import TUNING, Condition
from ..study.schema import Reporting
from ..study.splits import split_rows
from . import fronts, summary
from .convergence import Convergence
from .finals import Finals
from .samples import Sample, sample_of
from .scales import Sampling
from .stages import rank_conditions
from .summary import CONDITION, as_label, tuned_values

OTHER_PRIORS = (0.25, 4.0)


class Analysis:
    """Only conditions whose runs are complete are included. docs/analysis.md has the methods.

    What needs SciPy is imported on use, since printing the tables needs none of it.
    """

    def __init__(self, record: Record) -> None:
        self.record, self.finals = record, Finals(record)
        self.grid, self.ledger, self.scales = (
            record.catalogue.grid,
            self.finals.ledger,
            self.finals.scales,
        )
        self.options = Reporting.model_validate(record.catalogue.options["report"])
        self.is_partial = len(self.finals.rows) < len(self.grid.candidates)
        self.runs = summary.final_runs(self.finals)
        self.layout = summary.group_layout(self.grid)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.record.__exit__()

    @cached_property
    def ranking(self) -> pd.DataFrame:
        """With the sampler's diagnostics, `ess` and `rhat`."""
        rows, built = self.record.ranking, self.record.built
        is_by_fold = built and built.file.attrs["format_version"] == 1  # and so overconfident
        groups = (group for _, group in self.grid.groups())
        expected = sum(len(one) for one in groups if all(map(self.ledger.is_complete, one)))
        if is_by_fold or len(rows) != expected:
            rows = rank_conditions(self.finals, "gibbs")
        table = with_configs(rows, self.record)
        return table.drop(columns=["config", "nodes", "settings", "tuning_apart"])

    @cached_property
    def tables(self) -> pd.DataFrame:
        """The paper's tables: one for each `kind`, stacked."""
        keys = ["kind", *CONDITION]
        rows = [summary.summarise(self.finals, one) for one in self.finals.rows]
        table = self.layout[keys].merge(pd.DataFrame(rows, columns=summary.SUMMARY), on=CONDITION)
        table = table.merge(self.ranking[[*keys, "weight", "p_top"]], "left", keys)
        return table.assign(protocol=self.grid.design.protocol)

    @cached_property
    def sensitivity(self) -> pd.DataFrame:
        """Each ranking under a weaker and a stronger prior than the flat one."""
        table = self.ranking.drop(columns=["weight_low", "weight_high"])
        for prior in OTHER_PRIORS:
            other = rank_conditions(self.finals, "gibbs", prior)
            table[f"weight_prior_{prior:g}"] = other["weight"]
            table[f"p_top_prior_{prior:g}"] = other["p_top"]
        return table

    @cached_property
    @np.errstate(all="ignore")
    def candidates(self) -> pd.DataFrame:
        """Every tuned candidate, with the means of its tuning runs and its posterior weight."""
        selections = self.ledger.selections
        conditions = [one for one in self.grid.candidates if one in selections]
        rows = join("selections", (selections[one] for one in conditions))
        table = with_configs(rows, self.record).drop(columns=["config", "digest", "contest"])
        runs = [self.ledger.results(row, TUNING) for row in rows["config"]]
        signs = [self.scales[name].sign for name in table["dataset"]]
        table["test_mean"] = np.multiply(signs, [one["test_score"].mean() for one in runs])
        table["runs"] = list(map(len, runs))
        table["solved"] = [one["solved"].mean() for one in runs]
        table["mean_evaluations"] = [one["evaluations"].mean() for one in runs]
        tuned = [values for one in conditions for values in tuned_values(self.grid, one)]
        table["setting"], table["tuned"] = list(map(as_label, tuned)), tuned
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
    def samples(self) -> dict[Condition, Sample]:
        is_compared, finals = bool(self.grid.groups()), self.finals
        return {one: sample_of(finals, self._convergence, one, is_compared) for one in finals.rows}

    @cached_property
    def effects(self) -> pd.DataFrame:
        from .cost import rank_tests
        from .effects import effects

        table = effects(self.layout, self.samples, self.scales, self.options.margin)
        return table.assign(p_rank=rank_tests(table, self.layout, self.samples))

    @cached_property
    def across(self) -> pd.DataFrame:
        from .across import across

        return across(self.layout, self.effects, self.scales)

    @cached_property
    def solving(self) -> pd.DataFrame:
        from .cost import solving

        return solving(self.runs, self.samples, self.scales)

    @cached_property
    def attributes(self) -> pd.DataFrame:
        from .attributes import COLUMNS, attribute_use

        table = pd.DataFrame(attribute_use(self.finals), columns=COLUMNS)
        return table.sort_values(CONDITION, ignore_index=True)

    @cached_property
    def _convergence(self) -> Convergence:
        return Convergence(self.finals)

    @cached_property
    def curves(self) -> pd.DataFrame:
        return self._convergence.curves()

    @cached_property
    def shapes(self) -> pd.DataFrame:
        return self._convergence.shapes()

    @cached_property
    def tree_runs(self) -> pd.DataFrame:
        return self.runs[self.runs["n_fronts"] > 0]

    @cached_property
    def fronts(self) -> pd.DataFrame:
        members = details_frame(self.record, "fronts", self.tree_runs.index.to_numpy())
        return members.astype({"run_id": str}).merge(self.tree_runs[["run_id", *CONDITION]])

    @cached_property
    def poster(self) -> pd.DataFrame:
        """Tree GP's held-out and verification hits, on the data sets that have classes to hit."""
        metrics = {
            name: metric
            for name in self.tested_datasets
            if self.record.dataset(name).classes and (metric := self.scales[name].definition)
        }
        if (runs := self.tree_runs[self.tree_runs["dataset"].isin(metrics)]).empty:
            return pd.DataFrame(columns=CONDITION)

        def perfect(row: int) -> int:
            run = self.record.run(self.record.runs[row])
            dataset = self.record.dataset(name := run.config.condition.dataset)
            targets = dataset.labels[split_rows(run, dataset).test]
            return int(metrics[name].hits(targets))

        splits = runs[["dataset", "repeat", "fold"]].drop_duplicates()
        runs = runs.merge(splits.assign(perfect=splits.index.map(perfect)))
        members = self.fronts[self.fronts["run_id"].isin(runs["run_id"])]
        table = fronts.poster_table(runs, members, self.options.target_hits)
        return self.layout[CONDITION].drop_duplicates().merge(table)

    @cached_property
    def tested_datasets(self) -> list[str]:
        """Those whose runs are tested on rows that they did not train on."""
        return [name for name, scale in self.scales.items() if scale.sampling != Sampling.RUNS]
