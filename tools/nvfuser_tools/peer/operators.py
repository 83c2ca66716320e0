"""The suite's families as a PyTorch user would write them."""

import re
from collections.abc import Callable
from dataclasses import dataclass, replace

import torch.nn.functional as F
from torch import Tensor

from nvfuser_tools.peer.blocks import Block
from nvfuser_tools.peer.inputs import Input, scale

EPS = 1e-5


@dataclass(frozen=True)
class Operator:
    # An operator's function takes the dropout probability, and then the inputs.
    function: Callable[..., Tensor]
    inputs: list[Input]
    has_dropout: bool = False
    has_relu: bool = False
    is_channels_last: bool = False


def batch_norm(
    p: float, x: Tensor, weight: Tensor, bias: Tensor, mean: Tensor, variance: Tensor
) -> Tensor:
    return F.batch_norm(x, mean, variance, weight, bias, training=True, momentum=0.1, eps=EPS)


def batch_norm_add_relu(p: float, residual: Tensor, *inputs: Tensor) -> Tensor:
    return batch_norm(p, *inputs).add_(residual).relu_()


def layer_norm(p: float, x: Tensor, weight: Tensor, bias: Tensor) -> Tensor:
    return F.layer_norm(x, weight.shape, weight, bias, EPS)


def sublayer(p: float, x: Tensor, x_bias: Tensor, residual: Tensor, *norm: Tensor) -> Tensor:
    return layer_norm(p, F.dropout(x + x_bias, p) + residual, *norm)


def masked_softmax(p: float, scores: Tensor, mask: Tensor) -> Tensor:
    return F.dropout(mask[:, None, None].add(scores, alpha=0.125).softmax(-1), p)


def planes(stem: str, batch: int, channels: int, size: int) -> Operator:
    x = Input((batch, channels, size, size), mean=0.5)
    weights = [scale(channels, is_float32=True), Input((channels,), is_float32=True)]
    statistics = [replace(each, takes_gradient=False) for each in reversed(weights)]
    inputs, is_nhwc = [x, *weights, *statistics], stem.endswith("_nhwc")
    if "BnAddRelu" in stem:
        return Operator(batch_norm_add_relu, [x, *inputs], has_relu=True, is_channels_last=is_nhwc)
    return Operator(batch_norm, inputs, is_channels_last=is_nhwc)


def rows(first: int, second: int) -> dict[str, Operator]:
    x, bias, weight = Input((first, second)), Input((second,)), scale(second)
    return {
        "LayerNorm": Operator(layer_norm, [x, weight, bias]),
        "RMSNorm": Operator(lambda p, x, w: F.rms_norm(x, w.shape, w, EPS), [x, weight]),
        "BiasGelu": Operator(lambda p, x, bias: F.gelu(x + bias), [x, bias]),
        "BiasDropoutAddLayerNorm": Operator(sublayer, [x, bias, x, weight, bias], has_dropout=True),
        "Softmax_Inner": Operator(lambda p, x: x.softmax(1), [Input((second, first))]),
        "Softmax_Outer": Operator(lambda p, x: x.softmax(0), [x]),
    }


def attention(stem: str, sizes: list[int]) -> Operator:
    is_causal, drops = stem.endswith("_Causal"), stem.endswith("_Dropout")

    def attend(p: float, q: Tensor, k: Tensor, v: Tensor) -> Tensor:
        return F.scaled_dot_product_attention(q, k, v, dropout_p=p * drops, is_causal=is_causal)

    return Operator(attend, [Input(tuple(sizes))] * 3, has_dropout=drops)


def operator_of(stem: str, sizes: list[int]) -> Operator | None:
    """Finds an operator by the stem of its forward rows. Returns None for a user's own family."""
    if re.fullmatch("(Res(Net|Next)_)?(BatchNorm|BnAddRelu)(_nhwc)?", stem) and len(sizes) == 3:
        return planes(stem, *sizes)
    if stem == "ScaleMaskSoftmaxDropout" and len(sizes) == 3:
        batch, heads, seq = sizes
        scores = Input((batch, heads, seq, seq), deviation=8)
        mask = Input((batch, seq), -1, 0.5, takes_gradient=False)
        return Operator(masked_softmax, [scores, mask], has_dropout=True)
    if re.fullmatch("Attention(_Causal|_Dropout)?", stem) and len(sizes) == 4:
        return attention(stem, sizes)
    if block := Block.named(stem, sizes):
        return Operator(block.forward, block.inputs(), block.has_dropout, block.has_relu)
    return rows(*sizes).get(stem) if len(sizes) == 2 else None
