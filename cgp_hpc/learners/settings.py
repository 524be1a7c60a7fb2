"""CGP's settings. This module is light, so that a study is checked without loading the engine."""

from typing import NamedTuple

DEFAULT_NODES = 500
MOST_NODES = 1_000_000
MOST_OFFSPRING = 1000


class Settings(NamedTuple):
    """The defaults are frozen: a run's identity lists only what differs from them."""

    nodes: int
    iterations: int = 100_000
    offspring: int = 4
    functions: tuple[str, ...] = ("add", "cos", "div", "exp", "log", "mul", "sin", "sub")
    mutation: str = "single"
    mutation_rate: float = 0.03
    solved_error: float = 0.01
