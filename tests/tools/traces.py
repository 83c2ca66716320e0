"""One description of a trace, written in each of the formats."""

import json
import sqlite3
from contextlib import closing
from typing import NamedTuple

EPOCH_US = 1_700_000_000_000_000  # too large for a float to hold its nanoseconds
COLUMNS = {
    "StringIds": "id value",
    "NVTX_EVENTS": "start end eventType text textId globalTid",
    "CUPTI_ACTIVITY_KIND_RUNTIME": "start end globalTid correlationId",
    "CUPTI_ACTIVITY_KIND_KERNEL": "start end globalPid correlationId demangledName deviceId "
    "streamId",
    "CUPTI_ACTIVITY_KIND_GRAPH_TRACE": "start end globalPid correlationId graphId deviceId "
    "streamId",
}


class Range(NamedTuple):
    name: str
    start: int
    end: int | None
    thread: int = 1
    process: int = 1
    event_type: int = 59


class Launch(NamedTuple):
    correlation: int
    start: int
    end: int
    thread: int = 1
    process: int = 1


class Kernel(NamedTuple):
    correlation: int
    name: str
    duration: int
    process: int = 1
    start: int | None = None  # by default, long after the kernel before it
    stream: int = 7
    device: int = 0
    graph: int | None = None  # set for the launch of a whole CUDA graph


def start_of(kernel, index):
    return (index + 1) * 10**9 if kernel.start is None else kernel.start


def launched(correlation, time, duration, name="kernel", thread=1, process=1):
    call = Launch(correlation, time, time + 2, thread, process)
    return [call, Kernel(correlation, name, duration, process)]


def global_id(process, thread=0):
    return 1 << 48 | process << 24 | thread


def table_rows(events):
    """Every other range has a registered name. The strings come last."""
    strings = []

    def number(text):
        strings.append(text)
        return len(strings) - 1

    for index, event in enumerate(events):
        if isinstance(event, Kernel):
            row = {"start": start_of(event, index), "end": start_of(event, index) + event.duration}
            row |= {"deviceId": event.device, "streamId": event.stream}
            row |= {"globalPid": global_id(event.process), "correlationId": event.correlation}
            if event.graph is None:
                yield "CUPTI_ACTIVITY_KIND_KERNEL", row | {"demangledName": number(event.name)}
            else:
                yield "CUPTI_ACTIVITY_KIND_GRAPH_TRACE", row | {"graphId": event.graph}
            continue
        row = {"start": event.start, "globalTid": global_id(event.process, event.thread)}
        row |= {} if event.end is None else {"end": event.end}
        if isinstance(event, Launch):
            yield "CUPTI_ACTIVITY_KIND_RUNTIME", row | {"correlationId": event.correlation}
        else:
            name = {"textId": number(event.name)} if index % 2 else {"text": event.name}
            yield "NVTX_EVENTS", row | name | {"eventType": event.event_type}
    for index, text in enumerate(strings):
        yield "StringIds", {"id": index, "value": text}


def write_sqlite(path, events):
    rows = list(table_rows(events))
    with closing(sqlite3.connect(path)) as database, database:
        database.execute("PRAGMA synchronous = OFF")
        for table in {"StringIds", *(table for table, _ in rows)}:
            database.execute(f"CREATE TABLE {table} ({COLUMNS[table].replace(' ', ', ')})")
        for table, row in rows:
            places = ", ".join("?" * len(row))
            insert = f"INSERT INTO {table} ({', '.join(row)}) VALUES ({places})"
            database.execute(insert, list(row.values()))


def write_lines(path, records):
    path.write_text("".join(json.dumps(record) + "\n" for record in records))


def write_jsonlines(path, events):
    write_lines(path, (row | {"table": table} for table, row in table_rows(events)))


def old_message(table, row):
    def spelled(**columns):
        return {key: str(row[column]) for key, column in columns.items() if column in row}

    if table == "StringIds":
        return {"type": "String"} | spelled(id="id", value="value")
    if table == "NVTX_EVENTS":
        event = spelled(Timestamp="start", EndTimestamp="end", Text="text", TextId="textId")
        event |= spelled(GlobalTid="globalTid") | {"Type": row["eventType"]}
        return {"Type": row["eventType"], "NvtxEvent": event}
    event = spelled(startNs="start", endNs="end", globalTid="globalTid", globalPid="globalPid")
    event["correlationId"] = row["correlationId"]
    if table == "CUPTI_ACTIVITY_KIND_RUNTIME":
        return {"Type": 48, "TraceProcessEvent": event}
    event |= spelled(streamId="streamId") | {"deviceId": row["deviceId"]}
    return {"Type": 79, "CudaEvent": event | {"kernel": spelled(demangledName="demangledName")}}


def write_old_json_with_separate_strings(path, events):
    write_lines(path, (old_message(*each) for each in table_rows(events)))


def write_old_json(path, events):
    messages = [old_message(*each) for each in table_rows(events)]
    strings = {"data": [message["value"] for message in messages if "value" in message]}
    write_lines(path, [strings, *(message for message in messages if "Type" in message)])


def chrome_events(events, categories):
    def microseconds(time):
        return f"{time // 1000}.{time % 1000:03}"

    records = ['{"ph": "M", "name": "process_name"}', '{"ph": "X", "cat": "gpu_memcpy", "dur": 9}']
    for index, event in enumerate(events):
        fields = {"ph": "X", "cat": categories[type(event)], "name": getattr(event, "name", "call")}
        if not isinstance(event, Range):
            fields["args"] = {"correlation": event.correlation}
        if isinstance(event, Kernel):
            start, duration = start_of(event, index), event.duration
            fields |= {"pid": event.device, "tid": event.stream}
        else:
            start, duration = event.start, event.end - event.start
            fields |= {"pid": event.process, "tid": event.thread}
        times = f'"ts": {microseconds(EPOCH_US * 1000 + start)}, "dur": {microseconds(duration)}'
        records.append(f"{json.dumps(fields)[:-1]}, {times}}}")
    return "[" + ",\n".join(records) + "]"


def write_kineto(path, events):
    listed = chrome_events(events, {Range: "cpu_op", Launch: "cuda_runtime", Kernel: "kernel"})
    path.write_text(f'\n{{"deviceProperties": [{{"type": 0}}], "traceEvents": {listed}}}')


def write_old_kineto_array(path, events):
    path.write_text(chrome_events(events, {Range: "Operator", Launch: "Runtime", Kernel: "Kernel"}))


NSYS_WRITERS = [write_sqlite, write_jsonlines, write_old_json, write_old_json_with_separate_strings]
WRITERS = [*NSYS_WRITERS, write_kineto, write_old_kineto_array]
