"""The events that every trace reader produces: ranges, launch calls and kernels, in ns."""

import re
from array import array
from collections.abc import Hashable
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

Key = TypeVar("Key", bound=Hashable)
Column = NDArray[np.int64]
Mask = NDArray[np.bool_]
Table = NDArray[np.void]

# A text, or its number in a table of strings that may come later in the file.
Name = str | int
# A process, and a thread in it.
Thread = tuple[Hashable, Hashable]

NEVER_ENDED = -(2**63)
NO_CORRELATION = -1
GRAPH_PREFIX = "(CUDA graph "  # starts the name of a whole graph that stands in for its kernels
CALL_DETAILS = re.compile(r", (?:seq|op_id) = \d")


class NotATrace(Exception):
    """The file is intact, but it is not a trace."""


class Numbering(dict[Key, int]):
    def __missing__(self, key: Key) -> int:
        self[key] = number = len(self)
        return number


def without_call_details(name: str) -> str:
    """Removes the details, such as a sequence number, that PyTorch adds to a range's name."""
    found = CALL_DETAILS.search(name)
    return name[: found.start()] if found else name


def as_table(numbers: "array[int]", *columns: str) -> Table:
    return np.frombuffer(numbers, dtype=[(column, np.int64) for column in columns])


class Events:
    """Packed, since millions of Python objects would take gigabytes.

    A kernel and its launch call share a correlation, which is unique only within a scope.
    """

    def __init__(self) -> None:
        self.names = Numbering[Name]()
        self.threads = Numbering[Thread]()
        self.streams = Numbering[Hashable]()
        self.strings: dict[Name, str] = {}
        self._ranges = array("q")
        self._launches = array("q")
        self._kernels = array("q")

    def add_range(self, name: Name, thread: Thread, start: int, end: int) -> None:
        if isinstance(name, str):
            name = without_call_details(name)
        self._ranges.fromlist([self.names[name], self.threads[thread], start, end])

    def add_launch(
        self, scope: int, correlation: int, thread: Thread, start: int, end: int
    ) -> None:
        self._launches.fromlist([scope, correlation, self.threads[thread], start, end])

    def add_kernel(
        self, scope: int, correlation: int, name: Name, stream: Hashable, start: int, end: int
    ) -> None:
        where = self.streams[scope, stream]
        self._kernels.fromlist([scope, correlation, self.names[name], where, start, end - start])

    def ranges(self) -> Table:
        return as_table(self._ranges, "name", "thread", "start", "end")

    def launches(self) -> Table:
        return as_table(self._launches, "scope", "correlation", "thread", "start", "end")

    def kernels(self) -> Table:
        return as_table(
            self._kernels, "scope", "correlation", "name", "stream", "start", "duration"
        )

    def texts(self) -> list[str]:
        """Returns the texts, indexed by the column "name". Two numbers can share a text."""
        return [
            name if isinstance(name, str) else without_call_details(self.strings[name])
            for name in self.names
        ]

    def processes(self) -> Column:
        """Returns each thread's process, indexed by the column "thread"."""
        numbers = Numbering[Hashable]()
        return np.array([numbers[process] for process, _ in self.threads], dtype=np.int64)
