"""The command line. A command's module is imported only when it runs, since SciPy loads slowly."""

import argparse
import importlib
import math
import re
import signal
import sys
import traceback
from collections.abc import Callable, Sequence
from pathlib import Path

from nvfuser_tools.errors import Refusal
from nvfuser_tools.messages import (
    complain,
    escape_what_streams_cannot_encode,
    silence_streams,
    warn,
)


def share(text: str) -> float:
    value = float(text[:-1]) / 100 if text.endswith("%") else float(text)
    if not 0 <= value < math.inf:
        raise argparse.ArgumentTypeError("expected a share that is not negative, as 0.05 or 5%")
    if value > 1 and not text.endswith("%"):
        warn(
            f"--threshold {text} means {value * 100:g}%, so THE GATE IS ALL BUT OFF. "
            f"For {value:g} per cent, write --threshold {value:g}%"
        )
    return value


def rounds(text: str) -> int:
    if not 2 <= int(text) <= 1000:
        raise argparse.ArgumentTypeError("expected 2 to 1000")
    return int(text)


def positive(text: str) -> int:
    if not 1 <= int(text) <= 10**9:
        raise argparse.ArgumentTypeError("expected 1 to 1000000000")
    return int(text)


def pattern(text: str) -> re.Pattern[str]:
    try:
        return re.compile(text)
    except re.error as error:
        raise argparse.ArgumentTypeError(f"expected a regular expression: {error}") from error


def add_option(parser: argparse.ArgumentParser, name: str, summary: str, **how: object) -> None:
    add: Callable[..., object] = parser.add_argument
    add(*dict.fromkeys([name, "--" + name[2:].replace("-", "_")]), help=summary, **how)


def add_switch(parser: argparse.ArgumentParser, name: str, summary: str) -> None:
    add_option(parser, name, summary, action="store_true")


def add_model_options(parser: argparse.ArgumentParser) -> None:
    add_option(parser, "--mode", "with gradients, or without (train)", choices=["train", "infer"])
    add_option(parser, "--batch", "of an hf: model (2)", type=positive, metavar="N")
    add_option(parser, "--seq", "its tokens, or frames of audio (128)", type=positive, metavar="N")
    add_option(parser, "--layers", "the depth of each of its stacks", type=positive, metavar="N")
    add_option(parser, "--dtype", "of its weights (fp32)", choices=["fp32", "fp16", "bf16"])
    add_switch(parser, "--amp", "runs it under bf16 autocast")
    add_switch(parser, "--trust-remote-code", "lets it run the code that its repository holds")


