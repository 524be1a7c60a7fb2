"""(mu + lambda) with mutation alone. Each parent has a cache, and offspring are changes to it."""

from .cache import by_column
from .generation import NO_ROOM, evolve
from .genome import Genome, changed_copy
from .history import PARENT
from .operators.dag import sort_nodes
from .search import Search

MOST_PATIENCE = 25  # so that one part in 25 of a long search may go on repacking, and on reviews
REVIEWS = 6  # from one repacking to the next
REVIEW_COST = 15_000  # in node-blocks; each entry of the routes adds about one more


class PlusSearch(Search):
    def _begin(self) -> None:
        self._patience, self._found_at_repack, self._until_repack = 1.0, 0, 0
        self._least_between_reviews = MOST_PATIENCE * (REVIEW_COST + self._bench.routes.size)
        self._until_review = MOST_PATIENCE * REVIEW_COST
        self.start_from(self.founders[: self.strategy.parents])
        self.rules = self._new_rules(self.parents.caches)

    def _evolve(self, effort: int) -> None:
        """Run at least one generation."""
        if self.objective.adapts:
            if self._until_repack <= 0:
                self._until_repack = self._repack_every
                if len(self._improvements) > self._found_at_repack:
                    self._found_at_repack = len(self._improvements)
                    self.repack()
            if self._until_review <= 0:
                self._until_review = max(self._repack_every // REVIEWS, self._least_between_reviews)
                self.objective.review()
            effort = min(effort, self._until_repack, self._until_review)
            self._until_repack -= effort
            self._until_review -= effort
        while not evolve(self.parents, self.brood, self.rules, self.history, effort):
            self._room *= 2
            self.start_from(self.genomes())

    def genomes(self) -> list[Genome]:
        genomes = self.parents.genomes
        return [genomes._replace(genes=genes.copy()) for genes in genomes.genes]

    def offspring_of(self, parents: list[Genome]) -> list[Genome]:
        """The latest generation's offspring, given the parents that it had."""
        return [
            changed_copy(parents[tally["parent"]], changes[: tally["changes"]])
            for [tally], changes in zip(self.brood.tally, self.brood.changes, strict=True)
        ]

    def last_generation(self) -> list[Genome]:
        if self.generation == 0:
            return self.founders
        parents, best = self.genomes(), self.history.survivors[0]
        genomes = parents + self.offspring_of(parents)
        if self.strategy.dag:
            for genome in genomes:
                sort_nodes(genome, self.rules.shuffle)
        index = best["slot"] if best["offspring"] == PARENT else len(parents) + best["offspring"]
        return [genomes.pop(index), *genomes]

    def start_from(self, genomes: list[Genome]) -> None:
        """Make these the parents, with fresh caches."""
        self._empty_cache(genomes)
        while any(self._evaluate(slot, caches=True) == NO_ROOM for slot in range(len(genomes))):
            self._grow_cache(genomes)
        per_block = 200 + 8 * len(self.inputs) + int(self.parents.caches.n_active.sum())
        self._repack_every = int(self._patience * (100_000 + self.objective.n_blocks * per_block))
        self._until_repack = self._repack_every

    def repack(self) -> None:
        """Put the rows in the order that suits the best parent."""
        best, caches = self.history.standing["slot"][0], self.parents.caches
        numbers = caches.column[best, -self.objective.n_outputs :] // caches.columns.stride
        outputs = by_column(caches.columns, self.objective.n_blocks)[numbers]
        self.objective.adapt(self.parents.state, best, outputs)
        self._patience = min(1.5 * self._patience, MOST_PATIENCE)
        self.start_from(self.genomes())
