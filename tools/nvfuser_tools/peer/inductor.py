"""All dealings with torch.compile."""

from collections.abc import Callable
from typing import Any

import torch
import torch._dynamo.utils
import torch._functorch.config
import torch._inductor.cpu_vec_isa

from nvfuser_tools.errors import Refusal

Function = Callable[..., Any]
Compiler = Callable[[Function], Function]


def describe(is_cuda: bool) -> str:
    """The rows' label. Where its probe of the C++ compiler fails, Inductor silently goes scalar."""
    if is_cuda:
        return "Inductor"
    try:
        instructions = torch._inductor.cpu_vec_isa.pick_vec_isa()
    except RuntimeError as error:
        raise Refusal(f"Inductor cannot compile here: {error}") from error
    if not instructions:
        raise Refusal(
            "Inductor chose no vector instruction set, and its scalar code is up to 20 times "
            "slower. It needs a working C++ compiler (CXX), and ATEN_CPU_CAPABILITY unset"
        )
    return f"Inductor, {str(instructions).split()[0]}"


def start_afresh() -> None:
    """So that each case is compiled for its own sizes."""
    torch._dynamo.reset()
    torch._dynamo.utils.counters.clear()
    torch._dynamo.config.recompile_limit = 64
    torch._functorch.config.donated_buffer = False  # a backward row keeps its graph


def compiled(function: Function) -> Function:
    whole: Function = torch.compile(function, fullgraph=True)
    return whole


def uncompiled(function: Function) -> Function:
    return function


def graph_count() -> int:
    return int(torch._dynamo.utils.counters["stats"]["unique_graphs"])
