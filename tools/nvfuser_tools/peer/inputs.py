"""Seeded random tensors with the spread of the suite's own."""

import math
from dataclasses import dataclass
from functools import cache

import torch
from torch import Tensor

DTYPES = {"fp32": torch.float32, "fp16": torch.float16, "bf16": torch.bfloat16}
# A prime, so that no row repeats another. Drawing every element would outlast the timing.
PERIOD = 1_048_573


@dataclass(frozen=True)
class Input:
    sizes: tuple[int, ...]
    mean: float = 0
    deviation: float = 1
    is_float32: bool = False  # whatever the type of the case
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
