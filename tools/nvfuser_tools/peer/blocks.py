"""The transformer families, with the calls that torch.nn's modules make in training."""

import math
import re
from collections.abc import Iterator
from dataclasses import dataclass

import torch.nn.functional as F
from torch import Tensor

from nvfuser_tools.peer.inputs import Input, scale

ARGUMENTS = {
    "FeedForward": 3,
    **dict.fromkeys(("MHA_Self", "EncoderLayer", "DecoderLayer"), 4),
    **dict.fromkeys(("MHA_EncDec", "MHA_Arb", "EncDecLayer"), 5),
}
ATTENTIONS: dict[str, list[tuple[int, ...]]] = {
    "FeedForward": [],
    "MHA_EncDec": [(1, 2)],
    "MHA_Arb": [(1, 1, 1)],
    "EncDecLayer": [(3,), (1, 2)],
}
OTHER_SOURCES = {"MHA_EncDec": 1, "EncDecLayer": 1, "MHA_Arb": 2}


def linear_inputs(to: int, terms: int, has_bias: bool = True) -> list[Input]:
    weight = Input((to, terms), deviation=1 / math.sqrt(terms))
    return [weight, Input((to,), deviation=0.25)][: 1 + has_bias]


@dataclass(frozen=True)
class Block:
    kind: str
    options: str
    sizes: tuple[int, ...]

    @staticmethod
    def named(stem: str, sizes: list[int]) -> "Block | None":
        found = re.fullmatch(f"({'|'.join(ARGUMENTS)})((?:_Mask|_NoBias|_Gelu|_NoDropout)*)", stem)
        if found and ARGUMENTS[found[1]] == len(sizes):
            return Block(found[1], found[2], tuple(sizes))
        return None

    @property
    def is_layer(self) -> bool:
        return self.kind.endswith("Layer")

    @property
    def has_dropout(self) -> bool:
        return not self.kind.startswith("MHA")

    @property
    def has_relu(self) -> bool:
        return self.is_layer and "_Gelu" not in self.options

    @property
    def has_bias(self) -> bool:
        return "_NoBias" not in self.options

    def attentions(self) -> list[tuple[int, ...]]:
        """Returns, for each attention, how many of q, k and v each of its projections gives."""
        return ATTENTIONS.get(self.kind, [(3,)])

    def inputs(self) -> list[Input]:
        batch, seq, third = self.sizes[:3]
        embed = third if self.kind == "FeedForward" else self.sizes[-2]
        norm = [scale(embed), Input((embed,), deviation=0.25)]
        inputs = [Input((seq, batch, embed))]
        inputs += [Input((third, batch, embed))] * OTHER_SOURCES.get(self.kind, 0)
        for projections in self.attentions():
            for parts in (*projections, 1):
                inputs += linear_inputs(parts * embed, embed, self.has_bias)
            inputs += norm * self.is_layer
        if self.has_dropout:
            inputs += [*linear_inputs(4 * embed, embed), *linear_inputs(embed, 4 * embed), *norm]
        return inputs

    def project(self, x: Tensor, rest: Iterator[Tensor]) -> Tensor:
        return F.linear(x, next(rest), next(rest) if self.has_bias else None)

    def attend(self, qkv: list[Tensor], p: float, is_causal: bool) -> Tensor:
        q, k, v = (each.unflatten(2, (self.sizes[-1], -1)).permute(1, 2, 0, 3) for each in qkv)
        drops = self.is_layer and "_NoDropout" not in self.options
        context = F.scaled_dot_product_attention(q, k, v, dropout_p=p * drops, is_causal=is_causal)
        return context.permute(2, 0, 1, 3).flatten(2)

    def forward(self, p: float, x: Tensor, *others: Tensor) -> Tensor:
        count = OTHER_SOURCES.get(self.kind, 0)
        memories, rest = others[:count], iter(others[count:])

        def add_and_norm(residual: Tensor, branch: Tensor) -> Tensor:
            added = residual + F.dropout(branch, p)
            return F.layer_norm(added, added.shape[-1:], next(rest), next(rest), 1e-5)

        is_causal = "_Mask" in self.options or self.kind in ("DecoderLayer", "EncDecLayer")
        for index, projections in enumerate(self.attentions()):
            qkv: list[Tensor] = []
            for source, parts in zip((x, *memories), projections):  # noqa: B905
                packed = self.project(source, rest)
                split = packed.unflatten(-1, (parts, -1)).permute(2, 0, 1, 3).contiguous()
                qkv += split.unbind() if parts > 1 else [packed]
            branch = self.project(self.attend(qkv, p, is_causal and index == 0), rest)
            x = add_and_norm(x, branch) if self.is_layer else branch
        if not self.has_dropout:
            return x
        hidden = F.linear(x, next(rest), next(rest))
        active = hidden.relu() if self.has_relu else F.gelu(hidden)
        active = F.dropout(active, p) if self.is_layer else active
        return add_and_norm(x, F.linear(active, next(rest), next(rest)))
