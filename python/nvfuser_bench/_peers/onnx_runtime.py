"""ONNX Runtime, through PyTorch's exporter. It reads and writes torch's tensors in place."""

import logging
import warnings

import onnxruntime
import onnxscript
import torch
from torch import Tensor

from nvfuser_bench._errors import Refusal
from nvfuser_bench._peers import Function, Peer
from nvfuser_bench._peers.tracing import copies_of, trace

# The first with operators for attention and RMS norm.
OPSET = 23
ONLY_FATAL_ERRORS = 4


def memory_order(tensor: Tensor) -> list[int]:
    return sorted(range(tensor.dim()), key=lambda dim: -tensor.stride(dim))


def inverse(order: list[int]) -> list[int]:
    return sorted(range(len(order)), key=order.__getitem__)


class InMemoryOrder(torch.nn.Module):  # type: ignore[misc]
    """ONNX has no strides. So a channels-last tensor enters and leaves as its dense permutation."""

    def __init__(self, graph: Function, inputs: list[Tensor], outputs: tuple[Tensor, ...]) -> None:
        super().__init__()
        self.graph = graph
        self.entries = [inverse(memory_order(each)) for each in inputs]
        self.exits = [memory_order(each) for each in outputs]

    def forward(self, *dense: Tensor) -> tuple[Tensor, ...]:
        outputs = self.graph(*map(torch.permute, dense, self.entries))
        return tuple(map(torch.permute, outputs, self.exits))


def export(module: torch.nn.Module, dense: tuple[Tensor, ...], names: list[str]) -> bytes:
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        program = torch.onnx.export(
            module, dense, input_names=names, opset_version=OPSET, dynamo=True, verbose=False
        )
    model: bytes = program.model_proto.SerializeToString()
    return model


def open_session(model: bytes, device: torch.device) -> onnxruntime.InferenceSession:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = torch.get_num_threads()
    options.log_severity_level = ONLY_FATAL_ERRORS
    # Its idle threads would otherwise take cores from the next row's sample.
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    provider = (
        ("CUDAExecutionProvider", {"device_id": device.index, "use_tf32": 0})
        if device.type == "cuda"
        else "CPUExecutionProvider"
    )
    return onnxruntime.InferenceSession(model, options, providers=[provider])


def form_of(tensor: Tensor) -> tuple[str, int, int, list[int]]:
    """Returns the arguments that bind a tensor like this one, between its name and its address."""
    element = onnxscript.ir.tensor(tensor.new_empty(0, device="cpu")).dtype
    sizes = [tensor.size(dim) for dim in memory_order(tensor)]
    return tensor.device.type, tensor.device.index or 0, int(element), sizes


def compile_baseline(function: Function, example: list[Tensor]) -> Function:
    graph = trace(function, example)
    expected = graph(*copies_of(example))
    names = [f"input_{index}" for index in range(len(example))]
    dense = tuple(each.permute(memory_order(each)) for each in example)
    model = export(InMemoryOrder(graph, example, expected), dense, names)
    device = example[0].device
    session = open_session(model, device)
    binding = session.io_binding()
    used = [(names.index(each.name), each.name) for each in session.get_inputs()]
    sources = [(index, name, form_of(example[index])) for index, name in used]
    templates = [torch.empty_like(each, device="meta") for each in expected]
    targets = [
        (output.name, form_of(each))
        for output, each in zip(session.get_outputs(), expected, strict=True)
    ]

    def run(*inputs: Tensor) -> tuple[Tensor, ...]:
        outputs = tuple(torch.empty_like(each, device=device) for each in templates)
        for index, name, form in sources:
            binding.bind_input(name, *form, inputs[index].data_ptr())
        for (name, form), output in zip(targets, outputs, strict=True):
            binding.bind_output(name, *form, output.data_ptr())
        if device.type == "cuda":
            binding.synchronize_inputs()  # It has a stream of its own.
        session.run_with_iobinding(binding)
        return outputs

    return run


def make(on_cuda: bool) -> Peer:
    if on_cuda and "CUDAExecutionProvider" not in onnxruntime.get_available_providers():
        raise Refusal("this ONNX Runtime has no CUDA; install onnxruntime-gpu in its place")
    logging.getLogger("torch.onnx").setLevel(logging.ERROR)
    label = f"ONNX Runtime {onnxruntime.__version__}"
    return Peer("OnnxRuntime", label, trains=False, has_own_threads=True, compile=compile_baseline)
