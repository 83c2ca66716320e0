"""Records the function of an nb.family."""

from collections.abc import Callable, Sequence
from typing import Any

import torch

from nvfuser_bench._capture.document import as_text, document
from nvfuser_bench._capture.encoding import TYPES
from nvfuser_bench._capture.recorder import NEEDS_VALUES, Recorder, tensors_in
from nvfuser_bench._errors import Refusal


def record_function(
    function: Callable[..., Any], forms: Sequence[tuple[tuple[int, ...], str, bool]]
) -> str:
    """Each form gives the sizes and type of an argument, and whether it needs a gradient.

    The arguments become the first inputs of the workload, in their order.
    """
    recorder = Recorder()
    with recorder.fakes:
        inputs = [
            torch.empty(sizes, dtype=TYPES[t], requires_grad=grad) for sizes, t, grad in forms
        ]
    for tensor in inputs:
        recorder.name_of(tensor)
    with torch.enable_grad():
        try:
            with recorder.recording():
                returned = function(*inputs)
        except NEEDS_VALUES as error:
            raise Refusal(f"{error.func.name()} makes it depend on its inputs' values") from error
        outputs = [recorder.name_of(each) for each in tensors_in(returned)]
        if recorder.notes or not outputs or not recorder.calls:
            raise Refusal(next(iter(recorder.notes), "it must compute and return a tensor"))
        return as_text(document(recorder, "function", outputs))
