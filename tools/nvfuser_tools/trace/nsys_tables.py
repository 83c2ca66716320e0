"""Interprets the rows of nsys's tables, which each of its export formats holds in its own way."""

from nvfuser_tools.trace.events import GRAPH_PREFIX, NEVER_ENDED, NO_CORRELATION, Events, Name

RANGES = "NVTX_EVENTS"
LAUNCHES = "CUPTI_ACTIVITY_KIND_RUNTIME"
KERNELS = "CUPTI_ACTIVITY_KIND_KERNEL"
GRAPHS = "CUPTI_ACTIVITY_KIND_GRAPH_TRACE"
STRINGS = "StringIds"

RANGE_TYPES = (59, 60)  # NVTX's push/pop ranges, and its start/end ranges.
THREAD_BITS = 24  # The low bits of a global id are the thread, and the rest is the process.
UNNAMED = "(unnamed)"


def graph_name(graph: int) -> str:
    """By default nsys records a CUDA graph's launch as one row, with none for its kernels."""
    return f"{GRAPH_PREFIX}{graph})"


def add_range(events: Events, name: Name | None, thread: int, start: int, end: int | None) -> None:
    events.add_range(
        UNNAMED if name is None else name,
        (thread >> THREAD_BITS, thread),
        start,
        NEVER_ENDED if end is None else end,
    )


def add_launch(events: Events, correlation: int | None, thread: int, start: int, end: int) -> None:
    if correlation is not None:
        process = thread >> THREAD_BITS
        events.add_launch(process, correlation, (process, thread), start, end)


def add_kernel(
    events: Events,
    correlation: int | None,
    process: int,
    name: Name,
    device: int | None,
    stream: int | None,
    start: int,
    end: int,
) -> None:
    correlation = NO_CORRELATION if correlation is None else correlation
    events.add_kernel(process >> THREAD_BITS, correlation, name, (device, stream), start, end)
