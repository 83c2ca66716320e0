"""Records a C++ baseline as the graph that a Python user would have written."""

import torch
from torch import Tensor
from torch.fx.experimental.proxy_tensor import make_fx

from nvfuser_bench._errors import Refusal
from nvfuser_bench._peers import Function

READS_VALUES = (torch.ops.aten.item.default, torch.ops.aten.is_nonzero.default)


def copies_of(inputs: list[Tensor]) -> list[Tensor]:
    """A trace runs the function, which may update its inputs."""
    return [each.detach().clone().requires_grad_(each.requires_grad) for each in inputs]


def trace(function: Function, example: list[Tensor]) -> torch.fx.GraphModule:
    # Without pre_dispatch, attention and rms_norm would arrive in pieces, or as one device's form.
    graph = make_fx(lambda *inputs: function(*inputs), pre_dispatch=True)(*copies_of(example))
    if any(node.target in READS_VALUES for node in graph.graph.nodes):
        raise Refusal("its baseline reads a tensor's value, which a trace would keep for good")
    return graph
