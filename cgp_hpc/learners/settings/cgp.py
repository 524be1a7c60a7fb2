"""The settings of Cartesian GP, and what a search costs."""

import math
from dataclasses import dataclass

from ...data.dataset import Dataset
from ...registry import CROSSOVERS, FUNCTIONS, LOSSES, METRICS, MUTATIONS, SELECTIONS
from .base import Settings, Workload, limit, named, numbers, setting

# Microseconds, fitted by least squares to the logarithms of timed runs. See docs/performance.md.
COSTS = {
    "offspring": 0.3,
    "hit": 0.059,  # each gene
    "node": 0.036,  # each that is computed
    "rewire": 1.8e-4,  # the last four: for each node of the genome
    "reorder": 0.035,
    "sort": 0.029,
    "copy": 0.0036,
}
LANE_COSTS = {"circuit": 3.6e-4, "classification": 9.5e-5, "regression": 2e-4}  # for each node
SORTED_ROWS = {"classification": 0.55}  # on its lanes, where the telling rows are tried first
CONE = 0.073  # the share of the active nodes that depend on one of them
MOST_DAG_NODES = 100_000  # one offspring takes time in the square of the nodes
LEAST_SKIP_RATE = 1e-5  # silent offspring use up no evaluations, so below this a run may never end


