"""A result file as one row per name, with times in microseconds."""

from collections import defaultdict
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from statistics import median

from nvfuser_tools.errors import Refusal
from nvfuser_tools.results.document import Json, load_document, row_name
from nvfuser_tools.results.names import Identity, identify, split_operator
from nvfuser_tools.results.regions import Region, parse_region

MICROSECONDS = {"ns": 1e-3, "us": 1.0, "ms": 1e3, "s": 1e6}
LONGEST_US = 1e15
NOT_COUNTERS = {
    *("family_index", "per_family_instance_index", "repetitions", "repetition_index"),
    *("threads", "iterations", "real_time", "cpu_time", "error_occurred", "skipped"),
}


@dataclass
class Row:
    name: str
    identity: Identity
    # The time of each repetition, or only their median if the file holds only aggregates.
    times_us: list[float]
    repetitions: int
    # The repetitions' standard deviation over their median, if the file holds only aggregates.
    deviation: float | None
    iterations: int | None  # of one repetition
    cpu_us: float | None
    threads: int
    label: str
    counters: dict[str, float]  # medians over the repetitions
    throttled: bool
    samples_us: list[float] = field(default_factory=list)
    speedups: list[float] = field(default_factory=list)  # As times_us, if the file has them.
    # The row without its disturbed repetitions, if it has some, and at least two others.
    undisturbed: "Row | None" = None
    # The profiled operators, by key. They are kept apart from the rows, so that a missing operator
    # does not count as a regression.
    operators: dict[str, "Row"] = field(default_factory=dict)

    @cached_property
    def time_us(self) -> float:
        return median(self.times_us)

    @property
    def disturbed(self) -> bool:
        """True if other work on the machine makes the time of any repetition doubtful."""
        return bool(self.counters.get("disturbed"))

    def as_entry(self) -> Json:
        """Returns the row as one repetition in Google Benchmark's format."""
        fields = {
            "name": self.name,
            "per_family_instance_index": 0,
            "run_name": self.name,
            "run_type": "iteration",
            "repetitions": 1,
            "repetition_index": 0,
            "threads": self.threads,
            "iterations": self.iterations or 1,
            "real_time": self.time_us,
            "cpu_time": self.time_us if self.cpu_us is None else self.cpu_us,
            "time_unit": "us",
            "label": self.label,
        }
        return fields | {key: value for key, value in self.counters.items() if key not in fields}


@dataclass
class Run:
    source: str
    context: Json
    axes: dict[str, list[str]]
    rows: dict[str, Row] = field(default_factory=dict)
    failures: dict[str, str] = field(default_factory=dict)  # these two hold each row's reason
    skipped: dict[str, str] = field(default_factory=dict)
    regions: list[Region] = field(default_factory=list)

    @cached_property
    def fastest_baselines(self) -> dict[str, Row]:
        baselines = [row for row in self.rows.values() if row.identity.is_baseline]
        return {row.identity.case: row for row in sorted(baselines, key=lambda row: -row.time_us)}

    def require_rows(self) -> None:
        if not (self.rows or self.failures or self.skipped):
            raise Refusal(f"{self.source} holds no rows")

    def baseline_of(self, row: Row) -> Row | None:
        return None if row.identity.is_baseline else self.fastest_baselines.get(row.identity.case)

    def speedup(self, row: Row) -> float | None:
        """Prefers the program's own figure, which it took within rounds, to a ratio of times."""
        if not row.identity.is_baseline and row.counters.get("speedup", 0) > 0:
            return row.counters["speedup"]
        baseline = self.baseline_of(row)
        return baseline.time_us / row.time_us if baseline else None

    def speedup_interval(self, row: Row) -> tuple[float, float] | None:
        low, high = (row.counters.get(key, 0) for key in ("speedup_low", "speedup_high"))
        return (low, high) if 0 < low <= high and not row.identity.is_baseline else None

    def is_doubtful(self, row: Row) -> bool:
        """True if the row, or the baseline that its speed-up rests on, was disturbed."""
        baseline = self.baseline_of(row)
        return row.disturbed or bool(baseline and baseline.disturbed)

    def argument_names(self, identity: Identity) -> list[str] | None:
        names = self.axes.get(identity.family, [])
        return names if len(names) == len(identity.arguments) else None

    def named_arguments(self, identity: Identity) -> str:
        """Returns a text such as "rows 8192, hidden 4096"."""
        if names := self.argument_names(identity):
            return ", ".join(map("{} {}".format, names, identity.arguments))
        return "/".join(identity.arguments)


