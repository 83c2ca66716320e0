"""The page's sections, each with plots to choose from."""

from dataclasses import dataclass

import numpy as np

from nvfuser_tools.report.bandwidth import bandwidth_plots
from nvfuser_tools.report.encodings import (
    chart,
    colour_by_variant,
    grouped,
    number,
    variant_of,
)
from nvfuser_tools.report.means import LARGE
from nvfuser_tools.report.operators import operator_plots
from nvfuser_tools.report.speedups import case_plots, family_plots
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
    plots = {}
    for case, rows in cases.items():
        identity = rows[0].identity
        plots[case] = sample_plot(f"{identity.family}: {run.named_arguments(identity)}", rows)
    return plots


def make_sections(runs: list[Run]) -> list[Section]:
    run = runs[-1]
    crossed = " Disturbed rows are crossed out." * any(row.disturbed for row in run.rows.values())
    sections = [
        Section(
            "speedup",
            "Speed-up by family",
            "The dot is the geometric mean over a family's cases, and the line their range. "
            f"The diamond is the mean over its cases of {LARGE}.",
            family_plots(run),
        ),
        Section(
            "cases",
            "Speed-up by case",
            f"The line is the 95% interval, if the run has one.{crossed}",
            case_plots(run),
        ),
        Section(
            "bandwidth",
            "Bandwidth against size",
            f"A dash is a case's roofline: the measured limit of memory or of arithmetic.{crossed}",
            bandwidth_plots(run),
        ),
        Section(
            "sweep",
            "Time along each axis",
            f"Bars span the repetitions, or else the interquartile range of the samples.{crossed}",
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
            "The geometric mean of time, over the rows that have an undisturbed one in every run.",
            trend_plots(runs),
        ),
    ]
    return [section for section in sections if section.plots]
