"""The back end of torch.compile(model, backend="nvfuser_bench").

It records each of Dynamo's graphs as `capture` records a model, and runs the same regions.
"""

import itertools
import logging
import operator
import warnings
from collections import Counter
from collections.abc import Callable, Sequence
from typing import Any

import torch
from torch import Tensor
from torch.fx import GraphModule, Node
from torch.fx.passes.split_module import split_module
from torch.utils._pytree import tree_flatten, tree_leaves, tree_unflatten

from nvfuser_bench._capture.document import as_text, document
from nvfuser_bench._capture.graphs import NamingInterpreter
from nvfuser_bench._capture.recorder import Recorder, tensors_in
from nvfuser_bench._errors import Refusal, describe
from nvfuser_bench._loading import load_harness

Runner = Callable[..., Any]

MOST_KEPT_SHAPES = 256
log = logging.getLogger("nvfuser_bench")


def is_wrapped_number(value: Any) -> bool:
    """Dynamo passes a Python float that has changed between calls as such a tensor."""
    return (
        type(value) is Tensor and value.dtype == torch.float64 and not value.dim() and value.is_cpu
    )


def record(graph: GraphModule, inputs: Sequence[object]) -> tuple[Recorder, object]:
    recorder = Recorder()
    recorder.keeps_random_numbers = False
    for tensor in tensors_in([inputs, *graph.parameters(), *graph.buffers()]):
        recorder.declare(tensor, "input", is_known=is_wrapped_number(tensor))
        if tensor.__torch_dispatch__ is not Tensor.__torch_dispatch__:
            raise Refusal(f"it takes a {type(tensor).__name__}, which has operators of its own")
    had_gradients = torch.is_grad_enabled()
    with torch.set_grad_enabled(had_gradients), torch.random.fork_rng([]), recorder.recording():
        returned = NamingInterpreter(graph, recorder).run(*inputs)
        if torch.is_grad_enabled() != had_gradients:
            recorder.note("it turns gradients on or off for the code after it")
    if len(recorder.devices) > 1 or any(d.type not in ("cpu", "cuda") for d in recorder.devices):
        recorder.note("its tensors are not all on the CPU or on one GPU")
    # Autocast turns gradients on for its own casts.
    calls = [call for call in recorder.calls if call["op"] != "aten::to.dtype"]
    if not had_gradients and not all(call.get("no_grad") for call in calls):
        recorder.note("it turns gradients on inside no_grad")
    if recorder.notes:
        raise Refusal("; ".join(recorder.notes))
    return recorder, returned


def share_memory(tensors: list[Tensor], places: list[int]) -> bool:
    """True if a tensor at one of `places` lies in the storage of any other."""
    storages = Counter(each.untyped_storage()._cdata for each in tensors)
    return any(storages[tensors[place].untyped_storage()._cdata] > 1 for place in places)


def compile_for(graph: GraphModule, example: Sequence[object]) -> Runner:
    from nvfuser_bench._harness import compile_model

    recorder, returned = record(graph, example)
    if not recorder.calls:
        return lambda *inputs: graph(*inputs)
    leaves, structure = tree_flatten(returned)
    outputs = [recorder.name_of(each) for each in leaves if isinstance(each, Tensor)]
    device = next(iter(recorder.devices), "cpu")
    run, unsupported = compile_model(as_text(document(recorder, "graph", outputs)), str(device))
    for reason in unsupported:
        log.info("left to ATen: %s", reason)
    # Each input is one of the arguments, a part of the graph's state, or else a constant such as
    # torch.tensor([0.0]). That is copied for each call, since the graph may write to it.
    places = {id(each): place for place, each in enumerate(tree_leaves(example))}
    state = set(map(id, [*graph.parameters(), *graph.buffers()]))
    sources = [places.get(id(each), each) for each in recorder.input_tensors]
    written = [i for i, each in enumerate(recorder.input_tensors) if recorder.is_written(each)]
    is_flat = len(places) == len(example) and all(id(each) in places for each in example)
    leaves = [Tensor if isinstance(each, Tensor) else each for each in leaves]

    def fetch(source: int | Tensor, given: Sequence[Any]) -> Tensor:
        if isinstance(source, int):
            return given[source]
        return source if id(source) in state else source.clone()

    def runner(*inputs: object) -> Any:
        given = inputs if is_flat else tree_leaves(inputs)
        tensors = [fetch(each, given) for each in sources]
        if written and share_memory(tensors, written):
            warn("a graph runs in eager mode: it writes to an input that shares its memory")
            return graph(*inputs)
        results = iter(run(tensors))
        return tree_unflatten([next(results) if e is Tensor else e for e in leaves], structure)

    return runner


def form_of(value: object) -> object:
    if not isinstance(value, Tensor):
        return value
    number = value.item() if is_wrapped_number(value) else None
    return value.shape, value.stride(), value.dtype, value.device, value.requires_grad, number


class CompiledGraph(torch.nn.Module):
    """Compiles a graph at its first call, and with `varies` again for each new form of inputs."""

    def __init__(self, graph: GraphModule, varies: bool) -> None:
        super().__init__()
        self._graph = graph
        self._varies = varies
        self._runners: dict[object, Runner] = {}

    def forward(self, *inputs: object) -> Any:
        key = tuple(map(form_of, tree_leaves(inputs))) if self._varies else None
        if key not in self._runners:
            if len(self._runners) == MOST_KEPT_SHAPES:
                del self._runners[next(iter(self._runners))]
            try:
                self._runners[key] = compile_for(self._graph, inputs)
            except Exception as error:
                warn(f"a graph runs in eager mode: {describe(error)}")
                self._runners[key] = self._graph
        return self._runners[key](*inputs)


def warn(text: str) -> None:
    warnings.warn(f"nvfuser_bench: {text}", stacklevel=2)


def is_opaque(node: Node) -> bool:
    """True for a custom operator, an autograd.Function, a checkpoint and the like."""
    if node.target is operator.getitem and isinstance(source := node.args[0], Node):
        return is_opaque(source) and not isinstance(source.meta.get("example_value"), Tensor)
    if isinstance(node.target, torch._ops.OpOverload | torch._ops.OpOverloadPacket):
        return not str(node.target).startswith("aten.")
    return isinstance(node.target, torch._ops.HigherOrderOperator)


def around_opaque_nodes(graph: GraphModule) -> Runner:
    """Compiles each stretch between such nodes, which run as they are."""
    stretches: dict[Node, int] = {}
    for number, (opaque, nodes) in enumerate(itertools.groupby(list(graph.graph.nodes), is_opaque)):
        stretches |= dict.fromkeys(nodes, 2 * number + opaque)
    whole = split_module(graph, graph, stretches.__getitem__, keep_original_order=True)
    for number in set(stretches.values()):
        if number % 2 == 0 and hasattr(whole, name := f"submod_{number}"):
            setattr(whole, name, CompiledGraph(getattr(whole, name), varies=True))
    runner: Runner = whole.forward
    return runner


def backend(graph: GraphModule, example: Sequence[object]) -> Runner:
    load_harness()
    if opaque := {
        str(n.target)
        for n in graph.graph.nodes
        if is_opaque(n) and n.target is not operator.getitem
    }:
        warn(f"these run in eager mode, and the rest is compiled: {', '.join(sorted(opaque))}")
        return around_opaque_nodes(graph)
    # Dynamo's guards already fix the inputs' forms, unless it has made some of them symbolic.
    varies = any(not isinstance(each, Tensor) or is_wrapped_number(each) for each in example)
    return CompiledGraph(graph, varies).forward
