"""PyTorch's fused optimizers, and a LAMB whose update can be compiled."""

import torch
from torch import Tensor

from nvfuser_tools.peer.inductor import Compiler

RATE, BETAS, DECAY = 1e-3, (0.9, 0.999), 0.01


def lamb_update(
    parameter: Tensor, gradient: Tensor, first: Tensor, second: Tensor, factors: Tensor
) -> None:
    """Applies one LAMB step. `factors` are the clipping factor and both bias corrections."""
    clipped = gradient * factors[0]
    first.lerp_(clipped, 1 - BETAS[0])
    second.mul_(BETAS[1]).addcmul_(clipped, clipped, value=1 - BETAS[1])
    spread = second.mul(factors[2]).sqrt_().add_(1e-6)
    direction = first.mul(factors[1]).div_(spread).add_(parameter, alpha=DECAY)
    size, length = parameter.norm(), direction.norm()
    parameter.addcmul_(direction, torch.where(size * length > 0, size / length, 1), value=-RATE)


class Lamb(torch.optim.Optimizer):  # type: ignore[misc]
    def __init__(self, parameters: list[Tensor], compiler: Compiler) -> None:
        super().__init__(parameters, {})
        self.parameters = parameters
        self.moments = [each.new_zeros(2, each.numel()).unbind() for each in parameters]
        self.update = compiler(lamb_update)
        self.updates = 0

    def step(self) -> None:
        self.updates += 1
        norm = torch.nn.utils.get_total_norm([each.grad for each in self.parameters]).float()
        corrections = [norm.new_full((), 1 / (1 - beta**self.updates)) for beta in BETAS]
        factors = torch.stack([norm.clamp_min(1).reciprocal(), *corrections])
        for parameter, moments in zip(self.parameters, self.moments, strict=True):
            flat = [each.view(-1).detach() for each in (parameter, parameter.grad, *moments)]
            self.update(*flat, factors)


def make_optimizer(
    name: str | None, parameters: list[Tensor], compiler: Compiler
) -> torch.optim.Optimizer:
    if name == "lamb":
        return Lamb(parameters, compiler)
    if name == "adamw":
        return torch.optim.AdamW(parameters, RATE, BETAS, 1e-8, DECAY, fused=True)
    return torch.optim.SGD(parameters, 0.01, fused=True)
