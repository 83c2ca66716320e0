"""Reads the Chrome traces that Kineto and --trace_out write."""

import itertools
import mmap
import re
from decimal import Decimal
from pathlib import Path
from typing import Any

import msgspec

from nvfuser_tools.trace.events import NO_CORRELATION, Events, NotATrace

# Older versions wrote the capitalised categories.
RANGES = {"cpu_op", "user_annotation", "Operator"}
LAUNCHES = {"cuda_runtime", "cuda_driver", "Runtime"}
KERNELS = {"kernel", "Kernel"}
CATEGORIES = RANGES | LAUNCHES | KERNELS

# A kernel's pid is its device and not its process, so the correlation ids of two processes cannot
# be told apart.
SCOPE = 0
NS_PER_US = Decimal(1000)
RECORDS_BETWEEN_RELEASES = 100_000

# A name reaches from its key to the next key that an event can have, whatever lies between.
NAME = re.compile(
    rb'"name"\s*:\s*"(.*?)"\s*(?:,\s*"(?:ph|cat|pid|tid|ts|dur|id|args)"\s*:|}\s*[,\]}])', re.S
)
LONGEST_NAME = 4096


class MalformedName(Exception):
    """Kineto has written this name without escaping it."""


class Consumed:
    """A type unknown to msgspec, which therefore passes each record to our hook as it reads."""


class Document(msgspec.Struct, rename="camel"):
    trace_events: list[Consumed] | None = None


def add_record(events: Events, record: dict[str, Any]) -> None:
    category = record.get("cat")
    if category not in CATEGORIES or record["ph"] != "X":
        return
    duration = round(float(record["dur"]) * 1000)
    # A float cannot hold the nanoseconds of a date.
    start = int(Decimal(record["ts"]) * NS_PER_US)
    thread = record["pid"], record["tid"]
    if category in KERNELS:
        correlation = record.get("args", {}).get("correlation", NO_CORRELATION)
        # For a kernel, pid and tid are its device and its stream.
        events.add_kernel(SCOPE, correlation, str(record["name"]), thread, start, start + duration)
    elif category in RANGES:
        events.add_range(str(record["name"]), thread, start, start + duration)
    elif (correlation := record.get("args", {}).get("correlation")) is not None:
        events.add_launch(SCOPE, correlation, thread, start, start + duration)


def name_around(content: mmap.mmap, error: msgspec.DecodeError) -> str | None:
    """Returns the name in which the decoder stopped, if it stopped in one."""
    if stop := re.search(r"malformed.*\(byte (\d+)\)", str(error)):
        place = int(stop[1])
        first = max(place - LONGEST_NAME, 0)
        for name in NAME.finditer(content[first : place + LONGEST_NAME]):
            if name.start(1) <= place - first < name.end():
                return f"{name[1].decode(errors='replace')} (at byte {place})"
    return None


def read_kineto(path: Path) -> Events:
    """Reads a trace without keeping its records or pages in memory, as it can be gigabytes."""
    events, consumed, counter = Events(), Consumed(), itertools.count(1)

    def consume(_: type, record: object) -> Consumed:
        if not isinstance(record, dict):
            raise NotATrace("a JSON array of something other than events")
        add_record(events, record)
        if next(counter) % RECORDS_BETWEEN_RELEASES == 0:
            content.madvise(mmap.MADV_DONTNEED)
        return consumed

    decoder = msgspec.json.Decoder(Document | list[Consumed], dec_hook=consume, float_hook=str)
    with path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as content:
        try:
            document = decoder.decode(content)
        except msgspec.DecodeError as error:
            if "UTF-8" in str(error):  # Older versions of msgspec raise this themselves.
                raise UnicodeError(error) from error
            if name := name_around(content, error):
                raise MalformedName(name) from error
            raise
    if document == Document():
        raise NotATrace("JSON without traceEvents")
    return events
