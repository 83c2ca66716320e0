"""Which range is the innermost one on its thread, at a launch call and at each moment.

Start/end ranges can overlap without nesting. The one that began last is then the innermost.
"""

from collections.abc import Iterator
from typing import Any

import numpy as np

from nvfuser_tools.trace.events import Column, Table

NONE = -1


def rows(*columns: Column) -> Iterator[tuple[Any, ...]]:
    """Converts the columns to Python numbers one row at a time. tolist() would hold them all."""
    return zip(*(column.data for column in columns), strict=True)


def outer_first(thread: Column, start: Column, end: Column) -> Column:
    """Orders the spans by thread and start, outer before inner.

    Of two equal spans, the one that is listed first is the outer one.
    """
    return np.lexsort((-end, start, thread))


def find_launches(kernels: Table, launches: Table) -> Column:
    """For each kernel, the index of a launch call with its correlation, or NONE."""
    found = np.full(len(kernels), NONE)
    for scope in np.unique(launches["scope"]):
        calls = np.flatnonzero(launches["scope"] == scope)
        # One launch can have two calls, one inside the other.
        calls = calls[np.lexsort((launches["start"][calls], launches["correlation"][calls]))]
        known = launches["correlation"][calls]
        in_scope = kernels["scope"] == scope
        wanted = kernels["correlation"][in_scope]
        nearest = np.searchsorted(known, wanted).clip(max=len(known) - 1)
        found[in_scope] = np.where(known[nearest] == wanted, calls[nearest], NONE)
    return found


def enclosing_names(ranges: Table, calls: Table) -> Column:
    """For each call, the name of the innermost range that encloses it, or NONE."""
    threads, starts, ends = (
        np.concatenate([ranges[column], calls[column]]) for column in ("thread", "start", "end")
    )
    order = outer_first(threads, starts, ends)
    names, first_call = ranges["name"].data, len(ranges)
    found = np.full(len(calls), NONE)
    open_ranges: list[tuple[int, int]] = []
    current_thread = None
    for index, thread, end in rows(order, threads[order], ends[order]):
        if thread != current_thread:
            current_thread, open_ranges = thread, []
        while open_ranges and open_ranges[-1][0] < end:
            open_ranges.pop()
        if index < first_call:
            open_ranges.append((end, names[index]))
        elif open_ranges:
            found[index - first_call] = open_ranges[-1][1]
    return found


def self_times(ranges: Table, name_count: int) -> list[int]:
    """For each name, the time during which a range of that name is the innermost."""
    totals = [0] * name_count
    order = outer_first(ranges["thread"], ranges["start"], ranges["end"])
    for indices in np.split(order, np.flatnonzero(np.diff(ranges["thread"][order])) + 1):
        open_ranges: list[tuple[int, int]] = []
        now = 0
        for name, start, end in rows(*(ranges[key][indices] for key in ("name", "start", "end"))):
            while open_ranges:
                open_end, open_name = open_ranges[-1]
                if open_end > start:
                    totals[open_name] += start - now
                    break
                if open_end > now:
                    totals[open_name] += open_end - now
                    now = open_end
                open_ranges.pop()
            now = start
            open_ranges.append((end, name))
        for open_end, open_name in reversed(open_ranges):
            totals[open_name] += max(open_end - now, 0)
            now = max(now, open_end)
    return totals
