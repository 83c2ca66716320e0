"""Puts a recording into the form of a workload file."""

import json
import os
import re
from collections.abc import Mapping
from pathlib import Path

import torch
from torch import Tensor

from nvfuser_bench._capture.encoding import Json
from nvfuser_bench._capture.recorder import Recorder, tensors_in

FORMAT = 1
LONGEST_NAME = 48


def workload_name(text: str) -> str:
    """Returns what may stand in a row's name."""
    return "_".join(re.findall(r"[A-Za-z0-9]+", text))[:LONGEST_NAME].strip("_") or "model"


def loss_in(returned: object) -> Tensor | None:
    """Finds the entry `loss`, or a first result that is a single number."""
    named = returned.get("loss") if isinstance(returned, Mapping) else None
    first = next(iter(tensors_in(returned if named is None else named)), None)
    return first if first is not None and first.is_floating_point() and not first.dim() else None


def document(recorder: Recorder, name: str, outputs: list[str], **further: object) -> Json:
    trains = torch.is_grad_enabled()
    unneeded_input, unneeded_call = ("", "") if trains else ("grad", "no_grad")
    return {
        "nvfuser_bench_workload": FORMAT,
        "name": workload_name(name),
        "torch": torch.__version__,
        **further,
        "notes": list(recorder.notes),
        "inputs": [without(each, unneeded_input) for each in recorder.inputs],
        "calls": [without(each, unneeded_call) for each in recorder.calls],
        "outputs": outputs,
    }


def without(entry: Json, key: str) -> Json:
    return {own: value for own, value in entry.items() if own != key}


def as_text(workload: Json) -> str:
    """Gives each input and each call a line of its own, so that two files can be compared."""

    def line(value: object) -> str:
        return json.dumps(value, separators=(",", ":"), allow_nan=False)

    def member(key: str, value: object) -> str:
        if isinstance(value, list) and value:
            return f'"{key}": [\n' + ",\n".join(map(line, value)) + "\n]"
        return f'"{key}": {line(value)}'

    return "{\n" + ",\n".join(member(*each) for each in workload.items()) + "\n}\n"


def save(workload: Json, path: Path) -> None:
    """A failure leaves any earlier file as it was."""
    target = path.resolve()
    partial = target.with_name(f".{target.name}.{os.getpid()}")
    try:
        partial.write_text(as_text(workload))
        partial.replace(target)
    finally:
        partial.unlink(missing_ok=True)
