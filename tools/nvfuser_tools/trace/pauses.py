"""Finds the pauses in a trace, in which the harness does its own work, such as checking."""

from collections.abc import Iterator

import numpy as np

from nvfuser_tools.trace.events import Column, Mask, Table


class Pauses:
    """The pauses of each process.

    They apply to all of its threads, since a GPU's backward pass runs on a thread of its own.
    """

    def __init__(self, ranges: Table, process_of_thread: Column) -> None:
        self._process_of_thread = process_of_thread
        self._spans: dict[int, tuple[Column, Column]] = {}
        processes = process_of_thread[ranges["thread"]]
        for process in np.unique(processes):
            own = np.sort(ranges[processes == process], order="start")
            ends = np.maximum.accumulate(own["end"])
            # Overlapping pauses are trimmed, so that no moment counts twice.
            starts = np.maximum(own["start"], np.concatenate([own["start"][:1], ends[:-1]]))
            self._spans[process] = starts, ends

    def _by_process(self, events: Table) -> Iterator[tuple[Mask, Column, Column]]:
        processes = self._process_of_thread[events["thread"]]
        for process, (starts, ends) in self._spans.items():
            yield processes == process, starts, ends

    def hold_start_of(self, events: Table) -> Mask:
        held = np.zeros(len(events), dtype=np.bool_)
        for own, starts, ends in self._by_process(events):
            times = events["start"][own]
            begun = np.searchsorted(starts, times, side="right")
            held[own] = begun > np.searchsorted(ends, times, side="right")
        return held

    def cut_from(self, ranges: Table) -> None:
        """Moves the ranges to a clock that stands still in a pause."""
        for own, starts, ends in self._by_process(ranges):
            paused_before = np.cumsum(ends - starts) - (ends - starts)
            for column in ("start", "end"):
                times = ranges[column][own]
                last = (np.searchsorted(starts, times, side="right") - 1).clip(min=0)
                paused_in_last = times.clip(starts[last], ends[last]) - starts[last]
                ranges[column][own] = times - paused_before[last] - paused_in_last
