"""Tells a trace's format by its content, and says why a file cannot be read."""

import gzip
import re
import shutil
import sqlite3
import tempfile
import zlib
from io import BufferedIOBase
from pathlib import Path

import msgspec

from nvfuser_tools.errors import Refusal
from nvfuser_tools.nsys import HOW_TO_GET, export_to_sqlite, find_nsys
from nvfuser_tools.spelling import printable
from nvfuser_tools.trace.events import Events, NotATrace
from nvfuser_tools.trace.kineto import read_kineto
from nvfuser_tools.trace.nsys_json import read_nsys_json
from nvfuser_tools.trace.nsys_sqlite import read_nsys_sqlite

GZIP = b"\x1f\x8b"
SQLITE = b"SQLite format 3"
NSYS_REPORT = b"NVIDIA Tegra Profiler Report"
NSYS_RECORD = re.compile(rb'{.*"(table|Type|type|data)" *:')

DAMAGE = (EOFError, gzip.BadGzipFile, zlib.error, sqlite3.DatabaseError)
JSON_DAMAGE = (msgspec.DecodeError, UnicodeError, RecursionError)
WRONG_FIELDS = (KeyError, TypeError, ValueError, AttributeError, ArithmeticError)


def unpacked(path: Path, stream: BufferedIOBase, spare: Path) -> Path:
    """Provides an uncompressed file, for the readers that cannot take a stream."""
    if not isinstance(stream, gzip.GzipFile):
        return path
    with spare.open("wb") as file:
        shutil.copyfileobj(stream, file)
    return spare


def read_stream(path: Path, stream: BufferedIOBase, nsys_folder: Path | None) -> Events:
    head = stream.read(1 << 16).lstrip()
    stream.seek(0)
    if not head:
        raise Refusal(f"{path} is empty")
    if NSYS_RECORD.match(head) and b'"traceEvents"' not in head:
        return read_nsys_json(stream)
    with tempfile.TemporaryDirectory() as folder:
        database = Path(folder, "trace.sqlite")
        if head.startswith((b"{", b"[")):
            return read_kineto(unpacked(path, stream, Path(folder, "trace.json")))
        if head.startswith(SQLITE):
            return read_nsys_sqlite(unpacked(path, stream, database))
        if not head.startswith(NSYS_REPORT) and path.suffix != ".nsys-rep":
            raise NotATrace("neither SQLite, JSON nor an .nsys-rep")
        if not (nsys := find_nsys(nsys_folder)):
            raise Refusal(f"{path} is a report that only nsys can export; {HOW_TO_GET}")
        export_to_sqlite(nsys, unpacked(path, stream, Path(folder, "trace.nsys-rep")), database)
        return read_nsys_sqlite(database)


def read_trace(path: Path, nsys_folder: Path | None = None) -> Events:
    try:
        with path.open("rb") as file:
            stream = gzip.GzipFile(fileobj=file) if file.peek().startswith(GZIP) else file
            events = read_stream(path, stream, nsys_folder)
    except NotATrace as error:
        raise Refusal(f"{path} is not a trace: it is {error}") from error
    except msgspec.ValidationError as error:
        cause = printable(str(error))
        raise Refusal(f"{path} has an event with a missing or wrong field: {cause}") from error
    except (*DAMAGE, *JSON_DAMAGE) as error:
        cause = printable(str(error))
        raise Refusal(f"{path} is truncated or damaged: {cause}") from error
    except OSError as error:
        raise Refusal(f"cannot read {path}: {error.strerror or error}") from error
    except WRONG_FIELDS as error:
        raise Refusal(f"{path} has an event with a missing or wrong field: {error!r}") from error
    if not all(isinstance(events.strings.get(name, name), str) for name in events.names):
        raise Refusal(f"{path} is truncated or damaged: its table of names is incomplete")
    return events
