import os
import shutil
import subprocess
from argparse import Namespace
from collections.abc import Callable
from functools import partial
from pathlib import Path

from nvfuser_tools.errors import Refusal
from nvfuser_tools.messages import say
from nvfuser_tools.nsys import AFTER_WARM_UP, HOW_TO_GET, find_nsys
from nvfuser_tools.profile import hub_models
from nvfuser_tools.profile.recording import new_stems, record_with_nsys, record_with_trace_out
from nvfuser_tools.profile.rows import (
    Commands,
    find_program,
    model_commands,
    operator_commands,
    take_flag,
)
from nvfuser_tools.trace.difference import difference
from nvfuser_tools.trace.formats import read_trace
from nvfuser_tools.trace.rendering import difference_as_text, summary_as_text
from nvfuser_tools.trace.summary import summarise

Recorder = Callable[[list[str], Path], Path]

DEFAULT_ENGINES = ("eager", "aot_autograd")
DEFAULT_ITERATIONS = 20
PLACEHOLDER = "{compiler}"


def uses_gpu(flags: list[str]) -> bool:
    device, _ = take_flag("--device", flags)
    if device not in (None, "auto"):
        return device != "cpu"
    if os.environ.get("CUDA_VISIBLE_DEVICES") in ("", "-1") or not shutil.which("nvidia-smi"):
        return False
    listing = subprocess.run(["nvidia-smi", "-L"], capture_output=True, check=False)
    return listing.stdout.startswith(b"GPU ")


def plan_our_rows(arguments: Namespace, engines: list[str]) -> tuple[Commands, Recorder]:
    nsys, flags = find_nsys(arguments.nsys_path), arguments.passed_flags
    program, count = find_program(arguments.program), arguments.iterations or DEFAULT_ITERATIONS
    if arguments.model is not None:
        commands = model_commands(program, arguments.model, engines, count, flags)
    else:
        commands = operator_commands(program, arguments.benchmark_filter, engines, count, flags)
    if nsys and uses_gpu(flags):
        marked = {name: [*command, "--profile_with_nvtx"] for name, command in commands.items()}
        return marked, partial(record_with_nsys, nsys, AFTER_WARM_UP)
    say(f"{'no GPU is in use' if nsys else 'nsys is missing'}, so the traces come from --trace_out")
    return commands, record_with_trace_out


def plan_hub_model(arguments: Namespace, engines: list[str]) -> tuple[Commands, Recorder]:
    nsys, on_gpu = find_nsys(arguments.nsys_path), uses_gpu(arguments.passed_flags)
    commands = {name: hub_models.steps_command(arguments, [name], on_gpu) for name in engines}
    if nsys and on_gpu:
        return commands, partial(record_with_nsys, nsys, AFTER_WARM_UP)
    say(f"{'no GPU is in use' if nsys else 'nsys is missing'}, so the traces come from Kineto")
    return commands, record_with_trace_out


def plan_users_program(arguments: Namespace, engines: list[str]) -> tuple[Commands, Recorder]:
    words = arguments.program_flags
    if stray := ["--program"] if arguments.program else arguments.passed_flags:
        raise Refusal(f"{stray[0]} is not for a command of your own; its flags go after --")
    if len(engines) > 1 and not any(PLACEHOLDER in word for word in words):
        raise Refusal(f"the command has no {PLACEHOLDER}, so every run would be the same")
    if not (nsys := find_nsys(arguments.nsys_path)):
        raise Refusal(f"profiling a command of your own needs nsys; {HOW_TO_GET}")
    commands = {name: [word.replace(PLACEHOLDER, name) for word in words] for name in engines}
    return commands, partial(record_with_nsys, nsys, ())


def run(arguments: Namespace) -> int:
    users_command = arguments.program_flags or None
    if [arguments.model, arguments.benchmark_filter, users_command].count(None) != 2:
        raise Refusal("give exactly one of --model, --benchmark_filter and -- COMMAND")
    is_from_hub = (arguments.model or "").startswith("hf:")
    default_engines = hub_models.ENGINES if is_from_hub else DEFAULT_ENGINES
    engines = list(dict.fromkeys(arguments.compiler or default_engines))
    plan = plan_hub_model if is_from_hub else plan_users_program if users_command else plan_our_rows
    commands, record = plan(arguments, engines)
    step_times = []
    if is_from_hub:
        say(f"timing {', '.join(engines)}")
        on_gpu = uses_gpu(arguments.passed_flags)
        step_times.append(hub_models.step_times_as_text(arguments, engines, on_gpu))
    # Our own traces mark their iterations, and may hold more than were asked for.
    iterations = arguments.iterations if users_command else None
    summaries = []
    for engine, stem in new_stems(engines).items():
        say(f"profiling {engine}")
        trace = record(commands[engine], stem)
        summaries.append(summarise(read_trace(trace), trace, iterations))
    first, *others = summaries
    differences = (difference_as_text(first, other, difference(first, other)) for other in others)
    print(*map(summary_as_text, summaries), *differences, *step_times, sep="\n\n")
    return 0
