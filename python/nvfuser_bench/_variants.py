"""The decorator that adds a Python function to a family."""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any, Literal, TypeVar

from nvfuser_bench._errors import Refusal, place_of_caller
from nvfuser_bench._loading import load_harness

Function = Callable[..., Any]
Decorated = TypeVar("Decorated", bound=Function)
Device = Literal["cpu", "cuda"]
Direction = Literal["forward", "backward"]

DEVICES: tuple[Device, ...] = ("cpu", "cuda")
DIRECTIONS: tuple[Direction, ...] = ("forward", "backward")
DTYPES = ("fp32", "fp16", "bf16")
TORCH_NAMES = {"torch.float32": "fp32", "torch.float16": "fp16", "torch.bfloat16": "bf16"}
# The tools tell the kind of a row from these.
RESERVED_PREFIXES = ("NvFuserScheduler", "Baseline", "Inductor", "OnnxRuntime")


@dataclass(frozen=True)
class Variant:
    stem: str
    prefix: str
    function: Function
    without_dropout: Function | None
    dtypes: list[str]  # empty for all
    devices: list[str]
    directions: list[str]
    origin: str


def chosen(argument: str, given: object, known: tuple[str, ...]) -> list[str]:
    several = given if isinstance(given, Iterable) and not isinstance(given, str) else [given]
    names = [TORCH_NAMES.get(str(each), str(each)) for each in several]
    if not names or not set(names) <= set(known):
        raise Refusal(f"{argument} takes one or more of {', '.join(known)}, not {given!r}")
    return names


def variant(
    stem: str,
    prefix: str = "Python",
    *,
    dtypes: object = None,
    devices: Device | Iterable[Device] = DEVICES,
    directions: Direction | Iterable[Direction] = DIRECTIONS,
    without_dropout: Function | None = None,
) -> Callable[[Decorated], Decorated]:
    """Adds the rows `<prefix>_<stem>_<dtype>`, and those of the backward pass.

    The function takes the setup function's inputs in order, and returns a tensor or a tuple: the
    outputs, and then a mask for each dropout and ReLU. Autograd gives the backward rows.

    `dtypes` limits the types, as "bf16" or torch.bfloat16 or a list of such. A function that hides
    its dropout mask names in `without_dropout` its form with a probability of 0, which is checked
    in its place.
    """
    if not isinstance(stem, str):
        raise Refusal('variant needs a stem, as in @nb.variant("SwiGLU")')
    if not re.fullmatch(r"[A-Za-z]\w*", prefix, re.ASCII):
        raise Refusal(f"the prefix {prefix!r} must be a letter, and then letters, digits or _")
    if prefix.split("_")[0] in RESERVED_PREFIXES:
        raise Refusal(f"the prefix {prefix!r} belongs to the suite's own rows")
    limits = (
        [] if dtypes is None else chosen("dtypes", dtypes, DTYPES),
        chosen("devices", devices, DEVICES),
        chosen("directions", directions, DIRECTIONS),
    )
    origin = place_of_caller()

    def register(function: Decorated) -> Decorated:
        load_harness()
        from nvfuser_bench._harness import add_variant

        add_variant(Variant(stem, prefix, function, without_dropout, *limits, origin))
        return function

    return register
