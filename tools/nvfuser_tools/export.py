"""Exports one entry for each row name, since dashboards plot every entry as its own series."""

import csv
import io
from argparse import Namespace

from nvfuser_tools.errors import Refusal
from nvfuser_tools.output import write_json, write_output
from nvfuser_tools.results.document import Json, absences
from nvfuser_tools.results.run import Row, Run, read_run

COLUMNS = (
    *("name", "status", "variant", "family", "arguments"),
    *("time_us", "cpu_time_us", "speedup", "repetitions", "label", "reason"),
)


def with_operators(results: Run) -> list[Row]:
    return [each for row in results.rows.values() for each in (row, *row.operators.values())]


def dashboard_document(results: Run) -> Json:
    rows = enumerate(with_operators(results))
    return {
        "context": {"caches": []} | results.context,  # Bencher insists on that key
        "benchmarks": [row.as_entry() | {"family_index": index} for index, row in rows],
        "failures": absences(results.failures),
        "skipped": absences(results.skipped),
        "axes": results.axes,
    }


def cell(value: object) -> object:
    """Guards text whose first character would make a spreadsheet read it as a formula."""
    is_formula = isinstance(value, str) and value.lstrip().startswith(("=", "+", "-", "@"))
    return f"'{value}" if is_formula else value


def table(results: Run) -> str:
    counters = dict.fromkeys(key for row in with_operators(results) for key in row.counters)
    counters.pop("speedup", None)  # It has a column in every file, with or without the counter.
    text = io.StringIO()
    writer = csv.writer(text)
    writer.writerow(map(cell, [*COLUMNS, *counters]))
    for row in with_operators(results):
        # A spreadsheet would read small sizes that are joined by slashes as a date.
        identity = [row.identity.variant, row.identity.family, "x".join(row.identity.arguments)]
        speedup = results.speedup(row) if row.name in results.rows else None
        times = [row.time_us, row.cpu_us, speedup, row.repetitions]
        # The program writes 0 for a missing interval, which a spreadsheet would average.
        low, high = results.speedup_interval(row) or (None, None)
        figures = {**row.counters, "speedup_low": low, "speedup_high": high}
        values = [figures.get(key) for key in counters]
        writer.writerow(map(cell, [row.name, "ok", *identity, *times, row.label, "", *values]))
    for status, reasons in (("failed", results.failures), ("skipped", results.skipped)):
        for name, reason in reasons.items():
            fields = {"name": name, "status": status, "reason": reason}
            writer.writerow([cell(fields.get(key)) for key in COLUMNS] + [""] * len(counters))
    return text.getvalue()


def run(arguments: Namespace) -> int:
    kind = arguments.output.suffix.lower()
    if kind not in (".json", ".csv"):
        raise Refusal(f"{arguments.output} must end in .json, for dashboards, or in .csv")
    results = read_run(arguments.run)
    results.require_rows()
    if kind == ".json":
        write_json(arguments.output, dashboard_document(results), inputs=[arguments.run])
    else:
        write_output(arguments.output, table(results), inputs=[arguments.run])
    return 0
