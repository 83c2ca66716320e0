"""Captures a model from Python."""

import os
import warnings
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any


def capture(
    model: Callable[..., Any],
    args: object = (),
    kwargs: Mapping[str, object] | None = None,
    path: str | os.PathLike[str] = "model.json",
    *,
    name: str | None = None,
) -> None:
    """Writes the call `model(*args, **kwargs)` as a file for --workload.

    It has backward rows unless gradients are off, and autocast's casts if that is on. The model may
    be on the meta device, and is left as it was. `name` starts the names of the rows, and is the
    file's own by default. Whatever could not be captured is told in a warning.
    """
    from nvfuser_bench._capture.document import save
    from nvfuser_bench._capture.models import Example, capture_example

    example = Example(model, args if isinstance(args, tuple | list) else [args], kwargs or {})
    workload = capture_example(example, name or Path(path).stem, {"model": type(model).__name__})
    save(workload, Path(path))
    for note in workload["notes"]:
        warnings.warn(f"nvfuser_bench: {note}", stacklevel=2)
