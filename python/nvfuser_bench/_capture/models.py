"""Captures one call of a model."""

import contextlib
import functools
import itertools
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn.utils.stateless import _reparametrize_module
from torch.utils._pytree import keystr, tree_leaves_with_path, tree_map_only

from nvfuser_bench._capture.document import document, loss_in
from nvfuser_bench._capture.encoding import Json
from nvfuser_bench._capture.graphs import NamingInterpreter
from nvfuser_bench._capture.recorder import NEEDS_VALUES, Recorder, tensors_in
from nvfuser_bench._errors import Refusal, describe


@dataclass
class Example:
    """A model, and the arguments of one call."""

    model: Callable[..., Any]
    args: Sequence[object] = ()
    kwargs: Mapping[str, object] = field(default_factory=dict)
    # For a model without weights: builds it with some, or returns None if it is too large.
    with_weights: Callable[[], nn.Module | None] = lambda: None

    def state(self) -> dict[str, Tensor]:
        if not isinstance(self.model, nn.Module):
            return {}
        return dict(itertools.chain(self.model.named_parameters(), self.model.named_buffers()))

    def has_values(self) -> bool:
        return not any(each.is_meta for each in tensors_in([self.state(), self.args, self.kwargs]))


@contextlib.contextmanager
def naming_modules(model: object, recorder: Recorder) -> Iterator[None]:
    modules = model.named_modules() if isinstance(model, nn.Module) else []
    names = {id(module): name for name, module in modules}
    outer: list[str] = []

    def enter(module: nn.Module, _inputs: object) -> None:
        outer.append(recorder.module)
        recorder.module = names.get(id(module), recorder.module)

    def leave(*_call: object) -> None:
        recorder.module = outer.pop()

    hooks = nn.modules.module
    with hooks.register_module_forward_pre_hook(enter), hooks.register_module_forward_hook(leave):
        yield


@contextlib.contextmanager
def keeping_attributes(model: object) -> Iterator[None]:
    """A forward pass that caches a tensor would otherwise leave a fake one in its module."""
    modules = model.modules() if isinstance(model, nn.Module) else []
    before = [(vars(module), dict(vars(module))) for module in modules]
    try:
        yield
    finally:
        for attributes, earlier in before:
            attributes.clear()
            attributes.update(earlier)


def run(example: Example, recorder: Recorder) -> object:
    """Calls the model, and leaves it and the random number generator as they were."""

    @functools.cache  # A tensor that is given twice stays one.
    def stand_in(tensor: Tensor, copies: bool = recorder.computes_all) -> Tensor:
        if tensor.is_meta:
            own = recorder.fake_like(tensor, torch.device("cpu"))
        elif copies:
            own = tensor.detach().clone()
        else:
            return tensor
        return own.requires_grad_(tensor.requires_grad)

    args, kwargs = tree_map_only(Tensor, stand_in, (list(example.args), dict(example.kwargs)))
    for path, leaf in [*tree_leaves_with_path(args), *tree_leaves_with_path(kwargs)]:
        if isinstance(leaf, Tensor):
            name = "input" + keystr(path).replace("'", "")
            recorder.declare(leaf, name, is_known=not leaf.is_floating_point())
    state = {}
    for name, tensor in example.state().items():
        is_weight = isinstance(tensor, nn.Parameter)
        state[name] = stand_in(tensor, copies=recorder.computes_all or not is_weight)
        recorder.declare(state[name], name, is_known=not is_weight)

    model = example.model
    with contextlib.ExitStack() as stack:
        stack.enter_context(keeping_attributes(model))
        # In inference, nn.TransformerEncoderLayer would otherwise be a single opaque operator.
        stack.callback(
            torch.backends.mha.set_fastpath_enabled, torch.backends.mha.get_fastpath_enabled()
        )
        torch.backends.mha.set_fastpath_enabled(False)
        if state:
            stack.enter_context(_reparametrize_module(model, state, tie_weights=True))
        stack.enter_context(torch.random.fork_rng(devices=[]))
        torch.default_generator.manual_seed(0)
        stack.enter_context(naming_modules(model, recorder))
        stack.enter_context(recorder.recording())
        if isinstance(model, torch.fx.GraphModule):
            return NamingInterpreter(model, recorder).run(*args, *kwargs.values())
        return model(*args, **kwargs)


def attempt(example: Example, recorder: Recorder) -> tuple[object, Exception | None]:
    try:
        return run(example, recorder), None
    except Exception as error:
        return None, error


def capture_example(example: Example, name: str, source: Json) -> Json:
    """A model that fails without values runs again with them, if it has any or can be given some.

    If it stops halfway even so, the workload holds the operators up to there.
    """
    recorder = Recorder()
    returned, error = attempt(example, recorder)
    if error and (model := example.model if example.has_values() else example.with_weights()):
        recorder = Recorder(computes_all=True)
        returned, error = attempt(Example(model, example.args, example.kwargs), recorder)
    if error:
        cause = describe(error)
        if isinstance(error, NEEDS_VALUES):
            cause = f"{error.func.name()} needs values, which a model without weights lacks"
        if not recorder.calls:
            raise Refusal(f"the model failed before its first operator: {cause}") from error
        place = recorder.module or "the model"
        recorder.note(
            f"only the first {len(recorder.calls)} calls are captured, to {place}: {cause}"
        )
        last = [each["name"] for each in recorder.calls[-1]["results"]]
        return document(recorder, name, last, source=source)
    if not recorder.calls:
        raise Refusal("the model calls no tensor operator")
    loss = loss_in(returned)
    outputs = list(dict.fromkeys(map(recorder.name_of, tensors_in(returned))))
    further = {} if loss is None else {"loss": recorder.name_of(loss)}
    return document(recorder, name, outputs, source=source, **further)
