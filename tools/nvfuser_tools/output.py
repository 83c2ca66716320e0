"""Writes files atomically, so that a failure leaves no partial file."""

import json
import os
import shutil
from collections.abc import Iterable
from pathlib import Path

from nvfuser_tools.errors import Refusal


def write_output(path: Path, content: str | bytes, inputs: Iterable[Path] = ()) -> None:
    data = content.encode(errors="replace") if isinstance(content, str) else content
    if path.exists() and any(path.samefile(source) for source in inputs):
        raise Refusal(f"{path} is also an input; choose another output")
    target = path.resolve()
    draft = target.parent / f".draft-{os.getpid()}"
    try:
        if path.exists() and not path.is_file():  # A pipe or a device cannot be replaced.
            path.write_bytes(data)
            return
        try:
            draft.write_bytes(data)
            if target.exists():
                shutil.copymode(target, draft)
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)
    except BrokenPipeError:
        raise  # The reader has seen enough, which is no fault to report.
    except OSError as error:
        raise Refusal(f"cannot write {path}: {error.strerror}") from error


def write_json(path: Path, document: object, inputs: Iterable[Path] = ()) -> None:
    write_output(path, json.dumps(document, indent=2, allow_nan=False) + "\n", inputs)
