"""The page's sections, each with plots to choose from."""

from dataclasses import dataclass
from statistics import geometric_mean

import numpy as np

from nvfuser_tools.report.encodings import (
    chart,
    colour_by_variant,
    family_choices,
    grouped,
    number,
    tooltip,
    variant_of,
)
from nvfuser_tools.report.operators import operator_plots
from nvfuser_tools.report.sweeps import sweep_plots
from nvfuser_tools.report.trends import trend_plots
from nvfuser_tools.results.document import Json
from nvfuser_tools.results.run import Row, Run

BINS = 40


@dataclass
class Section:
    key: str
    title: str
    caption: str
    plots: dict[str, Json]


def speedup_plot(title: str, run: Run, rows: list[Row]) -> Json:
    values: list[Json] = []
    for (family, variant), own in grouped(
        rows, lambda r: (r.identity.family, variant_of(r))
    ).items():
        speedups = [speedup for row in own if (speedup := run.speedup(row))]
        spread = {"least": min(speedups), "most": max(speedups), "cases": len(speedups)}
        values.append(
            {"family": family, "variant": variant, "speedup": geometric_mean(speedups)} | spread
        )
    placed = {
        "y": {"field": "family", "title": None, "sort": None, "axis": {"labelLimit": 320}},
        "yOffset": {"field": "variant", "sort": None},
        "color": colour_by_variant(values),
        "tooltip": tooltip(family="", variant="", speedup=".2f", least=".2f", most=".2f", cases=""),
    }
    axis = "Speed-up over the fastest baseline"
    layers = [
        {"mark": {"type": "rule", "strokeDash": [4, 4]}, "data": {"values": [{"speedup": 1}]}}
        | {"encoding": {"x": number("speedup", axis, type="log", nice=False, padding=12)}},
        {
            "mark": "rule",
            "encoding": placed | {"x": number("least", axis), "x2": {"field": "most"}},
        },
        {"mark": {"type": "circle", "size": 90, "opacity": 1}}
        | {"encoding": placed | {"x": number("speedup", axis)}},
    ]
    return chart(title, values, layer=layers, height=20 * len(values) + 10)


def speedup_plots(run: Run) -> dict[str, Json]:
    rows = [row for row in run.rows.values() if run.speedup(row)]
    by_type = grouped(rows, lambda row: row.identity.family.rpartition("_")[2])
    choices = {"All types": rows} | by_type if len(by_type) > 1 else by_type
    if len({row.identity.family for row in rows}) > 40 and len(by_type) > 1:
        # The first choice is shown at the start, so it should fit a screen.
        choices = by_type | {"All types": rows}
    return {title: speedup_plot(title, run, own) for title, own in choices.items()}


def bandwidth_plot(title: str, rows: list[Row]) -> Json:
    values: list[Json] = []
    ceilings = {}
    for row in rows:
        size = row.counters["bytes"]
        point = {"bytes": size, "rate": size / row.time_us / 1e3}
        values.append({"row": row.name, "variant": variant_of(row)} | point)
        if (share := row.counters.get("roofline", 0)) > 0:
            ceiling = {"row": row.identity.case, "variant": "Roofline"}
            ceilings[row.identity.case] = ceiling | point | {"rate": point["rate"] / share}
    values += ceilings.values()
    is_ceiling = {"field": "variant", "equal": "Roofline"}
    size = 50 if len(rows) < 500 else 14
    return chart(
        title,
        values,
        encoding={
            "x": number("bytes", "Bytes moved by one call", type="log", nice=False, padding=16)
            | {"axis": {"format": "~s"}},
            "y": number("rate", "GB/s"),
            "color": colour_by_variant(values),
            "tooltip": tooltip(row="", variant="", bytes=".3~s", rate=".3~f"),
        },
        layer=[
            {"transform": [{"filter": is_ceiling}]}
            | {"mark": {"type": "point", "shape": "stroke", "size": 4 * size}},
            {"transform": [{"filter": {"not": is_ceiling}}]}
            | {"mark": {"type": "circle", "size": size}},
        ],
    )


def bandwidth_plots(run: Run) -> dict[str, Json]:
    rows = [row for row in run.rows.values() if row.counters.get("bytes", 0) > 0]
    return {title: bandwidth_plot(title, own) for title, own in family_choices(rows).items()}


def sample_plot(title: str, rows: list[Row]) -> Json:
    values: list[Json] = []
    for row in rows:
        counts, edges = np.histogram(row.samples_us, bins=BINS)
        values += [
            {
                "variant": variant_of(row),
                "from": edges[i],
                "to": edges[i + 1],
                "samples": int(count),
            }
            for i, count in enumerate(counts)
            if count
        ]
    encoding = {
        "x": number("from", "Time (µs)", zero=False) | {"bin": {"binned": True}},
        "x2": {"field": "to"},
        "y": number("samples", "Samples"),
        "row": {"field": "variant", "title": None, "sort": None},
        "color": colour_by_variant(values) | {"legend": None},
    }
    resolve = {"scale": {"x": "independent", "y": "independent"}}
    return chart(
        title, values, mark="bar", encoding=encoding, resolve=resolve, width=800, height=110
    )


def sample_plots(run: Run) -> dict[str, Json]:
    cases = grouped((row for row in run.rows.values() if row.samples_us), lambda r: r.identity.case)
    return {case: sample_plot(case, rows) for case, rows in cases.items()}


def make_sections(runs: list[Run]) -> list[Section]:
    run = runs[-1]
    sections = [
        Section(
            "speedup",
            "Speed-up by family",
            "The dot is the geometric mean over a family's cases, and the line their range.",
            speedup_plots(run),
        ),
        Section(
            "bandwidth",
            "Bandwidth against size",
            "A dash is a case's roofline: the measured limit of memory or of arithmetic.",
            bandwidth_plots(run),
        ),
        Section(
            "sweep",
            "Time along each axis",
            "Bars span the repetitions, or else the interquartile range of the samples.",
            sweep_plots(run),
        ),
        Section(
            "operators",
            "Time by operator",
            "From further, profiled calls. A GPU's library kernels and runtime calls are grey, "
            "since their time is not additional.",
            operator_plots(run),
        ),
        Section("samples", "Samples", "The times of single calls.", sample_plots(run)),
        Section(
            "trend",
            "Trend",
            "The geometric mean of time, over the rows that have one in every run.",
            trend_plots(runs),
        ),
    ]
    return [section for section in sections if section.plots]
