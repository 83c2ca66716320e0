"""Builds the command line with which nvfuser_bench runs one engine's rows and no others."""

import re
import shutil
import subprocess
from argparse import ArgumentParser
from pathlib import Path

from nvfuser_tools.errors import Refusal
from nvfuser_tools.results.names import BASELINE, FUSED

Commands = dict[str, list[str]]  # by engine

MODEL_ENGINES = {
    "eager": [],
    "jit_script": ["--jit_script"],
    "ltc": ["--ltc"],
    "aot_autograd": ["--aot_autograd"],
    "nvfuser": ["--aot_autograd"],
}
OPERATOR_ENGINES = {
    "eager": f"{BASELINE}_(?!.*_cuDNN_)",
    "cudnn": f"{BASELINE}_.*_cuDNN_",
    "aot_autograd": f"{FUSED}_",
    "nvfuser": f"{FUSED}_",
}
OUR_FLAGS = {
    *("--jit_script", "--ltc", "--aot_autograd", "--skip_eager", "--benchmark_list_tests"),
    *("--steps", "--benchmark_min_time", "--trace_out", "--profile_with_nvtx"),
}
# Rows are selected by one expression that names them all, and std::regex limits its size.
MOST_ROWS = 500


def find_program(named: Path | None) -> str:
    if named:
        if found := shutil.which(named.absolute()) or shutil.which(named):
            return str(found)
        raise Refusal(f"--program names {named}, which is no program")
    checkout = Path(__file__).parents[3]
    if found := shutil.which(checkout / "nvfuser_bench") or shutil.which("nvfuser_bench"):
        return str(found)
    raise Refusal("nvfuser_bench is not on PATH; name it with --program")


def take_flag(name: str, flags: list[str]) -> tuple[str | None, list[str]]:
    """Returns the flag's last value, and the other flags."""
    parser = ArgumentParser(prog="nvfuser_tools profile", add_help=False, allow_abbrev=False)
    parser.add_argument(name, dest="value")
    taken, others = parser.parse_known_args(flags)
    return taken.value, others


def check(engines: list[str], known: list[str], flags: list[str]) -> None:
    for engine in engines:
        if engine not in known:
            raise Refusal(f"these rows have no --compiler {engine}; choose from {', '.join(known)}")
    for flag in flags:
        if "--" + flag[2:].split("=")[0].replace("-", "_") in OUR_FLAGS:
            raise Refusal(f"drop {flag}: profile sets it, following --compiler and --iteration")


def list_rows(command: list[str]) -> list[str]:
    # The program's stderr stays on the terminal, since a first run builds it and reports that
    # there.
    done = subprocess.run(
        [*command, "--benchmark_list_tests"], stdout=subprocess.PIPE, errors="replace", check=False
    )
    if done.returncode or not done.stdout.split():
        raise Refusal(f"{command[0]} listed no rows to profile (status {done.returncode})")
    return done.stdout.split()


def model_commands(
    program: str, model: str, engines: list[str], steps: int, flags: list[str]
) -> Commands:
    check(engines, list(MODEL_ENGINES), flags)
    start = [program, f"--model={model}"]
    # The default shape depends on the engines, so it is found once, for all of them together.
    rows = list_rows([*start, *flags, *(flag for name in engines for flag in MODEL_ENGINES[name])])
    shapes = dict.fromkeys("x".join(row.split("/")[1:-1]) for row in rows)
    for spent in ("--shapes", "--axis"):
        _, flags = take_flag(spent, flags)
    start += [*flags, f"--shapes={','.join(shapes)}", f"--steps={steps}"]
    return {
        name: [*start, *MODEL_ENGINES[name], *["--skip_eager"] * (name != "eager")]
        for name in engines
    }


def exact_filter(rows: list[str]) -> str:
    """Builds a filter for exactly these rows. re.escape adds escapes that POSIX forbids."""
    return "^(" + "|".join(re.sub(r"[.[\\()*+?{|^$]", r"\\\g<0>", row) for row in rows) + ")$"


def operator_commands(
    program: str, pattern: str, engines: list[str], calls: int, flags: list[str]
) -> Commands:
    check(engines, list(OPERATOR_ENGINES), flags)
    selected = list_rows([program, *flags, f"--benchmark_filter={pattern}"])
    rows = {name: [r for r in selected if re.match(OPERATOR_ENGINES[name], r)] for name in engines}
    counts = {len(own) for own in rows.values()}
    if min(counts) == 0 or max(counts) > MOST_ROWS or len(counts) > 1:
        found = ", ".join(f"{len(own)} for {name}" for name, own in rows.items())
        raise Refusal(
            f"--benchmark_filter must select the same number of rows for each compiler, from 1 to "
            f"{MOST_ROWS}, but selects {found}"
        )
    start = [program, *flags, f"--benchmark_min_time={calls}x"]
    return {name: [*start, f"--benchmark_filter={exact_filter(own)}"] for name, own in rows.items()}
