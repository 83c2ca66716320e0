"""Finds the torch of this Python without importing it, which would take seconds.

As a script it prints the full version. The wheel's build also asks it for the dependencies.
"""

import runpy
from importlib.util import find_spec
from pathlib import Path


def full_version() -> str:
    """For example 2.11.0+cu130."""
    spec = find_spec("torch")
    if not spec or not spec.origin:
        raise SystemExit(
            "nvfuser_bench is built against the torch that you have, and none is visible here. "
            "Run: pip install torch scikit-build-core, and then repeat this command with "
            "--no-build-isolation"
        )
    return str(runpy.run_path(str(Path(spec.origin).with_name("version.py")))["__version__"])


def dynamic_metadata(*_: object) -> list[str]:
    """Pins the wheel to this torch. An index knows no suffix such as +cu130."""
    return [f"torch=={full_version().split('+')[0]}", "numpy"]


if __name__ == "__main__":
    print(full_version())
