"""A plug-in whose families use every rule that lowers an ATen operator, a few in each."""

import nvfuser_bench as nb
import torch
from torch.nn import functional


def family(*inputs):
    described = [nb.normal(*each) if isinstance(each, tuple) else each for each in inputs]
    return nb.family(axes=["case"], shapes=[(1,)], inputs=lambda _: described, dtypes="fp32")


@family((5, 1, 9), (7, 9), nb.uniform(9, low=0.5, high=2))
def Arithmetic(x, y, p):
    first = torch.sub(torch.add(x, y, alpha=2), 3, alpha=0.5) / p + (1 - x).abs() * p.rsqrt()
    second = torch.lerp(x.sin(), y.cos(), 0.3) + p.log() * p.sqrt() - x.erf() / p.reciprocal()
    third = torch.addcmul(x, y, p, value=2) + torch.addcdiv(-y, x, p) + p**x + 2**y + x.exp()
    return first, second, third + torch.maximum(x, y) * torch.minimum(x, y) + y.detach() * y


@family((6, 11), (6, 11), nb.integers(11, end=4))
def Choices(x, y, n):
    mask = ((x > 0) & ~(y >= 0.5)) | (x < -1).logical_and(n != 2) | (y <= -1).logical_or(n == 0)
    chosen = torch.where(mask.logical_not(), x, torch.ones_like(x)) + torch.full_like(y, 3)
    clamped = x.clamp(-0.5, 0.5) + y.clamp_min(0) + y.clamp_max(x) + torch.zeros_like(x)
    return chosen.masked_fill(n.bool(), 2), clamped.tril(1) + y.triu(-2) * n.float(), mask


@family((6, 11))
def Activations(x):
    x = x * 3
    smooth = functional.gelu(x) + functional.gelu(x, approximate="tanh") + functional.silu(x)
    smooth = smooth + functional.mish(x) + functional.softplus(x, 2, 5) + x.tanh() + x.sigmoid()
    bent = functional.hardswish(x) + functional.hardsigmoid(x) + functional.relu6(x)
    return smooth, bent + functional.leaky_relu(x, 0.2) + functional.elu(x) + functional.selu(x)


@family((8, 24), (24,))
def Masks(x, bias):
    y = x + bias
    y += 1
    return functional.dropout(y.relu_(), 0.25).mul_(2).t().relu()


@family((3, 1, 10, 7))
def Reductions(x):
    statistics = x.var(-1) + x.std(-1, correction=0) + sum(torch.var_mean(x, 3)) + x.norm(dim=3)
    extremes = x.amax((0, 2), keepdim=True) + x.amin(1, keepdim=True) + x.logsumexp(0)
    return statistics, extremes, x.sum() + x.mean(1).norm(1), x.log_softmax(2) + x.softmax(1)


@family((4, 6, 10), (6, 10), (10,))
def RowNorms(x, plane, row):
    normalised = functional.layer_norm(x, (6, 10), plane) + functional.layer_norm(
        x, (10,), row, row
    )
    return normalised, functional.rms_norm(x, (10,), row)


@family((4, 6, 5), (6,), nb.normal(6, grad=False), nb.uniform(6, low=1, high=2, grad=False))
def ChannelNorms(x, weight, mean, variance):
    trained = functional.batch_norm(x, mean, variance, weight, weight, training=True)
    return trained + functional.batch_norm(x, None, None, training=True), functional.group_norm(
        x, 3, weight, weight
    )


@family((4, 3, 5), (1, 1, 5))
def WeightNorm(direction, length):
    return torch._weight_norm(direction, length, 2)


@family((2, 3, 6, 8), (6, 8), (6, 8))
def Rotation(q, cos, sin):
    first, second = q.chunk(2, -1)
    return q * cos + torch.cat((-second, first), -1) * sin


@family((2, 3, 6, 8), (6, 8), (6, 8))
def RotationOfPairs(q, cos, sin):
    return q * cos + torch.stack((-q[..., 1::2], q[..., ::2]), -1).flatten(-2) * sin


@family((2, 6, 12), (1, 1, 12))
def Views(x, token):
    joined = torch.cat((token.expand(2, -1, -1), x[:, 1:-2] * 2), 1)
    return functional.pad(joined, (1, 2), value=3).permute(2, 0, 1).contiguous(), x[1].clone()


@family((5, 3, 8))
def Pieces(x):
    a, b, c = x.unbind(1)
    left, right = (a * b).split([3, 5], 1)
    return left.sum(1, keepdim=True) * right, c.unsqueeze(0).squeeze() * 2


@family((9, 6), nb.integers(4, 3, end=9), nb.integers(5, end=6), nb.integers(9, 2, end=6))
def Lookups(table, ids, columns, picks):
    rows = functional.embedding(ids, table, padding_idx=2)
    return rows * 2, table.index_select(1, columns), table.gather(1, picks)


@family((4, 7, 3), nb.integers(4, 3, end=7))
def Losses(logits, labels):
    reductions = ("mean", "sum", "none")
    return tuple(
        functional.cross_entropy(logits, labels, ignore_index=1, reduction=r) for r in reductions
    )


@family((2, 3, 9, 10))
def MaxPool(x):
    return functional.max_pool2d(x, 3, 2, 1), functional.max_pool2d(x, 2, ceil_mode=True)


@family((2, 3, 6, 8), (2, 6, 4))
def AveragePool(x, y):
    return functional.avg_pool2d(x, 3, 1, 1), functional.adaptive_avg_pool2d(y, (3, 1))


@family((2, 5, 8), (6, 8), (6,), (2, 6, 4), (4,))
def Products(x, weight, bias, other, vector):
    y = functional.linear(x, weight, bias).tanh()
    z = torch.baddbmm(vector, y, other, beta=0.5, alpha=2)
    return z @ vector


@family((2, 12, 3 * 16))
def PackedAttention(qkv):
    q, k, v = (each.view(2, 12, 2, 8).transpose(1, 2) for each in qkv.split(16, -1))
    y = functional.scaled_dot_product_attention(q, k, v, dropout_p=0.1, is_causal=True)
    return y.transpose(1, 2).reshape(2, 12, 16)


@family((2, 4, 5, 8), (2, 2, 7, 8), (2, 2, 7, 8))
def MaskedAttention(q, k, v):
    # The first query sees no key.
    mask = torch.ones(5, 7, dtype=torch.bool).tril(-1)
    return functional.scaled_dot_product_attention(q, k, v, mask, enable_gqa=True)
