"""Reads the SQLite export of Nsight Systems."""

import sqlite3
from contextlib import closing
from pathlib import Path

from nvfuser_tools.trace import nsys_tables as tables
from nvfuser_tools.trace.events import Events, NotATrace

RANGES = f"""
    SELECT coalesce(text, value), globalTid, start, end
    FROM {tables.RANGES} LEFT JOIN {tables.STRINGS} ON id = textId
    WHERE eventType IN {tables.RANGE_TYPES}"""
LAUNCHES = f"SELECT correlationId, globalTid, start, end FROM {tables.LAUNCHES}"
KERNELS = f"""
    SELECT correlationId, globalPid, demangledName, deviceId, streamId, start, end
    FROM {tables.KERNELS}"""
GRAPHS = f"""
    SELECT correlationId, globalPid, graphId, deviceId, streamId, start, end
    FROM {tables.GRAPHS}"""
KERNEL_NAMES = f"""
    SELECT id, value FROM {tables.STRINGS}
    WHERE id IN (SELECT demangledName FROM {tables.KERNELS})"""
WHOLE_SIZE = "SELECT page_count * page_size FROM pragma_page_count, pragma_page_size"


def read_nsys_sqlite(path: Path) -> Events:
    events = Events()
    # Opened as immutable, the file needs neither a lock nor a journal beside it.
    address = f"{path.absolute().as_uri()}?mode=ro&immutable=1"
    with closing(sqlite3.connect(address, uri=True)) as database:
        database.text_factory = lambda text: text.decode(errors="replace")
        # Truncation is checked here, because SQLite would read the rest of a cut page as zeros.
        if path.stat().st_size < database.execute(WHOLE_SIZE).fetchone()[0]:
            raise EOFError("its last page is incomplete")
        present = {name for (name,) in database.execute("SELECT name FROM sqlite_master")}
        if tables.STRINGS not in present:
            raise NotATrace("an SQLite database that nsys did not export")
        if tables.RANGES in present:
            for row in database.execute(RANGES):
                tables.add_range(events, *row)
        if tables.LAUNCHES in present:
            for row in database.execute(LAUNCHES):
                tables.add_launch(events, *row)
        if tables.KERNELS in present:
            for row in database.execute(KERNELS):
                tables.add_kernel(events, *row)
            events.strings.update(database.execute(KERNEL_NAMES))
        if tables.GRAPHS in present:
            for correlation, process, graph, *rest in database.execute(GRAPHS):
                tables.add_kernel(events, correlation, process, tables.graph_name(graph), *rest)
    return events
