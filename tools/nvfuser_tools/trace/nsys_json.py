"""Reads both JSON exports of Nsight Systems, which have one object a line."""

from collections.abc import Iterable
from typing import Any

import msgspec

from nvfuser_tools.trace import nsys_tables as tables
from nvfuser_tools.trace.events import Events, NotATrace

Record = dict[str, Any]


def add_table_row(events: Events, row: Record) -> None:
    """Adds a row of --type=jsonlines, which has the SQLite columns but omits NULL values."""
    match row["table"]:
        case tables.RANGES if row["eventType"] in tables.RANGE_TYPES:
            name = row.get("textId") if row.get("text") is None else row["text"]
            tables.add_range(events, name, row["globalTid"], row["start"], row.get("end"))
        case tables.LAUNCHES:
            correlation = row.get("correlationId")
            tables.add_launch(events, correlation, row["globalTid"], row["start"], row["end"])
        case tables.KERNELS | tables.GRAPHS as table:
            is_graph = table == tables.GRAPHS
            name = tables.graph_name(row["graphId"]) if is_graph else row["demangledName"]
            identity = row.get("correlationId"), row["globalPid"], name
            stream = row.get("deviceId"), row.get("streamId")
            tables.add_kernel(events, *identity, *stream, row["start"], row["end"])
        case tables.STRINGS:
            events.strings[row["id"]] = row["value"]


def optional_number(text: str | None) -> int | None:
    return None if text is None else int(text)


def add_message(events: Events, message: Record) -> None:
    """Adds a message of the older --type=json, which writes 64-bit numbers as strings."""
    if event := message.get("NvtxEvent"):
        if event.get("Type", message["Type"]) in tables.RANGE_TYPES:
            name = event["Text"] if "Text" in event else optional_number(event.get("TextId"))
            start, end = int(event["Timestamp"]), optional_number(event.get("EndTimestamp"))
            tables.add_range(events, name, int(event["GlobalTid"]), start, end)
    elif event := message.get("TraceProcessEvent"):
        # Calls of the operating system are here too, with a correlation of 0.
        if correlation := int(event.get("correlationId", 0)):
            start, end = int(event["startNs"]), int(event["endNs"])
            tables.add_launch(events, correlation, int(event["globalTid"]), start, end)
    elif (event := message.get("CudaEvent")) and "kernel" in event:
        identity = optional_number(event.get("correlationId")), int(event["globalPid"])
        name = int(event["kernel"]["demangledName"])
        stream = optional_number(event.get("deviceId")), optional_number(event.get("streamId"))
        start, end = int(event["startNs"]), int(event["endNs"])
        tables.add_kernel(events, *identity, name, *stream, start, end)


def read_nsys_json(lines: Iterable[str]) -> Events:
    events = Events()
    is_export = False
    for record in map(msgspec.json.Decoder(Record).decode, filter(str.strip, lines)):
        if "table" in record:
            is_export = True
            add_table_row(events, record)
        elif "Type" in record:
            is_export = True
            add_message(events, record)
        elif record.get("type") == "String":
            events.strings[int(record["id"])] = record["value"]
        elif isinstance(record.get("data"), list) and not events.strings:
            events.strings.update(enumerate(record["data"]))
    if not is_export:
        raise NotATrace("JSON with neither traceEvents nor the records of nsys")
    return events
