"""Records the operators that a function calls, after autocast and before autograd.

The function runs as it does in eager mode, so the record has the same branches and the same casts.
Whatever depends on a weight is computed on fake tensors, which have sizes but no memory. The rest,
such as a mask, is computed for real, because models branch on it.
"""

import contextlib
import traceback
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch
from torch import Tensor
from torch._subclasses.fake_tensor import (
    DataDependentOutputException,
    DynamicOutputShapeException,
    FakeTensor,
    FakeTensorMode,
)
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves, tree_map_only
from torch.utils.weak import WeakIdKeyDictionary

from nvfuser_bench._capture import encoding
from nvfuser_bench._capture.encoding import Json, NotData

Key = torch._C.DispatchKey

# PyTorch builds these from other operators. They are recorded whole, since their parts differ
# between devices or lose their meaning. Any other such operator is recorded as its parts.
KEPT_WHOLE = frozenset(
    """
    adaptive_avg_pool2d batch_norm contiguous conv1d conv2d conv3d conv_transpose1d conv_transpose2d
    conv_transpose3d cross_entropy_loss dropout group_norm gru layer_norm linear log_softmax lstm
    matmul max_pool2d reshape rms_norm scaled_dot_product_attention softmax to
    """.split()  # noqa: SIM905
)
OWN_FOLDERS = (f"{Path(torch.__file__).parent}/", f"{Path(__file__).parent}/")
NEEDS_VALUES = (DataDependentOutputException, DynamicOutputShapeException)
VALUE_TAGS = (torch.Tag.dynamic_output_shape, torch.Tag.data_dependent_output)


@dataclass
class Memory:
    """What a tensor and its views share."""

    is_known: bool  # It depends on no weight, and so its values are real.
    is_callers: bool = False
    is_written: bool = False


@dataclass
class Seen:
    name: str
    memory: Memory


def tensors_in(value: object) -> list[Tensor]:
    return [leaf for leaf in tree_leaves(value) if isinstance(leaf, Tensor)]


def off_meta(device: torch.device) -> torch.device:
    """A program that was exported without weights names the meta device in its calls."""
    return torch.device("cpu") if device.type == "meta" else device


