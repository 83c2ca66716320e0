"""A trace's totals for each name of a range or a kernel."""

import re
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from nvfuser_tools.errors import Refusal
from nvfuser_tools.trace.events import GRAPH_PREFIX, NEVER_ENDED, Column, Events, Numbering, Table
from nvfuser_tools.trace.nesting import NONE, enclosing_names, find_launches, self_times
from nvfuser_tools.trace.pauses import Pauses

HARNESS_PREFIX = "harness::"
ITERATION = "iteration"
ROW_SUFFIX = "/manual_time"
HOW_TO_GET_RANGES = (
    "Record it with NVTX ranges (--profile_with_nvtx, nsys --trace=cuda,nvtx), "
    "or with Kineto's CPU activity"
)
MATRIX_PRODUCT = re.compile(
    r"fused_(product|attention).*"
    r"|(aten|mkldnn|onednn)::(\w*_)?"
    r"((add)?(mm|bmm|mv)|baddbmm|matmul|linear|attention|convolution|conv(\dd)?)(_\w*)?"
)


@dataclass(frozen=True)
class RangeTotal:
    name: str
    count: int
    host_ns: int
    self_ns: int
    kernel_ns: int


@dataclass(frozen=True)
class KernelTotal:
    name: str
    count: int
    kernel_ns: int


@dataclass(frozen=True)
class Summary:
    """The fields are the keys of --json. Times are totals, and lists have the largest first."""

    file: str
    iterations: int
    kernels: int
    kernel_ns: int
    unattributed_ns: int
    ranges: list[RangeTotal]
    top_kernels: list[KernelTotal]
    notes: list[str]


def is_matrix_product(name: str) -> bool:
    return MATRIX_PRODUCT.fullmatch(name) is not None


def sums(names: Column, values: Column | int, name_count: int) -> list[int]:
    totals = np.zeros(name_count, dtype=np.int64)
    np.add.at(totals, names, values)
    return [int(total) for total in totals]


def close_open_ranges(ranges: Table, launches: Table) -> int:
    """Ends the open ranges at the last moment of the trace, and returns their number."""
    is_open = ranges["end"] == NEVER_ENDED
    times = (ranges["start"], ranges["end"], launches["end"])
    last = max(column.max(initial=NEVER_ENDED) for column in times)
    ranges["end"] = np.where(is_open, last, np.maximum(ranges["start"], ranges["end"]))
    return int(is_open.sum())


def clip_early_starts(kernels: Table) -> None:
    """A kernel that is launched to start early idles until the one before it on its stream ends.

    That wait is the earlier kernel's time, and must not count twice.
    """
    order = np.lexsort((-kernels["duration"], kernels["start"], kernels["stream"]))
    for on_stream in np.split(order, np.flatnonzero(np.diff(kernels["stream"][order])) + 1):
        starts = kernels["start"][on_stream]
        busy_until = np.maximum.accumulate(starts + kernels["duration"][on_stream])
        starts[1:] = np.maximum(starts[1:], busy_until[:-1])
        kernels["duration"][on_stream] = busy_until - starts


def total_ranges(ranges: Table, kernel_ns: list[int], names: list[str]) -> list[RangeTotal]:
    counts = sums(ranges["name"], 1, len(names))
    host_ns = sums(ranges["name"], ranges["end"] - ranges["start"], len(names))
    totals = map(RangeTotal, names, counts, host_ns, self_times(ranges, len(names)), kernel_ns)
    used = (total for total in totals if total.count)
    return sorted(used, key=lambda total: (-total.kernel_ns, -total.self_ns, total.name))


def total_kernels(kernels: Table, names: list[str]) -> list[KernelTotal]:
    counts = sums(kernels["name"], 1, len(names))
    totals = map(KernelTotal, names, counts, sums(kernels["name"], kernels["duration"], len(names)))
    used = (total for total in totals if total.count)
    return sorted(used, key=lambda total: (-total.kernel_ns, total.name))


def notes_on(ranges: list[RangeTotal], kernels: list[KernelTotal], never_ended: int) -> list[str]:
    notes = []
    if not ranges:
        notes.append(
            f"The trace has no ranges, so only its kernels are listed. {HOW_TO_GET_RANGES}."
        )
    if graphs := sum(total.count for total in kernels if total.name.startswith(GRAPH_PREFIX)):
        notes.append(
            f"Launches of CUDA graphs, which each count as one kernel: {graphs}. "
            "nsys --cuda-graph-trace=node records the kernels inside."
        )
    if (rows := sum(total.name.endswith(ROW_SUFFIX) for total in ranges)) > 1:
        notes.append(f"{rows} rows share this trace, so an iteration is the mean over all of them.")
    if never_ended:
        notes.append(f"Ranges that never ended, and so last to the trace's end: {never_ended}.")
    return notes


def summarise(events: Events, source: Path, iterations: int | None = None) -> Summary:
    """Summarises a trace. It modifies `events`, which are too large to copy."""
    ranges, launches, kernels = events.ranges(), events.launches(), events.kernels()
    if not len(ranges) and not len(kernels):
        raise Refusal(f"{source} has no ranges and no kernels. {HOW_TO_GET_RANGES}")
    numbers = Numbering[str]()
    merged = np.array([numbers[text] for text in events.texts()])
    ranges["name"], kernels["name"] = merged[ranges["name"]], merged[kernels["name"]]
    names = list(numbers)
    never_ended = close_open_ranges(ranges, launches)
    clip_early_starts(kernels)

    is_harness = np.array([name.startswith(HARNESS_PREFIX) for name in names])[ranges["name"]]
    pauses = Pauses(ranges[is_harness], events.processes())
    ranges = ranges[~(is_harness | pauses.hold_start_of(ranges))]

    launch = find_launches(kernels, launches)
    launched, calls = kernels[launch != NONE], launches[launch[launch != NONE]]
    is_timed = ~pauses.hold_start_of(calls)
    launched, owner = launched[is_timed], enclosing_names(ranges, calls[is_timed])
    owned_ns = sums(owner[owner != NONE], launched["duration"][owner != NONE], len(names))
    kernels = np.concatenate([launched, kernels[launch == NONE]])
    kernel_ns = int(kernels["duration"].sum())
    if not len(ranges) and not len(kernels):
        raise Refusal(
            f"{source} has no ranges outside those named {HARNESS_PREFIX}..., nor kernels"
        )

    pauses.cut_from(ranges)
    totals, top_kernels = total_ranges(ranges, owned_ns, names), total_kernels(kernels, names)
    return Summary(
        file=str(source),
        iterations=iterations or next((t.count for t in totals if t.name == ITERATION), 1),
        kernels=len(kernels),
        kernel_ns=kernel_ns,
        unattributed_ns=kernel_ns - sum(owned_ns),
        ranges=totals,
        top_kernels=top_kernels,
        notes=notes_on(totals, top_kernels, never_ended),
    )
