"""The decorator that makes a family of a PyTorch function, and the descriptions of its inputs."""

import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

from nvfuser_bench._errors import Refusal, place_of_caller
from nvfuser_bench._loading import load_harness
from nvfuser_bench._variants import DIRECTIONS, DTYPES, Decorated, Direction, Function, chosen


@dataclass(frozen=True)
class Input:
    sizes: tuple[int, ...]
    distribution: str
    parameters: tuple[float, float]
    dtype: str | None  # None for the row's own
    grad: bool

    def __post_init__(self) -> None:
        if not all(isinstance(size, int) and size > 0 for size in self.sizes):
            raise Refusal(f"{self.distribution} takes positive sizes one by one, not {self.sizes}")


def type_name(dtype: object) -> str | None:
    return None if dtype is None else chosen("dtype", dtype, DTYPES)[0]


def normal(
    *sizes: int, mean: float = 0, deviation: float = 1, dtype: object = None, grad: bool = True
) -> Input:
    """An input of the row's type, or of `dtype`. Backward rows compute its gradient if `grad`."""
    return Input(sizes, "normal", (mean, deviation), type_name(dtype), grad)


def uniform(
    *sizes: int, low: float = 0, high: float = 1, dtype: object = None, grad: bool = True
) -> Input:
    """The same with values from `low` to `high`."""
    return Input(sizes, "uniform", (low, high), type_name(dtype), grad)


def integers(*sizes: int, end: int, low: int = 0) -> Input:
    """An int64 input with values from `low` up to, and without, `end`."""
    return Input(sizes, "integers", (low, end), "int64", grad=False)


@dataclass(frozen=True)
class Family:
    stem: str
    function: Function
    inputs: Callable[..., Sequence[Input]]
    axes: list[str]
    shapes: list[tuple[int, ...]]
    dtypes: list[str]
    directions: list[str]
    origin: str

    def record(self, shape: list[int], dtype: str) -> tuple[str, list[Input]]:
        """Returns the function at one shape as the text of a workload, and its inputs."""
        from nvfuser_bench._capture.functions import record_function

        inputs = self.inputs(*shape)
        if not isinstance(inputs, Sequence) or not all(isinstance(x, Input) for x in inputs):
            raise Refusal("`inputs` must return a list of nb.normal, nb.uniform and nb.integers")
        forms = [(each.sizes, each.dtype or dtype, each.grad) for each in inputs]
        return record_function(self.function, forms), list(inputs)


def family(
    *,
    axes: Sequence[str],
    shapes: Iterable[Sequence[int]],
    inputs: Callable[..., Sequence[Input]],
    name: str | None = None,
    dtypes: object = DTYPES,
    directions: Direction | Iterable[Direction] = DIRECTIONS,
) -> Callable[[Decorated], Decorated]:
    """Makes a family of a PyTorch function, with the function's name as its stem.

    The function is the baseline, the float64 reference and the source of the fused row. `inputs`
    gets the numbers of one of `shapes`, which `axes` names, and describes the function's arguments.
    """
    if isinstance(axes, str) or not axes or not all(str(axis).isidentifier() for axis in axes):
        raise Refusal(f'axes takes a list of names, such as ["rows", "hidden"], not {axes!r}')
    table = [tuple(shape) if isinstance(shape, Iterable) else (shape,) for shape in shapes]
    if not table or not all(isinstance(size, int) for shape in table for size in shape):
        raise Refusal(f"shapes takes a list of tuples of whole numbers, not {table!r}")
    limits = (chosen("dtypes", dtypes, DTYPES), chosen("directions", directions, DIRECTIONS))
    origin = place_of_caller()

    def register(function: Decorated) -> Decorated:
        stem = name or getattr(function, "__name__", "")
        if not re.fullmatch(r"[A-Za-z]\w*", stem, re.ASCII) or "BWD" in stem.split("_"):
            raise Refusal(
                f"the name {stem!r} must be a letter, then letters, digits or _, and no BWD"
            )
        load_harness()
        from nvfuser_bench._harness import add_family

        add_family(Family(stem, function, inputs, list(axes), table, *limits, origin))
        return function

    return register
