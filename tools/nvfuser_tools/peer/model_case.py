"""Checks and times one model at one size."""

import re
from dataclasses import dataclass
from functools import partial

import numpy as np
import torch
from torch import Tensor

from nvfuser_tools.peer.check import Outcome, error_of, is_accurate
from nvfuser_tools.peer.inductor import Compiler, compiled, uncompiled
from nvfuser_tools.peer.inputs import DTYPES, draw
from nvfuser_tools.peer.models import Model, Tensors, model_of
from nvfuser_tools.peer.optimizers import make_optimizer
from nvfuser_tools.peer.protocol import Bench, Call, Timing
from nvfuser_tools.results.run import Row

FAMILY = re.compile(
    r"Model_(?P<dynamic>dynamic_)?(?P<name>.+?)(_Accum(?P<accumulation>\d+))?"
    r"_(?P<precision>fp32|fp16|bf16|amp|amp_bf16)(?P<scaling>_scaled|_unscaled)?"
)
# The types of the parameters and of the inputs.
PRECISIONS = {"amp": ("fp32", "fp16"), "amp_bf16": ("fp32", "bf16")}
CHECKED_FP16_SCALE = 2**11


@dataclass(frozen=True)
class Precision:
    model: str = "fp32"
    input: str = "fp32"
    scales_loss: bool = False
    # The type to round weights and batches to, if it is not the inputs' type.
    rounding: str | None = None


class Trainer:
    def __init__(
        self, model: Model, precision: Precision, compiler: Compiler, dropout: float, bench: Bench
    ) -> None:
        self.model, self.precision, self.device = model, precision, bench.device
        self.compiler, self.dropout = compiler, dropout
        self.forward = model.forward_with(compiler)
        self.rounding = DTYPES[precision.rounding or precision.input]
        self.parameters = [
            draw(form, index, self.rounding, self.device)
            .to(torch.float32 if form.is_float32 else DTYPES[self.precision.model], copy=True)
            .requires_grad_(form.takes_gradient)
            for index, form in enumerate(self.model.parameters)
        ]
        self.trained = [each for each in self.parameters if each.requires_grad]

    def batch(self, length: int) -> tuple[Tensors, Tensor | None]:
        """Returns a batch, and the gradient of the output unless the output is a loss."""

        def place(x: Tensor) -> Tensor:
            if not x.is_floating_point():
                return x.to(self.device)
            rounded = x.detach().to(self.rounding).to(self.device, DTYPES[self.precision.input])
            return rounded.requires_grad_(x.requires_grad)

        torch.manual_seed(length)
        inputs = self.model.draw(length)
        gradient = place(torch.randn(inputs[0].shape)) if inputs[0].requires_grad else None
        return [place(each) for each in inputs], gradient

    def backpropagate(
        self, inputs: Tensors, gradient: Tensor | None, factor: Tensor | None
    ) -> Tensor:
        inputs[0].grad = None
        autocasts = self.precision.model != self.precision.input
        with torch.autocast(self.device.type, DTYPES[self.precision.input], enabled=autocasts):
            output = self.forward(self.dropout, self.parameters, inputs)
        if factor is not None:
            gradient = factor if gradient is None else gradient * factor
        output.backward(gradient)
        return output

    def first_step(self, length: int, scale: float) -> Tensors:
        factor = torch.tensor(scale, device=self.device)
        output = self.backpropagate(*self.batch(length), factor)
        return [output.detach(), *(each.grad.float() / scale for each in self.trained)]


