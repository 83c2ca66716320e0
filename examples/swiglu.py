"""The least plug-in: ./nvfuser_bench --plugin=examples/swiglu.py --benchmark_filter=SwiGLU"""

import nvfuser_bench as nb
import torch


@nb.variant("SwiGLU", prefix="Mine")
def swiglu(gate: torch.Tensor, up: torch.Tensor) -> torch.Tensor:
    return torch.nn.functional.silu(gate) * up
