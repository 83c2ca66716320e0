"""Draws seeded random tensors with the same spread as the C++ harness's inputs."""

import math
from dataclasses import dataclass
from functools import cache

import torch
from torch import Tensor

DTYPES = {"fp32": torch.float32, "fp16": torch.float16, "bf16": torch.bfloat16}
# The values repeat with this period, since drawing every element would take longer than the timing.
# It is prime, so that the repeats do not line up with rows.
PERIOD = 1_048_573


@dataclass(frozen=True)
class Input:
    sizes: tuple[int, ...]
    mean: float = 0
    deviation: float = 1
    is_float32: bool = False  # The input is float32 whatever the type of the case.
    takes_gradient: bool = True


def scale(size: int, is_float32: bool = False) -> Input:
    return Input((size,), 1, 0.2, is_float32)


@cache
def pool() -> Tensor:
    return torch.randn(PERIOD, generator=torch.Generator().manual_seed(1))


def draw(form: Input, position: int, dtype: torch.dtype, device: torch.device) -> Tensor:
    count = math.prod(form.sizes)
    values = pool().roll(position * 104_729)[:count] * form.deviation + form.mean
    values = values.to(device, torch.float32 if form.is_float32 else dtype)
    return values.repeat(math.ceil(count / len(values)))[:count].view(form.sizes).detach()
