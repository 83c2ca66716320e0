"""Loads the files that --plugin names."""

import ctypes
import importlib.util
import os
import sys
from importlib.machinery import SourceFileLoader
from pathlib import Path

from nvfuser_bench import _harness
from nvfuser_bench._errors import Refusal

loaded: set[Path] = set()


def run_python_file(path: Path) -> None:
    # A name of our own, so that a file called triton.py hides nothing.
    name = f"nvfuser_bench_plugin_{len(loaded)}"
    loader = SourceFileLoader(name, str(path))
    spec = importlib.util.spec_from_file_location(name, path, loader=loader)
    assert spec
    sys.modules[name] = module = importlib.util.module_from_spec(spec)
    sys.path.append(str(path.parent))  # for the modules beside it
    loader.exec_module(module)


def load_library(path: Path) -> None:
    # The library leaves the harness's functions undefined, and finds them in this copy.
    ctypes.CDLL(_harness.__file__, ctypes.RTLD_GLOBAL)
    before = _harness.registrations()
    try:
        ctypes.CDLL(str(path))
    except OSError as error:
        raise Refusal(f"it is no .py file, and does not load as a library: {error}") from error
    if _harness.registrations() == before:
        raise Refusal("it registers nothing; link it with nvfuser_bench::plugin")


def load_plugin(name: bytes) -> None:
    path = Path(os.fsdecode(name)).resolve()
    if not path.is_file():
        raise Refusal("there is no such file")
    if path not in loaded:
        loaded.add(path)
        (run_python_file if name.lower().endswith(b".py") else load_library)(path)
