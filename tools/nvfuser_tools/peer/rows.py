"""Chooses the cases that get an Inductor row, and builds those rows."""

import re

from nvfuser_tools.results.document import Json
from nvfuser_tools.results.names import PEER
from nvfuser_tools.results.run import Row, Run

# As a control, eager is timed from Python too. It may differ from the C++ baseline by this share.
CONTROL_MARGIN = 0.2


def name_of(row: Row) -> str:
    return f"{PEER}_{row.identity.case}/manual_time"


def cases_to_time(run: Run, pattern: re.Pattern[str]) -> list[Row]:
    """Returns one row of each case that matches and has no Inductor row yet."""
    first = {name_of(row): row for row in reversed(run.rows.values())}
    return [
        first[name]
        for name in dict.fromkeys(map(name_of, run.rows.values()))
        if name not in run.rows and pattern.search(name)
    ]


def control_of(run: Run, row: Row, eager_us: float) -> float | None:
    """Returns Python's eager time divided by that of the closest C++ baseline.

    The closest one is taken because PyTorch chooses between ATen and cuDNN by itself.
    """
    ratios = [
        eager_us / each.time_us
        for each in run.rows.values()
        if each.identity.is_baseline and each.identity.case == row.identity.case
    ]
    return min(ratios, key=lambda ratio: abs(ratio - 1), default=None)


def entry_of(row: Row, time_us: float, own: Json) -> Json:
    """Builds Inductor's entry. Its bytes, flops and roofline time are taken from `row`."""
    entry = row.as_entry()
    kept = ("per_family_instance_index", "run_type", "repetitions", "repetition_index", "threads")
    shared = {
        key: entry[key] for key in (*kept, "time_unit", "bytes", "flops", "gated") if key in entry
    }
    rates = {
        key: row.counters[key] * row.time_us / time_us
        for key in ("bytes_per_second", "tflops", "roofline")
        if key in row.counters
    }
    return (
        {"name": name_of(row), "run_name": name_of(row), "real_time": time_us}
        | shared
        | rates
        | own
    )
