"""What a pool and its workers say to each other. Messages arrive in the order of sending."""

import struct
from collections.abc import Iterator
from enum import IntEnum, auto
from io import BufferedIOBase
from socket import socket
from typing import Protocol


class Kind(IntEnum):
    # To a worker:
    START = auto()  # a pickled function and its payload, for a new process
    TASK = auto()  # a pickled function and its argument
    HALT = auto()  # drop what you are doing, and answer
    END = auto()
    # From a worker:
    READY = auto()
    ANSWER = auto()  # the pickled result of its oldest task
    ERROR = auto()  # a traceback, in place of READY or ANSWER
    DIED = auto()  # the cause; tasks are then dropped until the next START
    # Between ranks:
    STOP = auto()  # a signal reached this rank
    BEAT = auto()
    BYE = auto()
    PIECE = auto()  # of the next message


Body = bytes | bytearray
Letter = tuple[int, Kind, Body]  # with the number of the worker that it is from or for


class Link(Protocol):
    """The way to one worker."""

    name: str

    def send(self, kind: Kind, body: Body = b"") -> None:
        """This never waits."""

    def check(self) -> float:
        """Called about every second. Returns the seconds for which the worker has been silent."""


_HEADER = struct.Struct("<BQ")


def write(line: socket, kind: Kind, body: Body = b"") -> None:
    line.sendall(_HEADER.pack(kind, len(body)))
    line.sendall(body)


def read(stream: BufferedIOBase) -> Iterator[tuple[Kind, Body]]:
    """Every whole message, until the other side has gone."""
    try:
        while len(header := stream.read(_HEADER.size)) == _HEADER.size:
            kind, size = _HEADER.unpack(header)
            if stream.readinto(body := bytearray(size)) < size:
                return
            yield Kind(kind), body
            del body  # it may be large, and the next message far off
    except ConnectionError:
        return