class Updates:
    """Loss scaling, master weights and the optimizer."""

    def __init__(self, trainer: Trainer, accumulation: int) -> None:
        self.trainer, self.accumulation = trainer, accumulation
        precision = trainer.precision
        self.has_masters = precision.model == "fp16" or (
            precision.model == "bf16" and precision.scales_loss
        )
        self.masters = trainer.trained
        if self.has_masters:
            self.masters = [each.detach().float() for each in trainer.trained]
        self.optimizer = make_optimizer(trainer.model.optimizer, self.masters, trainer.compiler)
        self.scaler = torch.amp.GradScaler(trainer.device.type, enabled=precision.scales_loss)
        self.share = torch.tensor(1 / accumulation, device=trainer.device)

    def drop_gradients(self) -> None:
        for each in (*self.trainer.trained, *self.masters):
            each.grad = None

    def step(self, batch: tuple[Tensors, Tensor | None], updates: bool) -> None:
        is_plain = self.accumulation == 1 and not self.scaler.is_enabled()
        self.trainer.backpropagate(*batch, None if is_plain else self.scaler.scale(self.share))
        if not updates:
            return
        trained, optimizes = self.trainer.trained, self.trainer.model.optimizer is not None
        if self.has_masters:
            for master, own in zip(self.masters, trained, strict=True):
                master.grad = own.grad.float()
        self.scaler.unscale_(self.optimizer)
        if optimizes:
            self.scaler.step(self.optimizer)
        self.scaler.update()
        if optimizes and self.has_masters:
            torch._foreach_copy_([each.detach() for each in trained], self.masters)
        self.drop_gradients()


def time_training(
    updates: Updates, warm_lengths: list[int], lengths: list[int], bench: Bench
) -> Timing:
    batches = {length: updates.trainer.batch(length) for length in {*warm_lengths, *lengths}}

    def steps(of: list[int], ends_with_update: bool) -> list[Call]:
        due = [(index + 1) % updates.accumulation == 0 for index in range(len(of))]
        due[-1] |= ends_with_update
        return [
            partial(updates.step, batches[n], is_due) for n, is_due in zip(of, due, strict=True)
        ]

    for step in steps(warm_lengths, ends_with_update=True):
        step()
    return bench.time_steps(steps(lengths, ends_with_update=False))


def draw_lengths(possible: list[int], count: int, seed: int) -> list[int]:
    """Draws the same sequence lengths as the C++ harness does."""
    words = np.random.RandomState(seed).randint(2**32, size=count, dtype=np.uint32)
    return [possible[int(word) % len(possible)] for word in words]


def measure_model(row: Row, bench: Bench, verifies: bool, seed: int) -> Outcome | None:
    found = FAMILY.fullmatch(row.identity.family)
    sizes = [int(size) for size in row.identity.arguments]
    if not found or not (model := model_of(found["name"], sizes)):
        return None
    types = PRECISIONS.get(found["precision"], (found["precision"],) * 2)
    precision = Precision(*types, (types[1] == "fp16") != bool(found["scaling"]))
    accumulation = int(found["accumulation"] or (4 if len(sizes) == 3 else 1))
    longest = sizes[min(1, len(sizes) - 1)]
    possible = list(range(longest, 0, -8)) if found["dynamic"] else [longest]
    lengths = draw_lengths(possible, row.iterations or 20, seed)

    def trainer(compiler: Compiler, dropout: float, own: Precision = precision) -> Trainer:
        return Trainer(model, own, compiler, dropout, bench)

    error = 0.0
    if verifies:
        expected = trainer(uncompiled, 0.0, Precision(rounding=types[1])).first_step(
            lengths[0], 1.0
        )
        largest = max(1 / 16, *(float(each.abs().max()) for each in expected[1:]))
        scale = (
            2.0 ** np.floor(np.log2(CHECKED_FP16_SCALE / largest)) if types[1] == "fp16" else 1.0
        )
        error = error_of(trainer(compiled, 0.0).first_step(lengths[0], float(scale)), expected)
        del expected
    count = max(1, int(row.counters.get("warmup_steps", 10)))
    warm = draw_lengths(possible, count, (seed + 1) % 2**32)
    warm = [*set(lengths), *warm] if found["dynamic"] else warm
    inductor, eager = (
        time_training(Updates(trainer(compiler, 0.1), accumulation), warm, lengths, bench)
        for compiler in (compiled, uncompiled)
    )
    return Outcome(inductor, eager, error, is_accurate(error, precision.input, model.has_relu))
