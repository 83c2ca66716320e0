import json
from argparse import Namespace
from dataclasses import asdict

from nvfuser_tools.trace.difference import Change, Difference, difference
from nvfuser_tools.trace.formats import read_trace
from nvfuser_tools.trace.rendering import difference_as_text, summary_as_text
from nvfuser_tools.trace.summary import summarise


def change_as_json(change: Change) -> dict[str, object]:
    percent = 100 * change.difference_ns / change.old_ns if change.old_ns else None
    return asdict(change) | {"difference_ns": change.difference_ns, "percent": percent}


def difference_as_json(found: Difference) -> dict[str, object]:
    return {
        "measure": "kernel_ns" if found.by_kernel_time else "self_ns",
        "ranges": [change_as_json(change) for change in found.ranges],
        "matrix_products": change_as_json(found.matrix_products),
        "total": change_as_json(found.total),
    }


def run(arguments: Namespace) -> int:
    old, *others = (
        summarise(read_trace(path, arguments.nsys_path), path, arguments.iterations)
        for path in (arguments.file, arguments.second_file)
        if path
    )
    if not others:
        print(json.dumps(asdict(old), indent=2) if arguments.json else summary_as_text(old))
        return 0
    (new,) = others
    found = difference(old, new)
    if arguments.json:
        both = {"old": asdict(old), "new": asdict(new)}
        print(json.dumps(both | {"per_iteration": difference_as_json(found)}, indent=2))
    else:
        print(difference_as_text(old, new, found))
    return 0
