"""The executors of one job, seen as one pool."""

import queue
from collections.abc import Callable
from concurrent.futures import Future
from dataclasses import dataclass
from typing import Any

from ..scheduling.worker import Outcome


@dataclass
class Crew:
    executor: Any  # mpi4py's has the interface of Executor, but is not one
    size: int
    busy: int = 0


class Pool:
    """Few tasks are kept in flight, because an executor runs all that it has been given."""

    def __init__(self, crews: list[Crew], halt: Callable[[], None]) -> None:
        self.halt = halt  # tells every worker to drop what it is doing
        self._crews = crews
        self._done: queue.SimpleQueue[tuple[Crew, Future[Outcome]]] = queue.SimpleQueue()

    @property
    def size(self) -> int:
        return sum(crew.size for crew in self._crews)

    @property
    def busy(self) -> int:
        return sum(crew.busy for crew in self._crews)

    def _least_busy(self) -> Crew:
        return min(self._crews, key=lambda crew: crew.busy / crew.size)

    def has_room(self, depth: int) -> bool:
        """Whether some worker has fewer than `depth` tasks running or waiting."""
        crew = self._least_busy()
        return crew.busy < depth * crew.size

    def submit(self, function: Callable[[Any], Outcome], argument: Any) -> None:
        crew = self._least_busy()
        future = crew.executor.submit(function, argument)
        crew.busy += 1
        future.add_done_callback(lambda done: self._done.put((crew, done)))

    def collect(self, timeout: float) -> list[Future[Outcome]]:
        """Every task that has finished, waiting up to `timeout` for the first."""
        finished: list[Future[Outcome]] = []
        try:
            while True:
                crew, future = self._done.get(block=not finished, timeout=timeout)
                crew.busy -= 1
                finished.append(future)
        except queue.Empty:
            return finished
