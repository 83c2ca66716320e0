"""Plots each row's bandwidth against the size of its case."""

import itertools

from nvfuser_tools.report.encodings import (
    chart,
    colour_by_variant,
    crosses,
    family_choices,
    layer_where,
    number,
    tooltip,
    variant_of,
)
from nvfuser_tools.results.document import Json
from nvfuser_tools.results.run import Row, Run

CEILING = {"variant": "Roofline", "ceiling": True}
OTHER_SHAPES = ("square", "diamond", "triangle-down", "triangle-right", "triangle-left")
SHAPES = {"Fused": "circle", "ATen": "triangle-up"}


def colour_by_family(values: list[Json]) -> Json:
    names = list(dict.fromkeys(value["family"] for value in values))
    scale = {"domain": names, "scheme": "tableau10" if len(names) <= 10 else "category20"}
    legend = {"labelLimit": 240, "symbolLimit": 0, "symbolOpacity": 1}
    return {"field": "family", "title": None, "scale": scale, "legend": legend}


def shape_by_variant(values: list[Json]) -> Json:
    names = list(dict.fromkeys(value["variant"] for value in values))
    others = itertools.cycle(OTHER_SHAPES)
    shapes = [SHAPES.get(name) or next(others) for name in names]
    return {"field": "variant", "title": None, "scale": {"domain": names, "range": shapes}}


def bandwidth_plot(title: str, run: Run, rows: list[Row]) -> Json:
    points: list[Json] = []
    ceilings: dict[str, Json] = {}
    for row in rows:
        size = row.counters["bytes"]
        point: Json = {
            "family": row.identity.forward_stem,
            "case": f"{row.identity.family}: {run.named_arguments(row.identity)}",
            "variant": variant_of(row),
            "bytes": size,
            "rate": size / row.time_us / 1e3,
            "disturbed": row.disturbed,
        }
        points.append(point)
        if (share := row.counters.get("roofline", 0)) > 0 and not row.disturbed:
            ceilings[point["case"]] = point | CEILING | {"rate": point["rate"] / share}
    # Within one family, colour is free to tell the variants apart.
    has_families = len({point["family"] for point in points}) > 1
    colour = (colour_by_family if has_families else colour_by_variant)(points)
    values = [*points, *ceilings.values()]
    size = 50 if len(rows) < 500 else 20
    dash = {"type": "point", "shape": "stroke", "size": 4 * size, "color": "#999999"}
    layers = [
        *layer_where("ceiling", values, mark=dash),
        {
            "transform": [{"filter": "!datum.ceiling"}],
            "mark": {"type": "point", "filled": True, "size": size, "opacity": 0.8},
            "encoding": {"color": colour, "shape": shape_by_variant(points)},
        },
        *crosses(points, {}),
    ]
    encoding = {
        "x": number("bytes", "Bytes moved by one call", type="log", nice=False, padding=16)
        | {"axis": {"format": "~s"}},
        "y": number("rate", "GB/s"),
        "tooltip": tooltip(case="", variant="", bytes=".3~s", rate=".3~f"),
    }
    return chart(title, values, encoding=encoding, layer=layers, height=400)


def bandwidth_plots(run: Run) -> dict[str, Json]:
    rows = [row for row in run.rows.values() if row.counters.get("bytes", 0) > 0]
    return {title: bandwidth_plot(title, run, own) for title, own in family_choices(rows).items()}
