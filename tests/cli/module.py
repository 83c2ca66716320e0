"""Runs the built Python module as a user would."""

import subprocess
import sys
import textwrap
from pathlib import Path

from program import BUILD, ProgramTest

ROOT = Path(__file__).parents[2]
EXAMPLES = ROOT / "examples"
INTERPRETER = BUILD / "python" / "interpreter"
HAS_MODULE = INTERPRETER.exists()
PYTHON = INTERPRETER.read_text() if HAS_MODULE else sys.executable
MODULE = ["env", f"PYTHONPATH={BUILD / 'python'}", PYTHON, "-m", "nvfuser_bench"]


def prepare_module(*flags):
    """Installs what these flags need. Without the module, it skips the whole suite."""
    if not HAS_MODULE:
        print("Skipped: the Python module was not built", flush=True)
        sys.exit(77)  # CTest shows this status as skipped.
    if PYTHON.startswith(str(ROOT / ".venv")):
        script = 'source "$0" && install_for_module "$@"'
        subprocess.run(["bash", "-c", script, ROOT / "scripts" / "common.sh", *flags], check=True)


class ModuleTest(ProgramTest):
    def command(self, *flags, program=None):
        return [*MODULE, *super().command(*flags)[1:]]

    def plugin(self, body, name="mine.py"):
        """Writes a file whose own text starts at line 3, and returns the flag for it."""
        path = self.folder / name
        path.write_text("import torch, nvfuser_bench as nb\n" + textwrap.dedent(body))
        return f"--plugin={path}"

    def rows(self):
        return {row["name"].split("/")[0]: row for row in self.results()["benchmarks"]}

    def reasons(self, section):
        return {row["name"].split("/")[0]: row["reason"] for row in self.results()[section]}
