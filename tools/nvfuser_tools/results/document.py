"""Loads a result file as parsed JSON, and checks its overall structure."""

import json
import math
from pathlib import Path
from typing import Any

from nvfuser_tools.errors import Refusal
from nvfuser_tools.messages import warn

Json = dict[str, Any]

SCHEMA = "1"
LISTS = ("benchmarks", "failures", "skipped", "samples")
INTERRUPTED = "interrupted"  # The reason of a skipped row that --resume would run.
# In an entry of "benchmarks", every other key holds a number or a truth value.
TEXT_KEYS = {
    *("name", "run_name", "run_type", "aggregate_name", "aggregate_unit", "time_unit"),
    *("label", "error_message", "skip_message", "big_o"),
}
TRUTH = {"true": True, "false": False}


def finite_or_none(text: str) -> float | None:
    return value if math.isfinite(value := float(text)) else None


def number_in(text: str) -> float | None:
    if text.lower() in TRUTH:
        return TRUTH[text.lower()]
    return int(text) if text.isdecimal() else finite_or_none(text)


def restore_numbers(entries: list[Json], path: Path) -> None:
    """Converts the numbers that a script or a spreadsheet has saved as text."""
    unreadable: dict[str, str] = {}
    for entry in entries:
        for key, value in entry.items():
            if isinstance(value, str) and key not in TEXT_KEYS:
                try:
                    entry[key] = number_in(value.strip())
                except ValueError:
                    unreadable.setdefault(key, f"{value[:40]!r} in {entry['name']!r}")
    for key, place in unreadable.items():
        warn(f"{path}: {key!r} is left out where it is no plain number, such as {place}")


def load_document(path: Path) -> Json:
    """Loads a file, and adds any missing section. NaN and the infinities become None."""
    try:
        data = path.read_bytes()
        document = json.loads(data, parse_constant=finite_or_none, parse_float=finite_or_none)
    except OSError as error:
        raise Refusal(f"cannot read {path}: {error.strerror}") from error
    except json.JSONDecodeError as error:
        text = error.doc.strip()
        if not text:
            raise Refusal(f"{path} is empty") from error
        if text.startswith("{"):
            raise Refusal(f"{path} is truncated or damaged JSON: {error}") from error
        raise Refusal(f"{path} is not JSON; --benchmark_out=FILE writes that") from error
    except (ValueError, RecursionError) as error:
        raise Refusal(f"{path} is not JSON: {error}") from error

    if not isinstance(document, dict) or "benchmarks" not in document:
        raise Refusal(f"{path} is not Google Benchmark JSON: it has no 'benchmarks'")
    for key in LISTS:
        entries = document.setdefault(key, [])
        if not isinstance(entries, list) or not all(map(is_named, entries)):
            raise Refusal(f"{path} is not Google Benchmark JSON: '{key}' is no list of named rows")
    for key in ("context", "axes"):
        if not isinstance(document.setdefault(key, {}), dict):
            raise Refusal(f"{path} is not Google Benchmark JSON: '{key}' is no object")
    if (schema := str(document["context"].get("nvfuser_bench_schema", SCHEMA))) != SCHEMA:
        raise Refusal(f"{path} has format {schema}, which needs a newer nvfuser_tools")
    restore_numbers(document["benchmarks"], path)
    return document


def is_named(entry: object) -> bool:
    return isinstance(entry, dict) and isinstance(entry.get("name"), str)


def row_name(entry: Json) -> str:
    """Returns the row's name without the suffix of an aggregate, such as _mean."""
    return str(entry.get("run_name", entry["name"]))


def absences(reasons: dict[str, str]) -> list[Json]:
    return [{"name": name, "reason": reason} for name, reason in reasons.items()]


def join_documents(documents: list[Json]) -> Json:
    """Joins the entries of all the documents, under the context of the first."""
    joined: Json = {"context": dict(documents[0]["context"])}
    joined |= {key: [entry for each in documents for entry in each[key]] for key in LISTS}
    joined["axes"] = {name: axes for each in documents for name, axes in each["axes"].items()}
    # Each shard of a run lists all the regions.
    if regions := {str(e.get("row")): e for each in documents for e in each.get("regions", [])}:
        joined["regions"] = list(regions.values())
    return joined
