"""Wraps every use of torch.compile."""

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
    """Returns the rows' label, which names Inductor's instruction set on a CPU.

    Inductor silently generates scalar code if its test of the C++ compiler fails.
    """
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
    """Resets the compiler, so that each case is compiled for its own sizes."""
    torch._dynamo.reset()
    torch._dynamo.utils.counters.clear()
    torch._dynamo.config.recompile_limit = 64
    # A backward row runs one graph many times, so its saved buffers must not be reused.
    torch._functorch.config.donated_buffer = False


def compiled(function: Function) -> Function:
    whole: Function = torch.compile(function, fullgraph=True)
    return whole


def uncompiled(function: Function) -> Function:
    return function


def graph_count() -> int:
    return int(torch._dynamo.utils.counters["stats"]["unique_graphs"])
