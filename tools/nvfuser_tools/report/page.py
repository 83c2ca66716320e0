"""Fills the template. Users' text reaches the page only through autoescaping or as JSON."""

import re

import jinja2
import vl_convert

from nvfuser_tools.report.plots import Section
from nvfuser_tools.report.verdict import verdict
from nvfuser_tools.results.run import Run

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
    "Time (µs)",
    "Speed-up",
    "GB/s",
    "TFLOP/s",
    "Roofline",
    "Noise",
    "Label or reason",
)


def table_rows(run: Run) -> list[list[str | float | None]]:
    def untimed(status: str, reasons: dict[str, str]) -> list[list[str | float | None]]:
        gap = [None] * (len(COLUMNS) - 2)
        return [[name, *gap, f"{status}: {reason}"] for name, reason in reasons.items()]

    lines = untimed("failed", run.failures)
    for row in run.rows.values():
        rate = row.counters.get("bytes_per_second")
        counters = [row.counters.get(key) for key in ("tflops", "roofline", "noise")]
        label = row.label + " (throttled)" * row.throttled
        lines.append(
            [row.name, row.time_us, run.speedup(row), rate and rate / 1e9, *counters, label]
        )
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
        sections=sections,
        columns=COLUMNS,
        data={
            "plots": {section.key: list(section.plots.values()) for section in sections},
            "rows": table_rows(run),
        },
        library=re.sub(
            "</(?=script)",
            r"<\\/",
            vl_convert.javascript_bundle("window.vegaEmbed = vegaEmbed;"),
            flags=re.I,
        ),
    )
