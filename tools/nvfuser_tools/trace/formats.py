"""Tells a trace's format by its content, and says why a file cannot be read."""

import gzip
import json
import re
import shutil
import sqlite3
import tempfile
import zlib
from contextlib import suppress
from io import BufferedIOBase, TextIOWrapper
from pathlib import Path

import msgspec

from nvfuser_tools.errors import Refusal
from nvfuser_tools.nsys import HOW_TO_GET, export_to_sqlite, find_nsys
from nvfuser_tools.spelling import printable
from nvfuser_tools.trace.events import Events, NotATrace
from nvfuser_tools.trace.kineto import MalformedName, read_kineto
from nvfuser_tools.trace.nsys_json import read_nsys_json
from nvfuser_tools.trace.nsys_sqlite import read_nsys_sqlite

GZIP = b"\x1f\x8b"
SQLITE = "SQLite format 3"
NSYS_REPORT = "NVIDIA Tegra Profiler Report"
NSYS_RECORD = re.compile(r'{.*"(table|Type|type|data)" *:')
NEVER_IN_JSON = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f]")

DAMAGE = (EOFError, gzip.BadGzipFile, zlib.error, sqlite3.DatabaseError)
JSON_DAMAGE = (msgspec.DecodeError, UnicodeError, RecursionError)
WRONG_FIELDS = (KeyError, TypeError, ValueError, AttributeError, ArithmeticError)


def copied(stream: BufferedIOBase, spare: Path) -> Path:
    with spare.open("wb") as file:
        shutil.copyfileobj(stream, file)
    return spare


def unpacked(path: Path, stream: BufferedIOBase, spare: Path) -> Path:
    """Provides an uncompressed file, for the readers that cannot take a stream."""
    return copied(stream, spare) if isinstance(stream, gzip.GzipFile) else path


def read_kineto_in(encoding: str, path: Path, spare: Path) -> Events:
    """msgspec reads only valid UTF-8, and Kineto writes the bytes of a name unchecked."""
    if encoding == "utf-8":
        with suppress(UnicodeError, MalformedName):
            return read_kineto(path)
    with (
        path.open(encoding=encoding, errors="replace") as text,
        spare.open("w", encoding="utf-8") as file,
    ):
        while block := text.read(1 << 20):
            file.write(NEVER_IN_JSON.sub("\N{REPLACEMENT CHARACTER}", block))
    return read_kineto(spare)


def read_file(name: Path, path: Path, folder: Path, nsys_folder: Path | None) -> Events:
    """Reads the regular file at `path`, which the user knows as `name`."""
    with path.open("rb") as file:
        stream = gzip.GzipFile(fileobj=file) if file.peek().startswith(GZIP) else file
        start = stream.read(1 << 16)
        stream.seek(0)
        encoding = json.detect_encoding(start)
        head = start.decode(encoding, errors="replace").lstrip()
        if not head:
            raise Refusal(f"{name} is empty")
        if NSYS_RECORD.match(head) and '"traceEvents"' not in head:
            with TextIOWrapper(stream, encoding, errors="replace") as lines:
                return read_nsys_json(lines)
        if head.startswith(("{", "[")):
            plain = unpacked(path, stream, folder / "trace.json")
            return read_kineto_in(encoding, plain, folder / "recoded.json")
        database = folder / "trace.sqlite"
        if head.startswith(SQLITE):
            return read_nsys_sqlite(unpacked(path, stream, database))
        if not head.startswith(NSYS_REPORT) and name.suffix != ".nsys-rep":
            raise NotATrace("neither SQLite, JSON nor an .nsys-rep")
        if not (nsys := find_nsys(nsys_folder)):
            raise Refusal(f"{name} is a report that only nsys can export; {HOW_TO_GET}")
        export_to_sqlite(nsys, unpacked(path, stream, folder / "trace.nsys-rep"), database)
        return read_nsys_sqlite(database)


def read_trace(path: Path, nsys_folder: Path | None = None) -> Events:
    try:
        with tempfile.TemporaryDirectory() as folder:
            regular = path
            if not path.is_file():  # The readers seek, which a pipe cannot.
                with path.open("rb") as pipe:
                    regular = copied(pipe, Path(folder, "piped.nsys-rep"))  # as nsys wants it
            events = read_file(path, regular, Path(folder), nsys_folder)
    except MalformedName as error:
        raise Refusal(
            f"{path} is not valid JSON, because this name holds an unescaped quote, backslash, "
            f"tab or line break: {printable(str(error))}\n"
            "Some PyTorch releases write such names with with_stack=True. Record without that, "
            "or mend the name"
        ) from error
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
