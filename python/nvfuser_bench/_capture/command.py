"""What `scripts/tools capture` runs. That tool parses the flags, and passes them on as JSON."""

import contextlib
import json
import sys
from collections.abc import Callable, Iterator
from pathlib import Path

import torch

from nvfuser_bench._capture import sources
from nvfuser_bench._capture.document import save
from nvfuser_bench._capture.encoding import Json
from nvfuser_bench._capture.hub_inputs import Request
from nvfuser_bench._capture.models import Example, capture_example
from nvfuser_bench._errors import Refusal, describe

REFUSED = 2


def from_hub(flags: Json, with_weights: bool = False) -> Example:
    try:
        from nvfuser_bench._capture.huggingface import example_of
    except ModuleNotFoundError as error:
        raise Refusal(f"{error}; pip install transformers") from error
    request = Request(
        flags["source"].removeprefix("hf:"),
        trains=flags["mode"] != "infer",
        batch=flags["batch"] or 2,
        seq=flags["seq"],
        layers=flags["layers"],
        dtype=flags["dtype"] or "fp32",
        trusts_remote_code=flags["trust_remote_code"],
    )
    return example_of(request, with_weights)


def find_example(flags: Json) -> tuple[Example, str]:
    """Returns the example, and a name for it."""
    source: str = flags["source"]
    if source.startswith("hf:"):
        return from_hub(flags), Path(source.removeprefix("hf:")).resolve().name
    if source.endswith(".pt2"):
        return sources.from_program(Path(source)), Path(source).stem
    file, _, function = source.rpartition(":")
    example = sources.from_function(Path(file), function)
    if flags["mode"] and isinstance(example.model, torch.nn.Module):
        example.model.train(flags["mode"] == "train")
    return example, function


@contextlib.contextmanager
def settings_of(flags: Json, device: str = "cpu") -> Iterator[None]:
    with (
        torch.set_grad_enabled(flags["mode"] != "infer"),
        torch.autocast(device, torch.bfloat16, enabled=flags["amp"]),
    ):
        yield


def capture(flags: Json) -> None:
    example, name = find_example(flags)
    given = {key: flags[key] for key in ("mode", "batch", "seq", "layers", "dtype", "amp")}
    source = {"model": name} | {key: value for key, value in given.items() if value}
    with settings_of(flags):
        workload = capture_example(example, flags["name"] or name, source)
    try:
        save(workload, Path(flags["output"]))
    except OSError as error:
        raise Refusal(f"cannot write {flags['output']}: {error.strerror}") from error
    for note in workload["notes"]:
        print(f"nvfuser_tools: warning: {note}", file=sys.stderr)
    print(f"{flags['output']}: {len(workload['calls'])} operator calls of {workload['name']}")


def main(work: Callable[[Json], None]) -> int:
    try:
        work(json.loads(sys.argv[1]))
    except Exception as error:
        print(f"nvfuser_tools: {describe(error)}", file=sys.stderr)
        return REFUSED
    return 0


if __name__ == "__main__":
    sys.exit(main(capture))
