"""Writes tensors and arguments as JSON values. docs/workload-format.md describes the result."""

import math
from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor

Json = dict[str, Any]

MOST_STORED_INTEGERS = 1024
MOST_STORED_FLOATS = 128
TYPE_NAMES = {
    torch.float32: "fp32",
    torch.float16: "fp16",
    torch.bfloat16: "bf16",
    torch.float64: "fp64",
    torch.float8_e4m3fn: "e4m3",
    torch.float8_e5m2: "e5m2",
    torch.complex64: "complex64",
    torch.complex128: "complex128",
    torch.bool: "bool",
    torch.uint8: "uint8",
    torch.int8: "int8",
    torch.int16: "int16",
    torch.int32: "int32",
    torch.int64: "int64",
}
TYPES = {name: dtype for dtype, name in TYPE_NAMES.items()}


class NotData(Exception):
    """A workload file has no way to hold this value."""


def number(value: float) -> object:
    return value if math.isfinite(value) else {"number": str(value)}


def argument(value: object, name_of: Callable[[Tensor], str]) -> object:
    if isinstance(value, Tensor):
        return name_of(value)
    if isinstance(value, list | tuple):
        return [argument(each, name_of) for each in value]
    if isinstance(value, float):
        return number(value)
    if value is None or isinstance(value, int | str):
        return value
    if isinstance(value, torch.dtype) and value in TYPE_NAMES:
        return TYPE_NAMES[value]
    if isinstance(value, torch.device | torch.memory_format) or value is torch.strided:
        return str(value).removeprefix("torch.")
    if isinstance(value, torch.Generator):
        return None
    raise NotData(f"it takes {value!r}")


def form(tensor: Tensor) -> Json:
    if tensor.dtype not in TYPE_NAMES or tensor.layout != torch.strided or tensor.is_nested:
        raise NotData(f"it uses a tensor of {tensor.dtype} and {tensor.layout}")
    strides = {} if tensor.is_contiguous() else {"strides": list(tensor.stride())}
    return {"dtype": TYPE_NAMES[tensor.dtype], "sizes": list(tensor.shape), **strides}


def contents(tensor: Tensor) -> Json:
    """Returns what a replay needs to give the tensor valid values, where random ones may not be."""
    flat = tensor.detach().flatten()
    if not flat.numel() or flat.is_complex():
        return {}
    if flat.is_floating_point():
        # Equal values, as in a new norm's statistics, would hide a kernel's faults from the check.
        values = flat.tolist() if flat.numel() <= MOST_STORED_FLOATS else []
        is_telling = len(values) == 1 or len(set(values)) > 1
        return {"values": [number(each) for each in values]} if is_telling else {}
    flat = flat.long()
    if flat.numel() <= MOST_STORED_INTEGERS:
        return {"values": flat.tolist()}
    # The least value often has a meaning of its own: an ignored label, or padding in a mask.
    least = int(flat.min())
    others = flat[flat != least]
    if not others.numel():
        return {"range": [least, least]}
    return {
        "range": [int(others.min()), int(others.max())],
        "besides": {"value": least, "share": round(1 - others.numel() / flat.numel(), 4)},
    }
