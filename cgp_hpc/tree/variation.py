"""Random trees, crossover and the four mutations. Each returns a new tree's root."""

import random

import numpy as np

from ..programs.functions import arities
from .forest import Forest
from .surgery import VISIT, Alphabet, graft, locate, mutate_points

DEPTHS = range(2, 7)
LARGEST_FAIR = 30  # the largest subtree that size-fair mutation replaces


class Breeder:
    """Sites are drawn uniformly. `random` is used here because it draws single numbers quickly."""

    def __init__(self, forest: Forest, alphabet: Alphabet, seed: int) -> None:
        self.forest, self.alphabet = forest, alphabet
        self._rng = random.Random(seed)
        self._stream = np.array([self._rng.getrandbits(64)], np.uint64)
        self._arities = arities()
        self._arity = {int(code): int(self._arities[code]) for code in alphabet.functions}

    def _size(self, root: int) -> int:
        return int(self.forest.sizes[root])

    def _site(self, root: int, first: int = 0) -> tuple[int, int]:
        """A random site, and its node."""
        site = self._rng.randrange(first, self._size(root))
        return site, locate(self.forest.nodes, self.forest.sizes, root, site)[0]

    def _replace(self, root: int, site: int, scion: int) -> int:
        forest = self.forest
        if not (depth := locate(forest.nodes, forest.sizes, root, site)[1]):
            return scion
        forest.reserve(depth)
        forest.count += depth
        graft(forest.nodes, forest.sizes, root, site, scion, forest.count - 1)
        forest.check_size(self._size(forest.count - 1))
        return forest.count - 1

    def _terminal(self) -> int:
        """Half are attributes, however many constants there are."""
        if len(self.alphabet.constants) and self._rng.random() < 0.5:
            return self.forest.constant(self._rng.choice(self.alphabet.constants))
        return self._rng.randrange(self.forest.n_inputs)

    def _of_depth(self, depth: int, full: bool, is_root: bool = False) -> int:
        if depth == 1 or not (full or is_root or self._rng.random() < 0.5):
            return self._terminal()
        function = self._rng.choice(list(self._arity))
        arguments = [self._of_depth(depth - 1, full) for _ in range(self._arity[function])]
        return self.forest.add(function, arguments)

    def _of_size(self, size: int) -> int:
        """Exactly that size if there is a one-argument function, and otherwise at most."""
        if not (fitting := [code for code, arity in self._arity.items() if arity < size]):
            return self._terminal()
        function = self._rng.choice(fitting)
        cuts = sorted(self._rng.sample(range(1, size - 1), self._arity[function] - 1))
        shares = [end - start for start, end in zip([0, *cuts], [*cuts, size - 1], strict=True)]
        return self.forest.add(function, [self._of_size(share) for share in shares])

    def ramped(self, index: int) -> int:
        """The index'th tree of a ramped half-and-half population. A lone terminal has depth 1."""
        return self._of_depth(DEPTHS[index // 2 % len(DEPTHS)], full=index % 2 == 0, is_root=True)

    def crossover(self, mother: int, father: int) -> int:
        return self._replace(mother, self._site(mother)[0], self._site(father)[1])

    def mutate_points(self, root: int, constants: bool) -> int:
        forest = self.forest
        forest.reserve(self._size(root) + 1)
        stack = np.empty(min(self._size(root), forest.count), VISIT)
        arrays = forest.nodes, forest.sizes, forest.count
        root, forest.count = mutate_points(
            arrays, root, constants, self.alphabet, self._arities, self._stream, stack
        )
        return root

    def shrink(self, root: int) -> int:
        while self._size(root) > 1:
            site, node = self._site(root)
            if self._size(node) > 1:
                return self._replace(root, site, self._site(node, first=1)[1])
        return root

    def size_fair(self, root: int) -> int:
        site, node = self._site(root)
        while self._size(node) > LARGEST_FAIR:
            site, node = self._site(root)
        size = self._size(node)
        return self._replace(
            root, site, self._of_size(size + self._rng.randint(-(size // 2), size // 2))
        )

    def child(self, mother: int, father: int) -> int:
        """Nine in ten come from crossover, and the rest equally from the four mutations."""
        match self._rng.randrange(40):
            case 0 | 1 as which:
                return self.mutate_points(mother, constants=which == 1)
            case 2:
                return self.shrink(mother)
            case 3:
                return self.size_fair(mother)
        return self.crossover(mother, father)
