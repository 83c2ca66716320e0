"""Shows how times changed over several runs."""

from pathlib import Path
from statistics import geometric_mean

from nvfuser_tools.report.encodings import (
    chart,
    colour_by_variant,
    family_choices,
    grouped,
    number,
    tooltip,
    variant_of,
)
from nvfuser_tools.results.document import Json
from nvfuser_tools.results.run import Row, Run


def trend_plot(title: str, runs: list[Run], firsts: list[Row]) -> Json:
    values = [
        {
            "run": f"{index + 1}: {Path(run.source).stem}",
            "variant": variant,
            "time": geometric_mean(run.rows[row.name].time_us / row.time_us for row in own),
            "date": str(run.context.get("date", "")),
            "commit": str(run.context.get("nvfuser_bench_commit", ""))[:12],
            "device": str(run.context.get("device_name", "")),
        }
        for variant, own in grouped(firsts, variant_of).items()
        for index, run in enumerate(runs)
    ]
    encoding = {
        "x": {"field": "run", "title": None, "sort": None, "axis": {"labelAngle": -30}},
        "y": number("time", "Time, relative to the first run", zero=False),
        "color": colour_by_variant(values),
        "tooltip": tooltip(run="", variant="", time=".3f", date="", commit="", device=""),
    }
    return chart(title, values, mark={"type": "line", "point": True}, encoding=encoding)


def trend_plots(runs: list[Run]) -> dict[str, Json]:
    if len(runs) < 2:
        return {}
    common = [
        row
        for name, row in runs[0].rows.items()
        if all(name in run.rows and not run.rows[name].disturbed for run in runs)
    ]
    return {title: trend_plot(title, runs, rows) for title, rows in family_choices(common).items()}