def read_run(path: Path) -> Run:
    return parse_run(load_document(path), str(path))


def parse_run(document: Json, source: str) -> Run:
    run = Run(source, document["context"], {})
    entries: defaultdict[str, list[Json]] = defaultdict(list)
    for key, reasons in (("failures", run.failures), ("skipped", run.skipped)):
        reasons.update({entry["name"]: str(entry.get("reason", "")) for entry in document[key]})
    for entry in document["benchmarks"]:
        if entry.get("error_occurred"):
            run.failures[row_name(entry)] = str(entry.get("error_message", ""))
        elif entry.get("skipped"):
            run.skipped[row_name(entry)] = str(entry.get("skip_message", ""))
        elif entry.get("aggregate_name") not in ("BigO", "RMS"):
            entries[row_name(entry)].append(entry)

    operators = [
        (name, parts, entries.pop(name))
        for name in list(entries)
        if (parts := split_operator(name))
    ]
    name = "axes"
    try:
        run.axes = {family: list(map(str, axes)) for family, axes in document["axes"].items()}
        for name, identity in identify(entries, run.axes).items():
            if name not in run.failures:
                if row := parse_row(name, identity, entries[name]):
                    run.rows[name] = row
                else:
                    run.failures[name] = "its time is not a positive number"
        for name, (profiled, key), own in operators:
            if (whole := run.rows.get(profiled)) and (row := parse_row(name, whole.identity, own)):
                whole.operators[key] = row
        for entry in document["samples"]:
            if (name := entry["name"]) in run.rows:
                run.rows[name].samples_us += map(float, entry["times_us"])
        name = "regions"
        run.regions = list(map(parse_region, document.get("regions", [])))
    except KeyError as error:
        raise Refusal(f"{source}: {name!r} has no {error}") from error
    except (TypeError, ValueError, OverflowError) as error:
        raise Refusal(f"{source}: {name!r} is malformed: {error}") from error
    run.skipped = {
        name: reason
        for name, reason in run.skipped.items()
        if name not in run.rows and name not in run.failures
    }
    return run


def microseconds(entry: Json, key: str) -> float | None:
    if entry[key] is None:
        return None
    if (unit := entry["time_unit"]) not in MICROSECONDS:
        raise ValueError(f"the time unit {unit!r} is none of {', '.join(MICROSECONDS)}")
    return float(entry[key]) * MICROSECONDS[unit]


def parse_row(name: str, identity: Identity, entries: list[Json]) -> Row | None:
    aggregates = {e["aggregate_name"]: e for e in entries if e.get("run_type") == "aggregate"}
    repetitions = [entry for entry in entries if entry.get("run_type") != "aggregate"]
    measured = repetitions or [aggregates.get("median") or aggregates["mean"]]
    times = [microseconds(entry, "real_time") or 0 for entry in measured]
    if not all(1 / LONGEST_US < time < LONGEST_US for time in times):
        return None

    def any_has(mark: str) -> bool:
        # Of the aggregates, only the mean shows a mark on a single repetition.
        return any(entry.get(mark) for entry in [*measured, aggregates.get("mean", {})])

    values = defaultdict(list)
    for entry in measured:
        for key, value in entry.items():
            if key not in NOT_COUNTERS and isinstance(value, int | float):
                values[key].append(+value)  # makes 1 of True
    if "disturbed" in values:
        values["disturbed"] = [int(any_has("disturbed"))]
    first = measured[0]
    cpu_times = [microseconds(entry, "cpu_time") for entry in measured if "cpu_time" in entry]
    cpu_us = [time for time in cpu_times if time is not None]
    deviation = microseconds(aggregates["stddev"], "real_time") if "stddev" in aggregates else None
    clean = [entry for entry in repetitions if not entry.get("disturbed")]
    return Row(
        name,
        identity,
        times,
        repetitions=len(repetitions) or int(first.get("repetitions") or first["iterations"]),
        deviation=None if repetitions or deviation is None else deviation / times[0],
        iterations=int(first.get("iterations", 1)) if repetitions else None,
        cpu_us=median(cpu_us) if cpu_us else None,
        threads=int(first.get("threads", 1)),
        label=str(first.get("label", "")),
        counters={key: median(each) for key, each in values.items()},
        throttled=any_has("throttled"),
        speedups=values["speedup"] if min(values.get("speedup", [0])) > 0 else [],
        undisturbed=parse_row(name, identity, clean) if 2 <= len(clean) < len(measured) else None,
    )
