"""Runs the built programs as a user would."""

import json
import os
import signal
import subprocess
import tempfile
import unittest
from pathlib import Path

BUILD = Path(os.environ["NVFUSER_BENCH_BUILD"])
BENCH = BUILD / "nvfuser_bench"
PLANTED = BUILD / "tests" / "planted_faults"
DEVICE = os.environ.get("NVFUSER_BENCH_TEST_DEVICE", "cpu")

FUSED = "NvFuserScheduler_BatchNorm_fp32/4/6/8/manual_time"
BASELINE = "Baseline_BatchNorm_fp32/4/6/8/manual_time"
ONE_CASE = ["--benchmark_filter=_BatchNorm_fp32", "--shapes=4x6x8", "--benchmark_min_time=3x"]


def strict_json(text):
    def refuse(constant):
        raise ValueError(f"{constant} is not JSON")

    return json.loads(text, parse_constant=refuse)


def names(rows):
    return [row["name"] for row in rows]


class ProgramTest(unittest.TestCase):
    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)
        self.out = self.folder / "out.json"

    def command(self, *flags, program=BENCH):
        return [program, f"--device={DEVICE}", f"--benchmark_out={self.out}", *flags]

    def run_program(self, *flags, program=BENCH, status=0, env=None):
        done = subprocess.run(
            self.command(*flags, program=program),
            capture_output=True,
            text=True,
            env={**os.environ, **(env or {})},
            check=False,
        )
        self.assertEqual(done.returncode, status, done.stdout + done.stderr)
        return done

    def interrupt_program(self, *flags):
        """Presses Ctrl-C after the first case of three, and returns the rest of the output."""
        command = self.command(*ONE_CASE, "--shapes=5x6x8,6x6x8", *flags)
        with subprocess.Popen(
            command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True
        ) as run:
            next(line for line in run.stdout if line.startswith(FUSED))
            run.send_signal(signal.SIGINT)
            rest = run.stdout.read()
        self.assertEqual(run.returncode, 130)
        return rest

    def results(self):
        return strict_json(self.out.read_text())
