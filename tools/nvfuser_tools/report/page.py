"""Fills the template. Users' text reaches the page only through autoescaping or as JSON."""

import re

import jinja2
import vl_convert

from nvfuser_tools.report import steps
from nvfuser_tools.report.plots import Section
from nvfuser_tools.report.verdict import verdict
from nvfuser_tools.results.names import identify
from nvfuser_tools.results.run import Row, Run

MACHINE = {
    "device_name": "Device",
    "threads": "Threads",
    "cache": "Cache",
    "libtorch_version": "LibTorch",
    "cuda_version": "CUDA",
    "cudnn_version": "cuDNN",
    "driver_version": "Driver",
    "date": "Date",
    "nvfuser_bench_commit": "Commit",
    "fusion_compiler": "Fusion compiler",
}
FOREIGN_MACHINE = {"host_name": "Host", "num_cpus": "CPUs", "mhz_per_cpu": "MHz", "date": "Date"}
COLUMNS = (
    "Row",
    "Arguments",
    "Time (µs)",
    "Speed-up",
    "95% interval",
    "GB/s",
    "TFLOP/s",
    "Roofline",
    "Noise",
    "Label or reason",
)


Cell = str | float | tuple[float, float] | None


def remarks(run: Run, row: Row) -> str:
    # The program's own label gives the cause of a disturbance.
    is_unsaid = run.is_doubtful(row) and "disturbed" not in row.label
    return row.label + " (throttled)" * row.throttled + " (disturbed)" * is_unsaid


def table_rows(run: Run) -> list[list[Cell]]:
    identities = identify([*run.failures, *run.skipped], run.axes)

    def untimed(status: str, reasons: dict[str, str]) -> list[list[Cell]]:
        gap = [None] * (len(COLUMNS) - 3)
        return [
            [name, run.named_arguments(identities[name]), *gap, f"{status}: {reason}"]
            for name, reason in reasons.items()
        ]

    lines = untimed("failed", run.failures)
    for row in run.rows.values():
        rate = row.counters.get("bytes_per_second")
        line: list[Cell] = [row.name, run.named_arguments(row.identity), row.time_us]
        line += [run.speedup(row), run.speedup_interval(row), rate and rate / 1e9]
        line += [row.counters.get(key) for key in ("tflops", "roofline", "noise")]
        lines.append([*line, remarks(run, row)])
    return lines + untimed("skipped", run.skipped)


def render_page(runs: list[Run], sections: list[Section]) -> str:
    run = runs[-1]
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("nvfuser_tools.report"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
    )
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":"), "allow_nan": False}
    facts = MACHINE if "device_name" in run.context else FOREIGN_MACHINE
    return environment.get_template("page.html").render(
        source=run.source,
        verdict=verdict(runs),
        machine={
            title: run.context[key]
            for key, title in facts.items()
            if run.context.get(key, "none") != "none"
        },
        steps=steps.steps_of(run),
        step_columns=steps.COLUMNS,
        sections=sections,
        columns=COLUMNS,
        data={
            "plots": {section.key: list(section.plots.values()) for section in sections},
            "rows": table_rows(run),
            "disturbed": [row.name for row in run.rows.values() if run.is_doubtful(row)],
        },
        library=re.sub(
            "</(?=script)",
            r"<\\/",
            vl_convert.javascript_bundle("window.vegaEmbed = vegaEmbed;"),
            flags=re.I,
        ),
    )