@dataclass(frozen=True)
class CgpSettings(Settings):
    learner = "cgp"
    module = ".cgp"

    score: str = named("balanced_accuracy", METRICS, lambda metric: metric.objective)
    nodes: int = setting(500, 1, 1_000_000)
    iterations: int = setting(100_000, 1)
    evaluations: int = limit()  # a budget in place of `iterations`
    parents: int = setting(1, 1, 100)
    offspring: int = setting(4, 1, 1000)
    functions: tuple[str, ...] = named(
        ("add", "cos", "div", "exp", "log", "mul", "sin", "sub"),
        FUNCTIONS,
        lambda function: function.arity <= 2,
    )
    constants: tuple[float, ...] = numbers()
    levels_back: int = limit(high=1_000_000)
    mutation: str = named("single", MUTATIONS)
    mutation_rate: float = setting(0.03, 1e-9, 1)
    neutral_drift: bool = setting(True)
    reorder: bool = setting(False)
    solved_error: float = setting(0.01, 0, 1e76)  # up to the square of a float32
    dag: bool = setting(False)
    selection: str = named("plus", SELECTIONS)
    population: int = setting(50, 2, 10_000)
    elites: int = setting(1, 1, 9_999)
    tournament_size: int = setting(4, 1, 1000)
    crossover: str = named("none", CROSSOVERS, lambda _: True)
    crossover_rate: float = setting(0.9, 0, 1)
    crossover_points: int = setting(2, 1, 1_000_000)
    loss: str = named("score", LOSSES, lambda _: True)

    @property
    def _generational(self) -> bool:
        return self.selection != "plus"

    @property
    def mates(self) -> bool:
        return self._generational or self.crossover != "none"

    @property
    def has_rate(self) -> bool:
        """A plug-in takes a built-in setting by naming it."""
        named = MUTATIONS.settings.get(self.mutation, ["mutation_rate"])
        return "mutation_rate" in named and self.mutation not in ("single", "single_gene")

    @property
    def n_parents(self) -> int:
        return self.population if self._generational else self.parents

    @property
    def n_offspring(self) -> int:
        return self.population - self.elites if self._generational else self.offspring

    @property
    def _founders(self) -> int:
        """The random genomes at the start, which count as evaluations."""
        return self.population if self._generational else self.parents + self.offspring

    @property
    def generations(self) -> int:
        """Under Skip, a budget in evaluations lasts longer than this."""
        if self.evaluations:
            return (self.evaluations - self._founders) // self.n_offspring
        return self.iterations

    def without_effect(self) -> dict[str, str]:
        has_cuts = "crossover_points" in CROSSOVERS.settings.get(self.crossover, [])
        needs = [
            ("mutation_rate", self.has_rate, "a mutation that has a rate"),
            ("iterations", not self.evaluations, "no budget in evaluations"),
            ("parents offspring", not self._generational, "selection: plus"),
            ("population elites tournament_size", self._generational, "selection: tournament"),
            ("crossover_rate", self.crossover != "none", "a crossover"),
            ("crossover_points", has_cuts or self.crossover == "n_point", "crossover: n_point"),
        ]
        idle = {key: need for keys, met, need in needs if not met for key in keys.split()}
        return super().without_effect() | idle

    def conflict(self) -> str | None:
        reaching = {"reorder": self.reorder, "dag": self.dag}
        reaching["crossover: subgraph"] = self.crossover == "subgraph"
        for name, used in reaching.items():
            if used and self.levels_back:
                return f"{name} would put nodes beyond levels_back; use one or the other"
        if self.reorder and self.dag:
            return "with dag the order means nothing, so reorder would not either"
        if self.mates and (self.dag or self.mutation in ("skip", "accumulate")):
            name = "dag" if self.dag else f"mutation: {self.mutation}"
            return f"{name} needs selection: plus, and no crossover"
        if self.crossover != "none" and self.n_parents < 2:
            return "crossover needs at least 2 parents, or selection: tournament"
        if self.crossover == "n_point" and self.crossover_points > self.nodes:
            return "crossover_points must be at most nodes"
        if self.n_offspring < 1:
            return "elites must be fewer than the population"
        if self.dag and self.nodes > MOST_DAG_NODES:
            return f"with dag, nodes must be at most {MOST_DAG_NODES:,}"
        if self.mutation == "skip" and self.mutation_rate < LEAST_SKIP_RATE:
            return f"with mutation: skip, mutation_rate must be at least {LEAST_SKIP_RATE}"
        if self.solved_error > 1 and not METRICS[self.score].is_error:
            return f"solved_error should be at most 1, since it is 1 less the {self.score}"
        if self.generations < 1:
            return f"evaluations must be at least {self._founders + self.n_offspring}"
        return None

    def unsuitable(self, dataset: Dataset) -> str | None:
        if cause := super().unsuitable(dataset):
            return cause
        metric = METRICS[self.score]
        if metric.is_error and 0 < (error := -metric.chance(dataset.labels)) <= self.solved_error:
            return (
                f"solved_error: a constant already meets {self.solved_error:g}, since its "
                f"{metric.title} is {error:.3g}; give a smaller one"
            )
        return None

    def _active_nodes(self, work: Workload) -> float:
        """Unless something draws nodes together, most are too far from the outputs to be read."""
        if self.reorder or self.dag or self.levels_back:
            return 0.6 * self.nodes
        return min(self.nodes, 1.5 * math.sqrt(self.nodes * max(2, work.outputs)))

    def _lanes(self, work: Workload) -> float:
        """The float32 values in a node's column. A circuit has 32 rows in each."""
        return work.rows / (32 if METRICS[self.score].task == "circuit" else 1)

    def _hits(self, active: float) -> tuple[float, float, float]:
        """For each evaluation: the genes that are hit, the active ones, and the offspring made."""
        if not self.has_rate:
            is_eager = self.dag or self.mates or self.mutation == "single_gene"
            return (self.nodes / active if is_eager else 1), 1, 1
        repeats = self.mutation == "accumulate" or (self.mutation == "skip" and self.evaluations)
        rounds = -1 / math.expm1(-3 * active * self.mutation_rate) if repeats else 1
        share = 3 * self.mutation_rate * rounds
        return share * self.nodes, share * active, rounds if self.mutation == "skip" else 1

    def seconds(self, work: Workload) -> float:
        active, lanes = self._active_nodes(work), self._lanes(work)
        (hits, active_hits, made), task = self._hits(active), METRICS[self.score].task
        if self.mates:  # every active node is computed on every row
            computed, upkeep = active, COSTS["copy"] * self.nodes
        else:  # a loser is found out on the rows that the best constant answer gets wrong
            computed = active * (1 - (1 - CONE) ** active_hits)
            lanes *= work.difficulty * SORTED_ROWS.get(task, 1)
            moved = self.nodes * (self.reorder or self.dag) * self.parents / self.offspring
            upkeep = COSTS["reorder" if self.reorder else "sort"] * moved
        lane_cost = LANE_COSTS.get(task, LANE_COSTS["regression"])
        microseconds = (
            made * (COSTS["offspring"] + upkeep)
            + hits * (COSTS["hit"] + COSTS["rewire"] * self.nodes * self.dag)
            + computed * (COSTS["node"] + lane_cost * lanes)
        )
        return 1e-6 * self.n_offspring * (self.generations * microseconds + 0.2 * self.nodes)

    def memory(self, work: Workload) -> float:
        active, column = self._active_nodes(work), 4 * self._lanes(work) + 256
        if self.mates:  # one genome's columns; the pool and the founders; the final programs
            genomes = self.n_parents + self.n_offspring
            members = 24 * self.nodes * genomes + (45 * active + 2000) * self.n_parents
            return column * min(self.nodes, 3 * active) + 150 * self.nodes + members
        columns = 1.5 * self.parents * active
        return column * columns + self.nodes * (130 * self.parents + 30 * self.offspring)

    def stored(self, work: Workload) -> float:
        improvements = min(self.generations / 3, 20 * work.outputs**0.5 + 150)
        return 24 * improvements + 21 * self._active_nodes(work)
