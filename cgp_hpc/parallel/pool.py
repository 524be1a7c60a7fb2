"""Tasks go out, and each gets one reply, whatever becomes of the worker that took it.

A task may be run twice, so it must give the same answer each time.
"""

import pickle
import queue
import sys
from collections import deque
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any, NamedTuple, Self

from ..errors import CgpError, Deserted
from . import clock
from .messages import Body, Kind, Letter, Link

# Called once in each worker process, with the payload and a function that says when to stop.
Start = Callable[[Any, Callable[[], bool]], None]
DEPTH = 2  # the most tasks that a worker holds
OVERDUE = 3  # times what a task should take, or the longest that any has
MOST_FALSE_STARTS = 3  # in a row, by one worker


class Reply(NamedTuple):
    argument: Any
    answer: Any = None
    crash: str = ""  # in place of an answer: what became of the process that was running the task


@dataclass(eq=False)
class _Task:
    function: Callable[[Any], Any]
    argument: Any
    seconds: float
    is_open: bool = True
    was_overdue: bool = False


@dataclass(eq=False)
class _Worker:
    link: Link
    held: deque[_Task] = field(default_factory=deque)
    since: float = 0.0  # when it began the first of those
    is_ready: bool = False
    is_silent: bool = False
    false_starts: int = 0


def _say(text: str) -> None:
    print(text[0].upper() + text[1:], file=sys.stderr, flush=True)


class Pool:
    def __init__(
        self,
        links: Mapping[int, Link],
        inbox: queue.SimpleQueue[Letter],
        start: Start,
        payload: object,
    ) -> None:
        self.size = len(links)
        self.busy = 0  # tasks that await their reply
        self.error: CgpError | None = None  # why the work cannot go on
        self._workers = {number: _Worker(link) for number, link in links.items()}
        self._inbox = inbox
        self._start = pickle.dumps((start, payload), pickle.HIGHEST_PROTOCOL)
        # Those who can take a task, by how many they hold. A dict is an ordered set.
        self._free: list[dict[_Worker, None]] = [{} for _ in range(DEPTH)]
        self._orphans: deque[_Task] = deque()
        self._overdue: deque[_Task] = deque()
        self._longest = self._checked = 0.0
        self._halted_at: float | None = None

    def __enter__(self) -> Self:
        self._tell_all(Kind.START, self._start)
        return self

    def __exit__(self, *_: object) -> None:
        self._tell_all(Kind.END)

    def has_room(self, depth: int) -> bool:
        """Whether some worker has fewer than `depth` tasks running or waiting."""
        return any(self._free[:depth])

    def submit(self, function: Callable[[Any], Any], argument: Any, seconds: float) -> None:
        """There must be room. `seconds` is about what the task should take."""
        self.busy += 1
        self._assign(_Task(function, argument, seconds))

    def halt(self) -> None:
        """Tell every worker to answer at once. Those that do not are soon no longer waited for."""
        if self._halted_at is None:
            self._halted_at = clock.now()
            self._tell_all(Kind.HALT)

    def collect(self, timeout: float) -> list[Reply]:
        """Every reply that has come, waiting up to `timeout` for any news."""
        letters: list[Letter] = []
        with suppress(queue.Empty):
            while True:
                letters.append(self._inbox.get(block=not letters, timeout=timeout))
        replies = [reply for letter in letters if (reply := self._read(*letter))]
        self.busy -= len(replies)
        if self._halted_at is None:
            self._check()
            self._hand_on(self._orphans, DEPTH)
            self._hand_on(self._overdue, 1)
        elif clock.now() - self._halted_at > clock.GRACE:
            self.busy = 0
        return replies

    def _tell_all(self, kind: Kind, body: Body = b"") -> None:
        for worker in self._workers.values():
            worker.link.send(kind, body)

    def _refile(self, worker: _Worker) -> None:
        for load, workers in enumerate(self._free):
            if load == len(worker.held) and worker.is_ready and not worker.is_silent:
                workers[worker] = None
            else:
                workers.pop(worker, None)

    def _assign(self, task: _Task) -> None:
        worker = next(worker for workers in self._free for worker in workers)
        if not worker.held:
            worker.since = clock.now()
        worker.held.append(task)
        worker.link.send(Kind.TASK, pickle.dumps((task.function, task.argument)))
        self._refile(worker)

    def _hand_on(self, tasks: deque[_Task], depth: int) -> None:
        while tasks and self.has_room(depth):
            if (task := tasks.popleft()).is_open:
                self._assign(task)

    def _read(self, number: int, kind: Kind, body: Body) -> Reply | None:
        worker, reply = self._workers[number], None
        if kind == Kind.READY:
            worker.is_ready, worker.false_starts = True, 0
        elif kind == Kind.ERROR:
            text = f"{worker.link.name} failed:\n{body.decode().rstrip()}"
            self.error, worker.is_ready = self.error or CgpError(text), False
        elif kind == Kind.DIED:
            reply = self._replace(worker, f"the process of {worker.link.name} {body.decode()}")
        elif worker.held:
            task, began, worker.since = worker.held.popleft(), worker.since, clock.now()
            if task.is_open:
                task.is_open, reply = False, Reply(task.argument, pickle.loads(body))
                self._longest = max(self._longest, worker.since - began)
        self._refile(worker)
        return reply

    def _replace(self, worker: _Worker, cause: str) -> Reply | None:
        worker.false_starts += not worker.is_ready
        held, worker.held, worker.is_ready = worker.held, deque(), False
        if worker.false_starts >= MOST_FALSE_STARTS:
            text = f"{cause} while starting, {MOST_FALSE_STARTS} times in a row"
            self.error = self.error or CgpError(text)
        elif self._halted_at is None:
            _say(f"{cause}. Another takes its place.")
            worker.link.send(Kind.START, self._start)
        reply = None
        if held and (running := held.popleft()).is_open:
            running.is_open, reply = False, Reply(running.argument, crash=cause)
        self._orphans += held
        return reply

    def _check(self) -> None:
        if (now := clock.now()) - self._checked < 0.5:
            return
        self._checked, lost = now, 0
        for worker in self._workers.values():
            silence = worker.link.check()
            lost += silence > clock.PATIENCE
            if worker.is_silent != (silence > clock.SILENCE):
                self._note_silence(worker, silence)
            elif worker.held and not worker.is_silent:
                allowed = OVERDUE * max(worker.held[0].seconds, self._longest) + clock.SILENCE
                for task in worker.held:
                    if now - worker.since > allowed and not task.was_overdue:
                        task.was_overdue = True
                        self._overdue.append(task)
        if 2 * lost > len(self._workers):
            text = f"{lost} of {len(self._workers)} workers are silent, so the job ends"
            self.error = self.error or Deserted(f"{text}. The same command resumes it.")

    def _note_silence(self, worker: _Worker, silence: float) -> None:
        worker.is_silent = not worker.is_silent
        self.size += -1 if worker.is_silent else 1
        self._refile(worker)
        if worker.is_silent:
            self._orphans += worker.held
            _say(f"{worker.link.name} has been silent for {silence:.0f} seconds. Others take over.")
        else:
            _say(f"{worker.link.name} answers again.")