def make_parser(profiles_hub_model: bool = False) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="nvfuser_tools",
        epilog="Exit status: 0 success; 1 a regression; 2 a wrong flag, a bad file or a crash.",
    )
    commands = parser.add_subparsers(required=True, metavar="COMMAND")

    def add_command(name: str, module: str, summary: str) -> argparse.ArgumentParser:
        command = commands.add_parser(name, help=summary, description=summary, allow_abbrev=False)
        command.set_defaults(module=module)
        return command

    compare = add_command("compare", "compare.command", "fails if NEW has regressed from OLD")
    compare.epilog = "Given two programs, it runs them in turn. Flags after -- go to both."
    compare.add_argument("old", metavar="OLD", type=Path, help="a result file, or a program")
    compare.add_argument("new", metavar="NEW", type=Path)
    add_option(compare, "--threshold", "a smaller change is none (5%%)", type=share, default=0.05)
    add_switch(compare, "--relative", "compares speed-ups over each run's own baseline")
    add_switch(compare, "--markdown", "prints a comment for a pull request")
    add_switch(compare, "--all", "also lists rows within the threshold")
    add_switch(compare, "--allow-missing", "lets rows be skipped or missing that had a time")
    add_switch(compare, "--allow-mismatch", "compares different devices or cache modes")
    add_option(compare, "--rounds", "runs each program this often (6)", type=rounds, default=6)
    add_option(compare, "--max-rounds", "or this often, while in doubt (5 x rounds)", type=rounds)
    add_option(compare, "--save", "keeps the programs' results", type=Path, metavar="DIR")

    report = add_command("report", "report.command", "writes one HTML page that works offline")
    report.add_argument("runs", metavar="RUN.json", type=Path, nargs="+")
    add_option(report, "--plots", "also saves each plot as a file", type=Path, metavar="DIR")
    add_option(report, "--plot-format", "of those files", choices=["svg", "png"], default="svg")

    merge = add_command("merge", "merge", "joins the shards of a run")
    merge.add_argument("shards", metavar="SHARD.json", type=Path, nargs="+")
    add_switch(merge, "--allow-missing", "goes on if a shard is missing or unfinished")

    export = add_command("export", "export", "writes one row per name, as .json or .csv")
    export.add_argument("run", metavar="RUN.json", type=Path)

    peer = add_command("peer", "peer.command", "adds rows that are timed through torch.compile")
    peer.add_argument("run", metavar="RUN.json", type=Path)
    add_option(
        peer, "--filter", "selects the new rows by name", type=pattern, default="", metavar="REGEX"
    )
    add_option(
        peer, "--plugin", "a library with the run's families", action="append", metavar="FILE"
    )

    capture = add_command("capture", "capture", "records a model for nvfuser_bench --workload")
    capture.add_argument("source", metavar="MODEL", help="hf:NAME, FILE.py:FUNCTION or FILE.pt2")
    add_option(capture, "--name", "starts the names of its rows (the model's own)")

    trace = add_command("trace", "trace.command", "prints the time per range and kernel of a trace")
    trace.add_argument("file", metavar="FILE", type=Path, help="from nsys, Kineto or --trace_out")
    trace.add_argument("second_file", metavar="FILE2", type=Path, nargs="?", help="to compare with")
    add_option(trace, "--iterations", "if no ranges mark them", type=positive, metavar="N")
    add_switch(trace, "--json", "prints totals as JSON")

    profile = add_command("profile", "profile.command", "traces each engine, and compares them")
    profile.epilog = (
        "Other flags go to nvfuser_bench. To profile a program of your own, end with "
        "-- COMMAND, in which {compiler} stands for each engine's name. An hf: model takes the "
        "flags of capture, and its engines are eager, inductor and nvfuser_bench."
    )
    add_option(profile, "--compiler", "repeat it for each (eager, aot_autograd)", action="append")
    add_option(profile, "--model", "whose steps are profiled: ours, or hf:NAME", metavar="NAME")
    add_option(profile, "--benchmark-filter", "selects operator rows instead", metavar="REGEX")
    profile.add_argument(
        "--iterations", "--iteration", help="steps or calls (20)", type=positive, metavar="N"
    )

    # For any other model, profile passes flags such as --amp on to the program.
    for command in (capture, profile) if profiles_hub_model else (capture,):
        add_model_options(command)
    for command in (peer, profile):
        add_option(command, "--program", "another nvfuser_bench", type=Path, metavar="PATH")
    for command in (trace, profile):
        add_option(command, "--nsys-path", "holds nsys, if PATH does not", type=Path, metavar="DIR")
    for command in (report, merge, export, peer, capture):
        command.add_argument("-o", "--output", metavar="FILE", type=Path, required=True)
    return parser


def run_command(words: list[str]) -> int:
    end = words.index("--") if "--" in words and words[0] in ("compare", "profile") else len(words)
    parser = make_parser(
        any(word.removeprefix("--model=").startswith("hf:") for word in words[:end])
    )
    arguments, unknown = parser.parse_known_args(words[:end])
    if unknown and words[0] != "profile":
        hint = "; flags for two programs go after --" * (words[0] == "compare")
        parser.error(f"unrecognized arguments: {' '.join(unknown)}{hint}")
    arguments.passed_flags = unknown
    arguments.program_flags = words[end + 1 :]
    return int(importlib.import_module(f"nvfuser_tools.{arguments.module}").run(arguments))


def main(words: Sequence[str] | None = None) -> int:
    """Runs a command. Python's own status for a crash is 1, which here would mean a regression."""
    escape_what_streams_cannot_encode()
    try:
        try:
            return run_command(list(sys.argv[1:] if words is None else words))
        finally:
            print(end="", flush=True)  # A failure to write must show here, and not at exit.
    except BrokenPipeError:
        silence_streams()
        return 128 + signal.SIGPIPE
    except KeyboardInterrupt:
        return 128 + signal.SIGINT
    except (Refusal, OSError) as error:
        complain(str(error))
    except Exception:
        complain(f"internal error\n{traceback.format_exc().rstrip()}")
    return 2
