"""Checks Inductor's results by the norm of their error.

Its dropout and ReLU masks are hidden, so single elements cannot be compared.
"""

import math
from dataclasses import dataclass

from torch import Tensor

from nvfuser_tools.peer.protocol import Timing

TOLERANCES = {"fp32": 2**-12, "fp16": 2**-6, "bf16": 2**-3}
RELU_TOLERANCE = 2**-6
# A result with this error is wrong, not just inaccurate. A result of all zeros has an error of 1.
LARGEST_ERROR = 0.5
# Some gradients, such as that of the keys' bias, are zero apart from rounding. So an error is
# measured against at least this share of the typical result.
SHARE_OF_OTHERS = 1 / 64


class WrongResult(Exception):
    pass


@dataclass
class Outcome:
    inductor: Timing
    eager: Timing
    error: float
    is_accurate: bool


def squares(x: Tensor) -> float:
    return float(x.square().sum())


def error_of(results: list[Tensor], references: list[Tensor]) -> float:
    """Returns the largest relative error. Raises WrongResult if rounding cannot explain it."""
    sizes = [squares(each) for each in references]
    typical = sorted(size / each.numel() for size, each in zip(sizes, references, strict=True))
    largest = 0.0
    for index, (result, reference) in enumerate(zip(results, references, strict=True)):
        floor = SHARE_OF_OTHERS**2 * typical[len(typical) // 2] * reference.numel()
        rounded = reference.to(result.dtype).to(reference.dtype)
        error = math.sqrt(squares(rounded.sub(result)) / max(sizes[index], floor, 1e-60))
        if not error < LARGEST_ERROR:
            raise WrongResult(f"wrong result: tensor {index} is off by {error:.3g} of its norm")
        largest = max(largest, error)
    return largest


def is_accurate(error: float, dtype: str, has_relu: bool) -> bool:
    return error <= max(TOLERANCES[dtype], RELU_TOLERANCE * has_relu)
