"""The suite's models as a PyTorch user would write them."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import torch
import torch.nn.functional as F
from torch import Tensor

from nvfuser_tools.peer.inductor import Compiler
from nvfuser_tools.peer.inputs import Input

EMBED, HEADS, WORDS, POSITIONS = 1024, 16, 30528, 512
SPREAD = 0.02

Tensors = list[Tensor]
# A forward function takes the dropout probability, the parameters and a batch.
Forward = Callable[[float, Tensors, Tensors], Tensor]


@dataclass(frozen=True)
class Model:
    parameters: list[Input]
    forward_with: Callable[[Compiler], Forward]
    draw: Callable[[int], Tensors]  # Draws a batch of a given length, in float32 and int64.
    optimizer: str | None = None
    has_relu: bool = False


def weights(*sizes: tuple[int, ...]) -> list[Input]:
    return [Input(each, deviation=SPREAD) for each in sizes]


def linear(to: int, terms: int) -> list[Input]:
    return weights((to, terms), (to,))


NORM = [Input((EMBED,), 1, SPREAD), *weights((EMBED,))]
ATTENTION = [*linear(EMBED, EMBED) * 4, *NORM]
FEED_FORWARD = [*linear(4 * EMBED, EMBED), *linear(EMBED, 4 * EMBED), *NORM]
LAYER = [*ATTENTION, *FEED_FORWARD]
TABLES = weights((WORDS, EMBED), (2, EMBED), (POSITIONS, EMBED))
LOSSES = [
    *linear(EMBED, EMBED),
    *NORM,
    *weights((WORDS,)),
    *linear(EMBED, EMBED),
    *linear(2, EMBED),
]


def norm(x: Tensor, own: Tensors) -> Tensor:
    return F.layer_norm(x, (EMBED,), own[0], own[1], 1e-12)


def total(x: Tensor) -> Tensor:
    return x.sum(dtype=torch.float32) if x.dtype == torch.float16 else x.sum().float()


def attention(p: float, own: Tensors, batch: Tensors) -> Tensor:
    x, mask = batch[0], batch[1][:, None, None]
    q, k, v = (
        F.linear(x, own[i], own[i + 1]).unflatten(2, (HEADS, -1)).permute(1, 2, 0, 3)
        for i in (0, 2, 4)
    )
    if x.is_cuda:
        context = F.scaled_dot_product_attention(q, k, v, mask, p)
    else:
        scores = mask.add(q @ k.mT, alpha=1 / math.sqrt(EMBED // HEADS))
        context = F.dropout(scores.softmax(-1), p) @ v
    branch = F.linear(context.permute(2, 0, 1, 3).flatten(2), own[6], own[7])
    return norm(x + F.dropout(branch, p), own[8:])


def feed_forward(p: float, own: Tensors, batch: Tensors) -> Tensor:
    branch = F.linear(F.gelu(F.linear(batch[0], own[0], own[1])), own[2], own[3])
    return norm(batch[0] + F.dropout(branch, p), own[4:])


def layer(p: float, own: Tensors, batch: Tensors) -> Tensor:
    return feed_forward(p, own[len(ATTENTION) :], [attention(p, own, batch)])


def embeddings(p: float, own: Tensors, batch: Tensors) -> Tensor:
    words, kinds, positions = (F.embedding(batch[i], own[i]) for i in range(3))
    return F.dropout(norm(words + kinds + positions[:, None], own[3:]), p)


def losses(p: float, own: Tensors, batch: Tensors) -> Tensor:
    x, word_labels, sentence_labels = batch
    hidden = norm(F.gelu(F.linear(x, own[0], own[1])), own[2:])
    words = F.linear(hidden, own[-1], own[4]).flatten(0, 1)
    answers = F.linear(F.linear(x[0], own[5], own[6]).tanh(), own[7], own[8])
    word_loss = F.cross_entropy(words, word_labels.flatten(), ignore_index=-1)
    return word_loss.float() + F.cross_entropy(answers, sentence_labels).float()


def bert_with(compiler: Compiler, layers: int) -> Forward:
    """Builds BERT. With several layers, one layer is compiled and reused, as PyTorch advises."""
    parts = [compiler(each) if layers > 1 else each for each in (embeddings, layer, losses)]
    entry = len(TABLES) + len(NORM)

    def forward(p: float, own: Tensors, batch: Tensors) -> Tensor:
        x = parts[0](p, own[:entry], batch[:3])
        for first in range(entry, entry + layers * len(LAYER), len(LAYER)):
            x = parts[1](p, own[first : first + len(LAYER)], [x, batch[3]])
        return parts[2](p, [*own[-len(LOSSES) :], own[0]], [x, *batch[4:]])

    return forward if layers > 1 else compiler(forward)


def draw_mask(batch: int, length: int) -> Tensor:
    used = torch.randint((length + 1) // 2, length + 1, (batch, 1))
    return (torch.arange(length) >= used) * -10000.0


def bert(name: str, batch: int, layers: int) -> Model:
    def draw(length: int) -> Tensors:
        words, kinds, labels = (torch.randint(end, (length, batch)) for end in (WORDS, 2, WORDS))
        labels.flatten()[1:][torch.rand(labels.numel() - 1) > 0.15] = -1
        mask = draw_mask(batch, length)
        return [words, kinds, torch.arange(length), mask, labels, torch.randint(2, (batch,))]

    return Model(
        [*TABLES, *NORM, *LAYER * layers, *LOSSES],
        lambda compiler: bert_with(compiler, layers),
        draw,
        {"bert_model": "lamb", "bert_model_adam_opt": "adamw"}.get(name),
    )


def simple(p: float, own: Tensors, batch: Tensors) -> Tensor:
    return total(F.linear(batch[0], *own).relu() + batch[0])


def simple_conv(p: float, own: Tensors, batch: Tensors) -> Tensor:
    x = F.conv2d(batch[0], own[0], padding=1)
    return total(F.batch_norm(x, own[3], own[4], own[1], own[2], training=True).relu())


def model_of(name: str, sizes: list[int]) -> Model | None:
    batch = sizes[0]

    def whole(forward: Forward) -> Callable[[Compiler], Forward]:
        return lambda compiler: compiler(forward)

    def draw_tokens(length: int) -> Tensors:
        return [torch.randn(length, batch, EMBED).requires_grad_(), draw_mask(batch, length)]

    if name in ("bert_model", "bert_model_adam_opt", "bert_model_1_layer_no_opt"):
        return bert(name, batch, sizes[2] if len(sizes) > 2 else 1)
    channels = [
        Input((64,), mean, SPREAD, is_float32=True, takes_gradient=takes_gradient)
        for mean, takes_gradient in ((1, True), (0, True), (0, False), (1, False))
    ]
    return {
        "simple_model": Model(
            linear(EMBED, EMBED), whole(simple), lambda _: [torch.randn(batch, EMBED)], "sgd", True
        ),
        "simple_conv_model": Model(
            [*weights((64, 32, 3, 3)), *channels],
            whole(simple_conv),
            lambda _: [torch.randn(batch, 32, 56, 56)],
            "sgd",
            True,
        ),
        "xformer_multihead_attn": Model(ATTENTION, whole(attention), draw_tokens),
        "xformer_feed_fwd": Model(FEED_FORWARD, whole(feed_forward), draw_tokens),
        "xformer_1_layer": Model(LAYER, whole(layer), draw_tokens),
    }.get(name)
