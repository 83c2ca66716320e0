"""Runs the built programs on the CUDA stand-in. Its times are fake, so no test may use them."""

import sys
from pathlib import Path

from program import BENCH, BUILD, ProgramTest

ROOT = Path(__file__).parents[2]
ON_STAND_IN = ROOT / "tests" / "cuda_stand_in" / "run"
REFUSAL = "CUDA stand-in refuses"

if not (BUILD / "tests" / "cuda_stand_in").is_dir():
    print("Skipped: this LibTorch has no CUDA, or CUPTI is missing", flush=True)
    sys.exit(77)  # CTest shows this status as skipped.


class StandInTest(ProgramTest):
    def command(self, *flags, program=BENCH):
        return [ON_STAND_IN, program, "--device=cuda", f"--benchmark_out={self.out}", *flags]

    def run_unchecked(self, *flags, **how):
        """Runs without the check, since the stand-in records launches but computes nothing."""
        done = self.run_program("--verify=false", *flags, **how)
        self.assertNotIn(REFUSAL, done.stderr)
        return done
