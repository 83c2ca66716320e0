"""Compares eager mode, Inductor and our torch.compile back end on a model of `transformers`."""

import json
import os
import sys
from argparse import Namespace
from importlib.util import find_spec
from pathlib import Path

from nvfuser_tools.capture import CHECKOUT, model_flags
from nvfuser_tools.errors import Refusal
from nvfuser_tools.profile.recording import new_stems, run_to_make
from nvfuser_tools.profile.rows import check, take_flag
from nvfuser_tools.spelling import spell_time

ENGINES = ["eager", "inductor", "nvfuser_bench"]
DEFAULT_ITERATIONS = 10
# The rows of a workload reuse their memory, and with these settings so do the steps. By default
# glibc returns it to the system, and a step then spends an erratic time in page faults.
KEEP_FREED_MEMORY = {"MALLOC_MMAP_MAX_": "0", "MALLOC_TRIM_THRESHOLD_": str(2**62)}


def steps_command(arguments: Namespace, engines: list[str], on_gpu: bool, **more: str) -> list[str]:
    check(engines, ENGINES, [])
    device, stray = take_flag("--device", arguments.passed_flags)
    if stray or arguments.program:
        raise Refusal(f"{[*stray, '--program'][0]} is not for an hf: model")
    flags = model_flags(
        arguments,
        source=arguments.model,
        engines=engines,
        iterations=arguments.iterations or DEFAULT_ITERATIONS,
        device=device if device not in (None, "auto") else "cuda" if on_gpu else "cpu",
        **more,
    )
    # Where the module is not installed, a checkout's script builds it, and installs transformers.
    script = CHECKOUT / "scripts" / "python"
    python = str(script) if script.exists() and not find_spec("nvfuser_bench") else sys.executable
    settings = [
        f"{name}={os.environ.get(name, value)}" for name, value in KEEP_FREED_MEMORY.items()
    ]
    return [
        "env",
        "PYTHONSAFEPATH=1",
        *settings,
        python,
        "-m",
        "nvfuser_bench._capture.steps",
        flags,
    ]


def step_times_as_text(arguments: Namespace, engines: list[str], on_gpu: bool) -> str:
    """A profiler slows the engines down unequally, so these times come from a run without one."""
    file: Path = new_stems(["times"])["times"].with_suffix(".json")
    run_to_make(file, steps_command(arguments, engines, on_gpu, times=str(file)))
    lines = [f"Steps without a profiler, in turns, and their speed-up over {engines[0]}:"]
    for engine, figures in json.loads(file.read_text()).items():
        lines.append(
            f"  {engine:14} {spell_time(figures['seconds'] * 1e6):>9} {figures['speedup']:6.2f}x"
        )
    return "\n".join(lines)
