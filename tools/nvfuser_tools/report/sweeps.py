"""Plots time against one size, with the other sizes fixed."""

from collections import defaultdict

from nvfuser_tools.report.encodings import (
    chart,
    colour_by_variant,
    crosses,
    number,
    tooltip,
    variant_of,
)
from nvfuser_tools.results.document import Json
from nvfuser_tools.results.run import Row, Run


def spread_of(row: Row) -> tuple[float, float]:
    if len(row.times_us) > 1:
        return min(row.times_us), max(row.times_us)
    reach = row.counters.get("noise", 0) / 2 if row.deviation is None else row.deviation
    return row.time_us * max(1 - reach, 0.01), row.time_us * (1 + reach)


def sweep_plot(title: str, axis: str, points: list[tuple[int, Row]]) -> Json:
    values = [
        {
            "size": size,
            "variant": variant_of(row),
            "pass": "backward" if row.identity.family != row.identity.forward_family else "forward",
            "time": row.time_us,
            "disturbed": row.disturbed,
        }
        | dict(zip(("low", "high"), spread_of(row), strict=True))
        for size, row in points
    ]
    sizes = sorted({size for size, _ in points})
    scale: Json = {"type": "log"} if sizes[-1] >= 8 * sizes[0] > 0 else {"zero": False}
    ticks = {"values": sizes, "format": "d"} if len(sizes) <= 20 else {"format": "d"}
    # Vega-Lite pastes a field's title into an expression, but takes an axis's title as text.
    guide = ticks | {"title": axis}
    time = number("time", "Time (µs)", type="log", nice=False, padding=12)
    dashes = {"field": "pass", "title": None, "scale": {"domain": ["forward", "backward"]}}
    return chart(
        title,
        values,
        encoding={
            "x": number("size", "Size", nice=False, padding=12, **scale) | {"axis": guide},
            "color": colour_by_variant(values),
        },
        layer=[
            {"mark": "line", "encoding": {"y": time, "strokeDash": dashes}},
            {"mark": "rule", "encoding": {"y": time | {"field": "low"}, "y2": {"field": "high"}}},
            {
                "mark": {"type": "circle", "opacity": 1},
                "encoding": {"y": time, "tooltip": tooltip(variant="", size="d", time=",.4~r")},
            },
            *crosses(values, {"y": time}),
        ],
    )


def sweep_plots(run: Run) -> dict[str, Json]:
    sweeps: defaultdict[tuple[str, str], list[tuple[int, Row]]] = defaultdict(list)
    for row in run.rows.values():
        arguments = row.identity.arguments
        numbered = [f"argument {index + 1}" for index in range(len(arguments))]
        names = run.argument_names(row.identity) or numbered
        for index, argument in enumerate(arguments):
            name, _, size = argument.rpartition(":")  # Google Benchmark may write name:size.
            if size.isdecimal() and len(size) < 19:
                others = zip(names, arguments, strict=True)
                fixed = ", ".join(f"{n} {a}" for i, (n, a) in enumerate(others) if i != index)
                axis = name or names[index]
                title = f"{row.identity.forward_family} along {axis}" + f" at {fixed}" * bool(fixed)
                sweeps[title, axis].append((int(size), row))
    lengths = {key: len({size for size, _ in points}) for key, points in sweeps.items()}
    return {
        title: sweep_plot(title, axis, sweeps[title, axis])
        for title, axis in sorted(sweeps, key=lambda key: (key[0].split()[0], -lengths[key]))
        if lengths[title, axis] > 1
    }
