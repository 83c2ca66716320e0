"""Runs a command so that it leaves a trace, and keeps its output beside that."""

import os
import re
import subprocess
import time
from collections.abc import Sequence
from pathlib import Path

from nvfuser_tools.errors import Refusal
from nvfuser_tools.nsys import PROFILE, export_to_sqlite
from nvfuser_tools.spelling import printable

# The path is relative, so that no parent folder can add a % that nsys would expand.
LOGS = Path(".logs")
LAST_LINES = 20


def new_stems(engines: Sequence[str]) -> dict[str, Path]:
    """Returns, for each engine, the name of its files without their suffix."""
    LOGS.mkdir(exist_ok=True)
    stamp = f"{time.strftime('%Y%m%d-%H%M%S')}-{os.getpid()}"
    return {
        engine: LOGS / "-".join([stamp, str(number), *re.findall(r"\w+", engine[:80])])
        for number, engine in enumerate(engines, start=1)
    }


def run_to_make(trace: Path, command: Sequence[str]) -> None:
    log = trace.with_suffix(".log")
    with log.open("wb") as file:
        done = subprocess.run(command, stdout=file, stderr=subprocess.STDOUT, check=False)
    if done.returncode or not trace.exists():
        fault = f"ended with status {done.returncode}" if done.returncode else f"wrote no {trace}"
        last = log.read_text(errors="replace").splitlines()[-LAST_LINES:]
        raise Refusal("\n".join([f"{command[0]} {fault}. {log} ends with:", *map(printable, last)]))


def record_with_nsys(nsys: str, options: Sequence[str], command: list[str], stem: Path) -> Path:
    report, database = stem.with_suffix(".nsys-rep"), stem.with_suffix(".sqlite")
    run_to_make(report, [nsys, *PROFILE, *options, f"--output={stem}", *command])
    export_to_sqlite(nsys, report, database)
    return database


def record_with_trace_out(command: list[str], stem: Path) -> Path:
    trace = stem.with_suffix(".json")
    run_to_make(trace, [*command, f"--trace_out={trace}"])
    return trace
