import re
from argparse import Namespace
from datetime import datetime
from pathlib import Path

import vl_convert

from nvfuser_tools.output import write_output
from nvfuser_tools.report.page import render_page
from nvfuser_tools.report.plots import Section, make_sections
from nvfuser_tools.results.run import Run, read_run


def in_order_taken(runs: list[Run]) -> list[Run]:
    """Sorts the runs by date if they all have one, and otherwise keeps the given order."""
    try:
        return sorted(runs, key=lambda run: datetime.fromisoformat(run.context["date"]).timestamp())
    except (KeyError, TypeError, ValueError):
        return runs


def save_plots(sections: list[Section], folder: Path, suffix: str) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    taken: set[str] = set()
    for section in sections:
        for title, spec in section.plots.items():
            name = re.sub(r"\W+", "-", f"{section.key} {title}", flags=re.ASCII).strip("-")[:150]
            name += f"-{len(taken)}" * (name in taken)
            taken.add(name)
            sized = spec | {"width": 800} if spec.get("width") == "container" else spec
            image = (
                vl_convert.vegalite_to_png(sized, scale=2)
                if suffix == "png"
                else vl_convert.vegalite_to_svg(sized)
            )
            write_output(folder / f"{name}.{suffix}", image)


def run(arguments: Namespace) -> int:
    runs = in_order_taken([read_run(path) for path in arguments.runs])
    for each in runs:
        each.require_rows()
    sections = make_sections(runs)
    write_output(arguments.output, render_page(runs, sections), inputs=arguments.runs)
    if arguments.plots:
        save_plots(sections, arguments.plots, arguments.plot_format)
    return 0
