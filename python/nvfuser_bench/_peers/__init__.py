"""The peers: other compilers, whose rows are traced from each family's baseline."""

import importlib
from collections.abc import Callable
from dataclasses import dataclass

from torch import Tensor

from nvfuser_bench._errors import Refusal

Function = Callable[..., tuple[Tensor, ...]]

MODULES = {"inductor": "inductor", "onnxruntime": "onnx_runtime"}


@dataclass(frozen=True)
class Peer:
    """utils/registry/extensions.h explains the fields."""

    name: str
    label: str
    trains: bool
    has_own_threads: bool
    compile: Callable[[Function, list[Tensor]], Function]


def make_peer(name: str, on_cuda: bool) -> Peer:
    try:
        module = importlib.import_module(f"{__name__}.{MODULES[name]}")
    except ModuleNotFoundError as error:
        raise Refusal(f"{error}; pip install onnxruntime onnx onnxscript") from error
    peer: Peer = module.make(on_cuda)
    return peer
