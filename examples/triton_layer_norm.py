"""A layer norm in Triton, with its backward pass.

    ./nvfuser_bench --plugin=examples/triton_layer_norm.py --benchmark_filter=_LayerNorm

Without a GPU, TRITON_INTERPRET=1 runs it in Triton's interpreter. That checks it, but is far too
slow to time, so add --shapes=8x100 --benchmark_dry_run.
"""

import os
from typing import Any

import nvfuser_bench as nb
import torch
import triton
import triton.language as tl
from torch import Tensor

EPS = 1e-5
# The backward pass shares the rows among this many programs. Each keeps its own sums for the
# weight and the bias, so there are no atomics.
PARTS = 256


@triton.jit
def forward_kernel(
    x: tl.tensor,
    weight: tl.tensor,
    bias: tl.tensor,
    y: tl.tensor,
    means: tl.tensor,
    scales: tl.tensor,
    width: int,
    eps: float,
    BLOCK: tl.constexpr,
) -> None:
    row = tl.program_id(0).to(tl.int64)
    columns = tl.arange(0, BLOCK)
    inside = columns < width
    values = tl.load(x + row * width + columns, inside, 0).to(tl.float32)
    mean = tl.sum(values) / width
    centred = tl.where(inside, values - mean, 0)
    scale = 1 / tl.sqrt(tl.sum(centred * centred) / width + eps)
    gain = tl.load(weight + columns, inside, 0).to(tl.float32)
    shift = tl.load(bias + columns, inside, 0).to(tl.float32)
    tl.store(y + row * width + columns, centred * scale * gain + shift, inside)
    tl.store(means + row, mean)
    tl.store(scales + row, scale)


@triton.jit
def backward_kernel(
    x: tl.tensor,
    weight: tl.tensor,
    means: tl.tensor,
    scales: tl.tensor,
    dy: tl.tensor,
    dx: tl.tensor,
    sums: tl.tensor,
    rows: int,
    width: int,
    BLOCK: tl.constexpr,
) -> None:
    part = tl.program_id(0)
    columns = tl.arange(0, BLOCK)
    inside = columns < width
    gain = tl.load(weight + columns, inside, 0).to(tl.float32)
    weight_sum = tl.zeros([BLOCK], tl.float32)
    bias_sum = tl.zeros([BLOCK], tl.float32)
    row = part.to(tl.int64)
    while row < rows:
        place = row * width + columns
        scale = tl.load(scales + row)
        centred = tl.load(x + place, inside, 0).to(tl.float32) - tl.load(means + row)
        normalised = tl.where(inside, centred * scale, 0)
        incoming = tl.load(dy + place, inside, 0).to(tl.float32)
        scaled = incoming * gain
        common = (tl.sum(scaled) + normalised * tl.sum(scaled * normalised)) / width
        tl.store(dx + place, (scaled - common) * scale, inside)
        weight_sum += incoming * normalised
        bias_sum += incoming
        row += tl.num_programs(0)
    tl.store(sums + 2 * part * width + columns, weight_sum, inside)
    tl.store(sums + (2 * part + 1) * width + columns, bias_sum, inside)


def launch_options(width: int) -> dict[str, int]:
    block = triton.next_power_of_2(width)
    return {"BLOCK": block, "num_warps": min(max(block // 512, 1), 16)}


class LayerNorm(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, x: Tensor, weight: Tensor, bias: Tensor) -> Tensor:
        rows, width = x.shape
        y = torch.empty_like(x)
        means, scales = x.new_empty((2, rows), dtype=torch.float32)
        forward_kernel[(rows,)](
            x, weight, bias, y, means, scales, width, EPS, **launch_options(width)
        )
        context.save_for_backward(x, weight, means, scales)
        return y

    @staticmethod
    def backward(context: Any, dy: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        x, weight, means, scales = context.saved_tensors
        rows, width = x.shape
        dx = torch.empty_like(x)
        sums = x.new_empty((min(rows, PARTS), 2, width), dtype=torch.float32)
        backward_kernel[(len(sums),)](
            x,
            weight,
            means,
            scales,
            dy.contiguous(),
            dx,
            sums,
            rows,
            width,
            **launch_options(width),
        )
        weight_gradient, bias_gradient = sums.sum(0).to(weight.dtype)
        return dx, weight_gradient, bias_gradient


INTERPRETS = os.environ.get("TRITON_INTERPRET") == "1"


# The interpreter truncates to bf16 where a GPU rounds, which the check would call a bias.
@nb.variant(
    "LayerNorm",
    prefix="Triton",
    devices="cpu" if INTERPRETS else "cuda",
    dtypes=["fp32", "fp16"] if INTERPRETS else None,
)
def layer_norm(x: Tensor, weight: Tensor, bias: Tensor) -> Tensor:
    return LayerNorm.apply(x, weight, bias)
