"""Times and traces the steps of an hf: model for `scripts/tools profile`, which passes the flags.

A training step is a forward and a backward pass, as in a workload. It has no optimizer.
"""

import json
import statistics
import sys
import time
from collections.abc import Callable
from pathlib import Path

import torch

from nvfuser_bench._capture.command import from_hub, main, settings_of
from nvfuser_bench._capture.document import loss_in
from nvfuser_bench._capture.encoding import Json
from nvfuser_bench._capture.recorder import tensors_in
from nvfuser_bench._peers.inductor import prepare_for_cpu

Step = Callable[[], None]

WARM_UP_STEPS = 3
ITERATION = "iteration"  # The tools count the ranges of this name.


def warm_steps(flags: Json) -> dict[str, Step]:
    """Returns a step for each engine. They share one model, with random weights."""
    example = from_hub(flags, with_weights=True)
    device = torch.device(flags["device"])
    if "inductor" in flags["engines"] and device.type == "cpu":
        prepare_for_cpu()
    assert isinstance(example.model, torch.nn.Module)
    model = example.model.to(device)
    inputs = {name: torch.as_tensor(each, device=device) for name, each in example.kwargs.items()}

    def step_of(engine: str) -> Step:
        forward = model if engine == "eager" else torch.compile(model, backend=engine)

        def step() -> None:
            with settings_of(flags, device.type):
                returned = forward(**inputs)
            loss = loss_in(returned)
            roots = [loss] if loss is not None else tensors_in(returned)
            if roots := [each for each in roots if each.requires_grad]:
                torch.autograd.backward(roots, [torch.ones_like(each) for each in roots])
                model.zero_grad()
            if device.type == "cuda":
                torch.cuda.synchronize(device)

        for _ in range(WARM_UP_STEPS):
            step()
        return step

    return {engine: step_of(engine) for engine in flags["engines"]}


def time_in_rounds(flags: Json) -> None:
    """Each round takes one step of each engine, so that drift lands on all of them alike."""
    steps = warm_steps(flags)
    engines = list(steps)
    seconds: dict[str, list[float]] = {engine: [] for engine in engines}
    for number in range(flags["iterations"]):
        for engine in engines if number % 2 else reversed(engines):
            start = time.perf_counter()
            steps[engine]()
            seconds[engine].append(time.perf_counter() - start)
    first = seconds[engines[0]]
    figures = {
        engine: {
            "seconds": statistics.median(own),
            "speedup": statistics.median(a / b for a, b in zip(first, own, strict=True)),
        }
        for engine, own in seconds.items()
    }
    Path(flags["times"]).write_text(json.dumps(figures))


def trace(flags: Json) -> None:
    (step,) = warm_steps(flags).values()
    if len(sys.argv) > 2:
        with torch.profiler.profile() as profile:
            for _ in range(flags["iterations"]):
                with torch.profiler.record_function(ITERATION):
                    step()
        profile.export_chrome_trace(sys.argv[2].removeprefix("--trace_out="))
        return
    # Without a file to write, this runs under nsys.
    with torch.cuda.profiler.profile(), torch.autograd.profiler.emit_nvtx():
        for _ in range(flags["iterations"]):
            with torch.cuda.nvtx.range(ITERATION):
                step()


if __name__ == "__main__":
    sys.exit(main(lambda flags: (time_in_rounds if "times" in flags else trace)(flags)))
