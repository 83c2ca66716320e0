"""Records a C++ baseline as the graph that a Python user would have written."""

import torch
from torch import Tensor
from torch.fx.experimental.proxy_tensor import make_fx

from nvfuser_bench._peers import Function


def copies_of(inputs: list[Tensor]) -> list[Tensor]:
    """A trace runs the function, which may update its inputs."""
    return [each.detach().clone().requires_grad_(each.requires_grad) for each in inputs]


def trace(function: Function, example: list[Tensor]) -> torch.fx.GraphModule:
    # Without pre_dispatch, attention and rms_norm would arrive in pieces, or as one device's form.
    return make_fx(lambda *inputs: function(*inputs), pre_dispatch=True)(*copies_of(example))
