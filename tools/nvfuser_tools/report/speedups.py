"""Plots the speed-ups: a mean for each family, and each case with its interval."""

from statistics import geometric_mean

from nvfuser_tools.report.encodings import (
    chart,
    colour_by_variant,
    crosses,
    grouped,
    layer_where,
    number,
    tooltip,
    variant_of,
)
from nvfuser_tools.report.means import is_large, trusted_speedups
from nvfuser_tools.results.document import Json
from nvfuser_tools.results.run import Row, Run

AXIS = "Speed-up over the fastest baseline"
DOT = {"type": "circle", "size": 70, "opacity": 1}
DIAMOND = {"type": "point", "shape": "diamond", "size": 170, "strokeWidth": 1.5, "opacity": 1}


def along(field: str) -> Json:
    return {"x": number(field, AXIS)}


def placement(values: list[Json], label: str, **shown: str) -> Json:
    """Gives each `label` a line of the plot, in which the variants lie below each other."""
    return {
        "y": {"field": label, "title": None, "sort": None, "axis": {"labelLimit": 420}},
        "yOffset": {"field": "variant", "sort": None},
        "color": colour_by_variant(values),
        "tooltip": tooltip(**{label: ""}, variant="", speedup=".2f", **shown),
    }


def dot_plot(
    title: str, values: list[Json], placed: Json, ends: tuple[str, str], top: list[Json]
) -> Json:
    """Draws a dot at each speed-up, a line between its two `ends`, and the layers `top`."""
    layers = [
        {"mark": {"type": "rule", "strokeDash": [4, 4]}, "data": {"values": [{"speedup": 1}]}}
        | {"encoding": {"x": number("speedup", AXIS, type="log", nice=False, padding=12)}},
        {"mark": "rule", "encoding": placed | along(ends[0]) | {"x2": {"field": ends[1]}}},
        {"mark": DOT, "encoding": placed | along("speedup")},
        *top,
    ]
    return chart(title, values, layer=layers, height=20 * len(values) + 10)


def family_plot(title: str, run: Run, rows: list[Row]) -> Json:
    values: list[Json] = []
    groups = grouped(rows, lambda row: (row.identity.family, variant_of(row)))
    for (family, variant), own in groups.items():
        speedups = trusted_speedups(run, own)
        large = trusted_speedups(run, [*filter(is_large, own)])
        values.append(
            {"family": family, "variant": variant, "speedup": geometric_mean(speedups)}
            | {"least": min(speedups), "most": max(speedups), "cases": len(speedups)}
            | {"large": geometric_mean(large) if large else None}
        )
    placed = placement(values, "family", large=".2f", least=".2f", most=".2f", cases="")
    diamonds = layer_where("large", values, mark=DIAMOND, encoding=placed | along("large"))
    return dot_plot(title, values, placed, ("least", "most"), diamonds)


def family_plots(run: Run) -> dict[str, Json]:
    rows = [row for row in run.rows.values() if trusted_speedups(run, [row])]
    by_type = grouped(rows, lambda row: row.identity.family.rpartition("_")[2])
    choices = {"All types": rows} | by_type if len(by_type) > 1 else by_type
    if len({row.identity.family for row in rows}) > 40 and len(by_type) > 1:
        # The first choice is shown at the start, so it should fit a screen.
        choices = by_type | {"All types": rows}
    return {title: family_plot(title, run, own) for title, own in choices.items()}


def case_plot(title: str, run: Run, rows: list[Row]) -> Json:
    values: list[Json] = []
    for row in rows:
        speedup = run.speedup(row)
        low, high = run.speedup_interval(row) or (speedup, speedup)
        values.append(
            {"case": run.named_arguments(row.identity), "variant": variant_of(row)}
            | {"speedup": speedup, "low": low, "high": high, "disturbed": run.is_doubtful(row)}
        )
    placed = placement(values, "case", low=".2f", high=".2f", disturbed="")
    return dot_plot(
        title, values, placed, ("low", "high"), crosses(values, placed | along("speedup"))
    )


def case_plots(run: Run) -> dict[str, Json]:
    families = grouped(filter(run.speedup, run.rows.values()), lambda row: row.identity.family)
    return {family: case_plot(family, run, rows) for family, rows in families.items()}
