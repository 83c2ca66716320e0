"""torch.compile with its default back end and settings."""

import torch
import torch._dynamo.utils
import torch._functorch.config
import torch._inductor.cpu_vec_isa
import torch.compiler.config
from torch import Tensor

from nvfuser_bench._errors import Refusal
from nvfuser_bench._peers import Function, Peer
from nvfuser_bench._peers.tracing import trace


def prepare_for_cpu() -> str:
    """Readies Inductor for the CPU, and names its instruction set.

    Inductor generates scalar code, and says nothing, if its test of the C++ compiler fails.
    """
    try:
        instructions = torch._inductor.cpu_vec_isa.pick_vec_isa()
    except RuntimeError as error:
        raise Refusal(f"Inductor cannot compile here: {error}") from error
    if not instructions:
        raise Refusal(
            "Inductor chose no vector instruction set, and its scalar code is up to 20 times "
            "slower. It needs a working C++ compiler (CXX), and ATEN_CPU_CAPABILITY unset"
        )
    name = str(instructions).split()[0]
    # Inductor's cache of graphs ignores the instruction set, and code for another corrupts memory.
    torch.compiler.config.cache_key_tag += name
    return name


def require_compilation() -> None:
    """An environment variable can make torch.compile run everything eagerly."""
    if not torch.compile(lambda x: x + torch.compiler.is_compiling(), backend="eager")(
        torch.zeros(())
    ):
        raise Refusal("torch.compile is turned off, so its rows would time eager mode")


def compile_baseline(function: Function, example: list[Tensor]) -> Function:
    # Each graph's `forward` is code of its own, so no case counts as a recompilation of another.
    compiled: Function = torch.compile(
        trace(function, example).forward, fullgraph=True, dynamic=False
    )
    return compiled


def make(on_cuda: bool) -> Peer:
    label = "Inductor" if on_cuda else f"Inductor, {prepare_for_cpu()}"
    require_compilation()
    # A backward row runs one graph many times, so its saved buffers must not be reused.
    torch._functorch.config.donated_buffer = False
    return Peer("Inductor", label, trains=True, has_own_threads=False, compile=compile_baseline)
