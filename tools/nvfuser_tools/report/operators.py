"""Shows which operators took the time of each profiled row."""

from nvfuser_tools.report.encodings import chart, number, tooltip
from nvfuser_tools.results.document import Json
from nvfuser_tools.results.run import Row, Run

MOST_BARS = 40
REST = "(all else)"


def operator_plot(row: Row) -> Json:
    longest = sorted(row.operators.items(), key=lambda item: -item[1].time_us)[:MOST_BARS]
    values: list[Json] = [
        {
            "operator": key,
            "time": each.time_us,
            "p90": each.counters.get("profiled_p90_us"),
            "calls": each.counters.get("profiled_calls"),
            "share": each.counters.get("profiled_share") or None,
        }
        for key, each in longest
    ]
    shared = [value for value in values if value["share"]]
    if shared and (rest := 1 - sum(value["share"] for value in shared)) > 0:
        whole_us = shared[0]["time"] / shared[0]["share"]
        values.append({"operator": REST, "time": rest * whole_us, "share": rest})
    adds_up = {"test": f"datum.share && datum.operator != '{REST}'", "value": "#0072b2"}
    encoding = {
        "y": {"field": "operator", "title": None, "sort": None, "axis": {"labelLimit": 420}},
        "x": number("time", "Mean self time in one call (µs)"),
        "color": {"condition": adds_up, "value": "#999999"},
        "tooltip": tooltip(operator="", time=",.4~r", p90=",.4~r", calls=".4~r", share=".1%"),
    }
    return chart(row.name, values, mark="bar", encoding=encoding, height=20 * len(values) + 10)


def operator_plots(run: Run) -> dict[str, Json]:
    return {row.name: operator_plot(row) for row in run.rows.values() if row.operators}
