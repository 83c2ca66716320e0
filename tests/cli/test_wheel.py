"""Builds the wheel from a git URL, and runs it in a new environment. The nightly run calls this."""

import subprocess
import sys

from module import EXAMPLES, ROOT
from program import BASELINE, FUSED, ONE_CASE, ProgramTest, names

# docs/setup.md gives the same list.
FOR_BUILDING = ["scikit-build-core", "nvidia-cuda-crt==13.0.*", "nvidia-cuda-cccl==13.0.*"]


class Wheel(ProgramTest):
    def test_the_wheel_runs_outside_the_checkout(self):
        subprocess.run([sys.executable, "-m", "venv", self.folder / "env"], check=True)
        programs = self.folder / "env" / "bin"

        def pip(*words, check=True):
            command = [programs / "pip", "--quiet", *words]
            return subprocess.run(command, cwd=self.folder, check=check, stderr=subprocess.PIPE)

        url = f"git+{ROOT.as_uri()}"
        self.assertIn(b"--no-build-isolation", pip("install", url, check=False).stderr)
        pip("install", "torch==2.11.0", *FOR_BUILDING)
        pip("wheel", "--no-build-isolation", "--no-deps", url)
        pip("uninstall", "--yes", *FOR_BUILDING)
        pip("install", *self.folder.glob("nvfuser_bench-*.whl"))

        program = programs / "nvfuser_bench"
        self.run_program(*ONE_CASE, program=program)
        self.assertEqual(names(self.results()["benchmarks"]), [FUSED, BASELINE])
        flags = [
            f"--plugin={EXAMPLES / 'swiglu.py'}",
            "--benchmark_filter=Mine.*32",
            "--shapes=8x8",
        ]
        self.run_program(*flags, program=program)
        self.assertEqual(len(self.results()["benchmarks"]), 2)
        self.run_program(
            *ONE_CASE, "--target=sm_90", f"--dump_kernels={self.folder}", program=program
        )
        code = (
            "import torch; torch.compile(lambda x: x + 1, backend='nvfuser_bench')(torch.ones(2))"
        )
        subprocess.run([programs / "python", "-c", code], cwd=self.folder, check=True)
        (package,) = self.folder.glob("env/lib/*/site-packages/nvfuser_bench")
        self.assertTrue((package / "py.typed").exists() and (package / "_harness.pyi").exists())