class Recorder(TorchDispatchMode):
    def __init__(self, computes_all: bool = False) -> None:
        super().__init__()
        self.fakes = FakeTensorMode(allow_non_fake_inputs=True)
        self.module = ""
        self.inputs: list[Json] = []
        self.input_tensors: list[Tensor] = []
        self.calls: list[Json] = []
        self.notes: dict[str, None] = {}  # An ordered set. With any, a replay may differ.
        self.devices: set[torch.device] = set()  # Of all but single numbers.
        self.keeps_random_numbers = True  # Whether a model may branch on those of this one run.
        self.computes_all = computes_all
        self._declared = WeakIdKeyDictionary()
        self._seen = WeakIdKeyDictionary()
        self._stand_ins = WeakIdKeyDictionary()
        self._names: Counter[str] = Counter()

    @contextlib.contextmanager
    def recording(self) -> Iterator[None]:
        # Without autograd, operators such as layer_norm arrive whole.
        keys = torch._C.DispatchKeySet(Key.AutogradFunctionality).add(Key.ADInplaceOrView)
        with torch._C._ExcludeDispatchKeyGuard(keys), self:
            yield

    def declare(self, tensor: Tensor, name: str, is_known: bool) -> None:
        """Names a tensor that comes from outside. It becomes an input once an operator uses it."""
        self._declared[tensor] = (name, is_known)

    def name_of(self, tensor: Tensor) -> str:
        return self._find(tensor).name

    def is_written(self, tensor: Tensor) -> bool:
        return self._find(tensor).memory.is_written

    def fake_like(self, tensor: Tensor, device: torch.device) -> Tensor:
        sizes, strides = tensor.shape, tensor.stride()
        with self.fakes:
            return torch.empty_strided(sizes, strides, dtype=tensor.dtype, device=device)

    def note(self, text: str) -> None:
        self.notes[text] = None

    def _new_name(self, stem: str) -> str:
        self._names[stem] += 1
        return stem if self._names[stem] == 1 else self._new_name(f"{stem}#{self._names[stem]}")

    def _local_name(self, stem: str) -> str:
        return f"{self.module}/{stem}".removeprefix("/")

    def _find(self, tensor: Tensor) -> Seen:
        if tensor not in self._seen:
            name, is_known = self._declared.get(tensor, (self._local_name("constant"), True))
            is_known &= not (isinstance(tensor, FakeTensor) or tensor.requires_grad)
            entry = {"name": self._new_name(name), **encoding.form(tensor)}
            entry |= {"grad": True} if tensor.requires_grad else {}
            self.inputs.append(entry | (encoding.contents(tensor) if is_known else {}))
            self.input_tensors.append(tensor)
            self._seen[tensor] = Seen(entry["name"], Memory(is_known, is_callers=True))
        seen: Seen = self._seen[tensor]
        return seen

    def __torch_dispatch__(self, op: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        args, kwargs = tree_map_only(torch.device, off_meta, (args, kwargs or {}))
        if op.namespace == "prim":
            return op(*args, **kwargs)
        is_composite = op.has_kernel_for_dispatch_key(Key.CompositeImplicitAutograd)
        if is_composite and op.overloadpacket.__name__ not in KEPT_WHOLE:
            return self._call_parts(op, args, kwargs)
        given = dict(zip((each.name for each in op._schema.arguments), args, strict=False)) | kwargs
        # ATen returns the operand here, where a fake tensor would be copied.
        if op is torch.ops.aten.dropout.default and not (given["train"] and given["p"]):
            return args[0]
        # An empty piece, such as a new key-value cache, would keep the others out of a fusion.
        if op is torch.ops.aten.cat.default and len({each.dtype for each in args[0]}) == 1:
            given["tensors"] = [each for each in args[0] if each.numel()] or args[0]
        try:
            arguments = {key: encoding.argument(each, self.name_of) for key, each in given.items()}
            if op.namespace != "aten":
                raise NotData("it is no operator of ATen")
        except NotData as error:
            self.note(f"{op.name()} is left out, since {error}")
            return self._compute(op, args, kwargs, is_known=False)
        return self._record(op, args, kwargs, given, arguments)

    def _call_parts(self, op: Any, args: Any, kwargs: Json) -> Any:
        # As in eager mode, autocast applies to the parts only if it has no rule for the whole.
        has_rule = any(map(op.has_kernel_for_dispatch_key, (Key.AutocastCPU, Key.AutocastCUDA)))
        keys = contextlib.nullcontext() if has_rule else torch.overrides.enable_reentrant_dispatch()
        with keys, self:
            return op._op_dk(Key.CompositeImplicitAutograd, *args, **kwargs)

    def _compute(self, op: Any, args: Any, kwargs: Json, is_known: bool) -> Any:
        if is_known or self.computes_all:
            return op(*args, **kwargs)

        def faked(tensor: Tensor) -> Tensor:
            if not isinstance(tensor, FakeTensor) and tensor not in self._stand_ins:
                self._stand_ins[tensor] = self.fake_like(tensor, tensor.device)
            return self._stand_ins.get(tensor, tensor)

        fake_args, fake_kwargs = tree_map_only(Tensor, faked, (args, kwargs))
        with self.fakes:
            returned = op(*fake_args, **fake_kwargs)
        is_operand = args and isinstance(returned, Tensor) and returned is fake_args[0]
        return args[0] if is_operand else returned

    def _record(self, op: Any, args: Any, kwargs: Json, given: Json, arguments: Json) -> Any:
        operands = tensors_in(given)
        written = tensors_in([given.get(a.name) for a in op._schema.arguments if a.is_write])
        memories = [self._find(each).memory for each in written]
        is_known = all(self._find(each).memory.is_known for each in operands)
        # The caller's own tensors are never changed.
        is_known &= not any(memory.is_callers for memory in memories)
        is_known &= self.keeps_random_numbers or torch.Tag.nondeterministic_seeded not in op.tags
        returned = self._compute(op, args, kwargs, is_known)
        for memory in memories:
            memory.is_known, memory.is_written = is_known, True
        needs_values = not is_known and self.computes_all and needs_values_of(op, operands)
        if needs_values:
            self.note(f"{self.place(op)} depends on values, and is captured as it went this time")
        results = tensors_in(returned)
        self.devices |= {each.device for each in operands + results if each.dim()}
        if written and not results:
            self.note(f"{op.name()} is left out, since it only writes to its operands")
        changes_nothing = not written and operands and len(results) == 1
        if not results or (changes_nothing and results[0] is operands[0]):
            return returned

        call: Json = {"module": self.module, "op": op.name(), "args": arguments, "results": []}
        if function := helper_function():
            call["function"] = function
        if stops_gradients():
            call["no_grad"] = True
        for result in results:
            entry: Json = {"name": self._new_name(self._local_name(op.overloadpacket.__name__))}
            base = next((each for each in operands if self._is_view_of(result, each)), None)
            entry |= encoding.form(result) | ({} if base is None else {"view": True})
            if needs_values and not result.is_floating_point():
                entry |= encoding.contents(result)
            memory = Memory(is_known) if base is None else self._find(base).memory
            self._seen[result] = Seen(entry["name"], memory)
            call["results"].append(entry)
        self.calls.append(call)
        return returned

    def _is_view_of(self, result: Tensor, operand: Tensor) -> bool:
        forms = (operand, self._stand_ins.get(operand, operand))
        return any(torch._C._is_alias_of(result, each) for each in forms)

    def place(self, op: Any) -> str:
        return f"{op.name()} in {self.module or 'the model'}"


def stops_gradients() -> bool:
    """False inside an autograd.Function, which turns off both kinds of gradient, but has one."""
    is_no_grad = not torch.is_grad_enabled() and torch._C._is_fwd_grad_enabled()
    return bool(is_no_grad or torch.is_inference_mode_enabled())


def helper_function() -> str:
    """Names the function, such as apply_rotary_pos_emb, that the current module's forward is in."""
    name = ""
    for frame, _ in traceback.walk_stack(None):
        code = frame.f_code
        if code.co_name == "forward":
            return name
        is_users = not code.co_filename.startswith(OWN_FOLDERS)
        if is_users and code.co_name.isidentifier() and "wrap" not in code.co_name:
            name = code.co_name
    return ""


def needs_values_of(op: Any, operands: list[Tensor]) -> bool:
    if op is torch.ops.aten.index.Tensor:
        return any(each.dtype == torch.bool for each in operands[1:])
    return any(tag in op.tags for tag in VALUE_TAGS)
