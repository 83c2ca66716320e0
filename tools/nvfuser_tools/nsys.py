"""Finds and calls Nsight Systems."""

import shutil
import subprocess
from pathlib import Path

from nvfuser_tools.errors import Refusal
from nvfuser_tools.spelling import printable

HOW_TO_GET = "install Nsight Systems, or name its folder with --nsys-path"
# A CUDA graph's kernels are recorded only if it is traced by node.
PROFILE = ("profile", "--trace=cuda,nvtx", "--cuda-graph-trace=node", "--sample=none")
# Each row starts and stops the profiler. By default the first stop would end the program, and
# with "repeat" each row would get a report of its own.
AFTER_WARM_UP = ("--capture-range=cudaProfilerApi", "--capture-range-end=none")


def find_nsys(folder: Path | None) -> str | None:
    if folder is None:
        return shutil.which("nsys")
    if found := shutil.which(folder.absolute() / "nsys"):
        return str(found)
    raise Refusal(f"--nsys-path names {folder}, which holds no nsys")


def export_to_sqlite(nsys: str, report: Path, database: Path) -> None:
    command = [nsys, "export", "--type=sqlite", "--force-overwrite=true", "--quiet=true"]
    command += [f"--output={database}", str(report.absolute())]
    done = subprocess.run(command, capture_output=True, errors="replace", check=False)
    if done.returncode or not database.exists():
        said = printable((done.stdout + done.stderr).strip()[-2000:])
        raise Refusal(f"nsys could not export {report} (status {done.returncode}): {said}")
