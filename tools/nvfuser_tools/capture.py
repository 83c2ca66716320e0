"""Starts the capture of a model. The work is done by the module nvfuser_bench, which has torch."""

import json
import os
import subprocess
import sys
from argparse import Namespace
from pathlib import Path

from nvfuser_tools.errors import Refusal

CHECKOUT = Path(__file__).parents[2]
MODEL_FLAGS = ("mode", "batch", "seq", "layers", "dtype", "amp", "trust_remote_code")
FOR_THE_HUB = ("batch", "seq", "layers", "dtype", "trust_remote_code")


def model_flags(arguments: Namespace, **further: object) -> str:
    return json.dumps({name: getattr(arguments, name) for name in MODEL_FLAGS} | further)


def check(arguments: Namespace) -> None:
    source, output = arguments.source, arguments.output
    if output.is_dir() or not output.parent.is_dir():
        raise Refusal(f"cannot write {output}: it is a folder, or its own folder is missing")
    if source.startswith("hf:"):
        return
    file = source if source.endswith(".pt2") else source.rpartition(":")[0]
    if not file.endswith((".pt2", ".py")):
        raise Refusal(f"expected hf:NAME, FILE.py:FUNCTION or FILE.pt2, not {source}")
    for name in FOR_THE_HUB:
        if getattr(arguments, name):
            raise Refusal(f"--{name.replace('_', '-')} applies only to an hf: model")
    if output.resolve() == Path(file).resolve():
        raise Refusal(f"-o {output} would overwrite the model")


def run(arguments: Namespace) -> int:
    check(arguments)
    environment = os.environ | {"PYTHONSAFEPATH": "1"}
    if (CHECKOUT / "python" / "nvfuser_bench").is_dir():
        paths = [str(CHECKOUT / "python"), *filter(None, [os.environ.get("PYTHONPATH")])]
        environment["PYTHONPATH"] = os.pathsep.join(paths)
    flags = model_flags(
        arguments, source=arguments.source, output=str(arguments.output), name=arguments.name
    )
    command = [sys.executable, "-m", "nvfuser_bench._capture.command", flags]
    return 2 if subprocess.run(command, env=environment, check=False).returncode else 0
