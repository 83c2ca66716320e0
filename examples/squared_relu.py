"""A family from a PyTorch function: ./nvfuser_bench --plugin=examples/squared_relu.py"""

import nvfuser_bench as nb
import torch


@nb.family(
    axes=["rows", "hidden"],
    shapes=[(8192, 4096)],
    inputs=lambda rows, hidden: [nb.normal(rows, hidden), nb.normal(hidden)],
)
def SquaredRelu(x: torch.Tensor, bias: torch.Tensor) -> torch.Tensor:
    return torch.relu(x + bias) ** 2
