"""A worker process, as its parent sees it."""

import os
import queue
import signal
import socket
import subprocess
import sys
import threading
from collections.abc import Callable
from contextlib import suppress

import psutil

from . import clock, launcher, signals
from .messages import Body, Kind, Letter, read, write

# multiprocessing would run the user's script again in each worker.
_PROGRAM = (
    "import sys; sys.path[:] = sys.argv[3:]; "
    f"from {__package__}.child import main; main(int(sys.argv[1]), sys.argv[2])"
)
_AWAKE = psutil.STATUS_RUNNING, psutil.STATUS_SLEEPING
Deliver = Callable[[Kind, Body], None]
_Spawned = tuple["subprocess.Popen[bytes]", socket.socket]
_ahead: list[_Spawned] = []


def _spawn(module: str = "") -> _Spawned:
    line, theirs = socket.socketpair()
    with theirs, signals.held():  # until the process has its handlers
        words = "-uc", _PROGRAM, str(theirs.fileno()), module, *map(str, sys.path)
        popen = subprocess.Popen(
            [sys.executable, *words],
            stdin=subprocess.DEVNULL,
            pass_fds=[theirs.fileno()],
            env=os.environ | launcher.ONE_THREAD,
        )
    return popen, line


def start_ahead(module: str) -> None:
    """A process that imports a module, and waits to become the next worker."""
    _ahead.append(_spawn(module))


def dismiss_ahead(beyond: int = 0) -> None:
    while len(_ahead) > beyond:
        popen, line = _ahead.pop()
        with popen, line:
            popen.kill()


def _cause(status: int) -> str:
    if status >= 0:
        return f"exited with status {status}"
    if status == -signal.SIGKILL:
        return "was killed, perhaps for lack of memory"
    return f"crashed ({signal.strsignal(-status)})"


class _Process:
    """Threads do the reading and writing, so nothing that the process does can block its parent."""

    def __init__(self, deliver: Deliver) -> None:
        self.outbox: queue.SimpleQueue[tuple[Kind, Body]] = queue.SimpleQueue()
        self._deliver = deliver
        self._popen, self._line = _ahead.pop() if _ahead else _spawn()
        self._watched = psutil.Process(self._popen.pid)
        self._cpu, self._moved = 0.0, clock.now()
        self._is_over = threading.Lock()  # taken by whoever ends it first
        for work in (self._write, self._read):
            threading.Thread(target=work, daemon=True).start()

    def _write(self) -> None:
        with suppress(OSError):
            while (message := self.outbox.get())[0] != Kind.END:
                write(self._line, *message)
                del message

    def _read(self) -> None:
        with self._line, self._line.makefile("rb") as stream:
            for kind, body in read(stream):
                if not self._is_over.locked():
                    self._deliver(kind, body)
            self.end(_cause(self._popen.wait()))

    def end(self, cause: str = "") -> None:
        if self._is_over.acquire(blocking=False):
            self._popen.kill()
            self.outbox.put((Kind.END, b""))
            if cause:
                self._deliver(Kind.DIED, cause.encode())

    def check(self) -> None:
        """End a process that is stopped, or stuck in the kernel as on a dead file server."""
        if self._popen.poll() is not None:
            with suppress(OSError):  # a process that it forked may hold the line open
                self._line.shutdown(socket.SHUT_RD)
            return
        with suppress(psutil.NoSuchProcess):
            before, self._cpu = self._cpu, sum(self._watched.cpu_times())
            if self._cpu != before or self._watched.status() in _AWAKE:
                self._moved = clock.now()
            elif clock.now() - self._moved > clock.SILENCE:
                self.end(f"froze for {clock.SILENCE:.0f} seconds")


class LocalLink:
    """Each START begins a new process."""

    def __init__(self, name: str, number: int, post: Callable[[Letter], None]) -> None:
        self.name = name
        self._deliver: Deliver = lambda kind, body: post((number, kind, body))
        self._process: _Process | None = None

    def send(self, kind: Kind, body: Body = b"") -> None:
        if kind in (Kind.START, Kind.END) and self._process:
            self._process.end()
            self._process = None
        if kind == Kind.START:
            self._process = _Process(self._deliver)
        if self._process:
            self._process.outbox.put((kind, body))

    def check(self) -> float:
        if self._process:
            self._process.check()
        return 0
