"""The program of a worker process. Tasks run apart from the ranks, so a crash ends no job."""

import faulthandler
import os
import pickle
import queue
import signal
import socket
import threading
import traceback
from contextlib import suppress
from importlib import import_module

from . import signals
from .messages import Body, Kind, read, write


def _receive(line: socket.socket, calls: queue.SimpleQueue[Body], halted: threading.Event) -> None:
    try:
        for kind, body in read(line.makefile("rb")):
            if kind == Kind.HALT:
                halted.set()
            else:
                calls.put(body)
            del body
    finally:
        os._exit(1)  # the parent has gone


def main(descriptor: int, module: str) -> None:
    faulthandler.enable()
    signals.listen()
    signal.pthread_sigmask(signal.SIG_UNBLOCK, signals.STOPPING)
    line = socket.socket(fileno=descriptor)
    line.set_inheritable(False)
    calls: queue.SimpleQueue[Body] = queue.SimpleQueue()
    halted = threading.Event()
    threading.Thread(target=_receive, args=(line, calls, halted), daemon=True).start()
    try:
        if module:
            import_module(module)
        start, payload = pickle.loads(calls.get())
        start(payload, lambda: halted.is_set() or signals.stop_requested())
        write(line, Kind.READY)
        while True:
            function, argument = pickle.loads(calls.get())
            write(line, Kind.ANSWER, pickle.dumps(function(argument), pickle.HIGHEST_PROTOCOL))
    except Exception:
        with suppress(ConnectionError):
            write(line, Kind.ERROR, traceback.format_exc().encode(errors="replace"))
        threading.Event().wait()  # to be ended, so that the error is not also taken for a crash
