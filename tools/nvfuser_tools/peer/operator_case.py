"""Checks and times one case of an operator."""

from collections.abc import Callable
from functools import partial

import torch
from torch import Tensor

from nvfuser_tools.peer.check import Outcome, error_of, is_accurate
from nvfuser_tools.peer.inductor import Compiler, compiled, uncompiled
from nvfuser_tools.peer.inputs import DTYPES, Input, draw
from nvfuser_tools.peer.operators import Operator, operator_of
from nvfuser_tools.peer.protocol import Bench
from nvfuser_tools.results.run import Row

DROPOUT = 0.1


class OperatorCase:
    def __init__(self, operator: Operator, dtype: str, is_backward: bool, bench: Bench) -> None:
        self.operator, self.dtype, self.is_backward, self.bench = (
            operator,
            dtype,
            is_backward,
            bench,
        )
        self.inputs = [self.draw(form, index) for index, form in enumerate(operator.inputs)]

    def draw(self, form: Input, position: int) -> Tensor:
        tensor = draw(form, position, DTYPES[self.dtype], self.bench.device)
        is_planes = self.operator.is_channels_last and tensor.dim() == 4
        return tensor.contiguous(memory_format=torch.channels_last) if is_planes else tensor

    def bind(
        self, compiler: Compiler, dropout: float, widened: torch.dtype | None = None
    ) -> Callable[[], list[Tensor]]:
        """Returns the call to time. For a backward row, it first runs the forward pass."""
        inputs = [
            each.to(widened or each.dtype).detach().requires_grad_(self.is_backward)
            if form.takes_gradient
            else each.to(widened or each.dtype, copy=True)  # A copy, since it may be updated.
            for each, form in zip(self.inputs, self.operator.inputs, strict=True)
        ]
        forward = compiler(partial(self.operator.function, dropout))
        if not self.is_backward:
            return lambda: [forward(*inputs)]
        output = forward(*inputs)
        gradient = self.draw(Input(tuple(output.shape)), len(inputs)).to(output.dtype)
        leaves = [each for each in inputs if each.requires_grad]
        return lambda: list(torch.autograd.grad(output, leaves, gradient, retain_graph=True))

    def measure(self, row: Row, verifies: bool) -> Outcome:
        error = 0.0
        if verifies:
            wide = torch.float64 if self.dtype == "fp32" else torch.float32
            error = error_of(self.bind(compiled, 0.0)(), self.bind(uncompiled, 0.0, wide)())
        count = max(row.iterations or 0, 20 if self.bench.is_cuda else 5)
        dropout = DROPOUT if self.operator.has_dropout else 0.0
        inductor, eager = (
            self.bench.time_calls(
                self.bind(compiler, dropout), count, bool(row.counters.get("gated"))
            )
            for compiler in (compiled, uncompiled)
        )
        return Outcome(
            inductor, eager, error, is_accurate(error, self.dtype, self.operator.has_relu)
        )


def measure_operator(row: Row, bench: Bench, verifies: bool) -> Outcome | None:
    stem, _, dtype = row.identity.forward_family.rpartition("_")
    operator = operator_of(stem, [int(size) for size in row.identity.arguments])
    if operator is None:
        return None
    is_backward = row.identity.family != row.identity.forward_family
    return OperatorCase(operator, dtype, is_backward, bench).measure(row, verifies)
