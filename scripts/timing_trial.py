#!/usr/bin/env python3
"""Measures how far speed-ups can be trusted on this machine. docs/method.md has the results.

It runs a few cases many times, alone and beside a busy loop. Nothing else should run meanwhile.
"""

import argparse
import contextlib
import json
import math
import os
import subprocess
import tempfile
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from statistics import median, stdev

FLAGS = [
    "--device=cpu",
    "--verify=false",
    "--shapes=2048x768,8192x4096",
    "--benchmark_filter=_((Layer|RMS)Norm_fp32/2048|LayerNorm_fp16/8192)/",
]
FUSED = "NvFuserScheduler_"
CLOSE = 1.3  # Beside the loop, a speed-up must be within this factor of the quiet one, or marked.


@dataclass
class Speedup:
    ratio: float
    low: float
    high: float
    marked: bool


Trial = defaultdict[str, list[Speedup]]


def run_once(program: Path, trial: Trial) -> None:
    with tempfile.TemporaryDirectory() as folder:
        out = Path(folder, "run.json")
        command = [str(program.absolute()), *FLAGS, f"--benchmark_out={out}"]
        subprocess.run(command, capture_output=True, check=True)
        rows = {row["name"]: row for row in json.loads(out.read_text())["benchmarks"]}
    for name, row in rows.items():
        if name.startswith(FUSED):
            # A build that times rows in blocks reports no speed-up of its own.
            of_times = rows[name.replace(FUSED, "Baseline_")]["real_time"] / row["real_time"]
            ratio, low, high = (row.get(f"speedup{end}", of_times) for end in ("", "_low", "_high"))
            case = name.removeprefix(FUSED).removesuffix("/manual_time")
            trial[case].append(Speedup(ratio, low, high, bool(row.get("disturbed"))))


@contextlib.contextmanager
def busy_core() -> Iterator[None]:
    with subprocess.Popen(["sh", "-c", "while :; do :; done"]) as loop:
        try:
            os.sched_setaffinity(loop.pid, {max(os.sched_getaffinity(0))})
            yield
        finally:
            loop.kill()


def spread(speedups: list[Speedup]) -> str:
    return f"{stdev(math.log(each.ratio) for each in speedups):.1%}"


def report(case: str, quiet: list[Speedup], busy: list[Speedup], other: list[Speedup]) -> None:
    overall = median(each.ratio for each in quiet)
    covered = sum(each.low <= overall <= each.high for each in quiet)
    unmarked = [each.ratio / overall for each in busy if not each.marked]
    far = sum(not 1 / CLOSE <= factor <= CLOSE for factor in unmarked)
    print(f"{case}: {overall:.2f}x over {len(quiet)} runs")
    print(f"  standard deviation: {spread(quiet)}", f"(other: {spread(other)})" if other else "")
    print(f"  intervals that cover the overall median: {covered}")
    print(f"  marked when quiet: {sum(each.marked for each in quiet)}")
    print(f"  marked beside the loop: {len(busy) - len(unmarked)}")
    print(f"  unmarked there, and off by more than {CLOSE}x: {far}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program", type=Path, help="such as build/nvfuser_bench")
    parser.add_argument("--other", type=Path, help="another build, whose spread is compared")
    parser.add_argument("--runs", type=int, default=20)
    arguments = parser.parse_args()
    if arguments.runs < 2:
        parser.error("a spread needs at least 2 runs")
    quiet: Trial = defaultdict(list)
    busy: Trial = defaultdict(list)
    other: Trial = defaultdict(list)
    for _ in range(arguments.runs):
        if arguments.other:
            run_once(arguments.other, other)
        run_once(arguments.program, quiet)
        with busy_core():
            run_once(arguments.program, busy)
    for case, speedups in quiet.items():
        report(case, speedups, busy[case], other[case])


if __name__ == "__main__":
    main()
