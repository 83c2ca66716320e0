"""Seeded random PyTorch code, which mixes views, joins, writes in place and reductions."""

import random

import torch

SHAPES = [(4, 6), (6, 4), (4, 4), (2, 4, 6), (4, 1), (6,), (2, 1, 4), (2, 12)]
UNARY = [
    "{a}.sin()",
    "{a} * 0.5 + 1",
    "({a}.tanh() * 2).add_(1)",
    "{a}.transpose({d}, -1)",
    "{a}.transpose({d}, -1).contiguous()",
    "{a}.flatten({d})",
    "{a}.reshape(-1, 2)",
    "{a}.unsqueeze({d})",
    "{a}.unsqueeze({d}).expand(*{a}.shape[:{d}], 2, *{a}.shape[{d}:])",
    "{a}.narrow({d}, 1, 2)",
    "{a}.select({d}, -1)",
    "{a}[..., 1::2]",
    "{a}.chunk(2, {d})[1] - {a}.chunk(2, {d})[0]",
    "torch.cat({a}.chunk(2, {d})[::-1], {d}) * {a}",
    "{a}.unbind({d})[0]",
    "{a}.sum({d})",
    "{a} - {a}.mean({d}, keepdim=True)",
    "{a}.softmax({d})",
    "{a}.cumsum({d})",
    "{a}.detach() * {a}",
    "torch.nn.functional.pad({a}, (1, 1))",
    "{a}.cos().index_fill_({d}, torch.tensor([0]), 2)",
]
BINARY = [
    "{a} + {b}",
    "{a} * {b}",
    "{a} + {b}.reshape({a}.shape)",
    "{a}.sin().mul_({b})",
    "torch.cat([{a}, {b}], {d})",
    "torch.stack([{a}, {b}], {d})",
    "torch.where({a} > 0.123, {a}, {b})",
    "{a} @ {b}",
]


def random_program(seed, length=12):
    """Returns the source of a function `f`, and its inputs."""
    dice = random.Random(seed)
    generator = torch.Generator().manual_seed(seed)
    values = {f"x{i}": torch.randn(dice.choice(SHAPES), generator=generator) for i in range(3)}
    inputs = list(values.values())
    lines = ["def f(x0, x1, x2):"]
    while len(lines) <= length:
        a, b = dice.choice(list(values)[-3:]), dice.choice(list(values))
        template = dice.choice(dice.choice([UNARY, BINARY]))
        text = template.format(a=a, b=b, d=dice.randrange(max(1, values[a].dim())))
        try:
            value = eval(text, {"torch": torch}, values)
        except (RuntimeError, IndexError):
            continue  # The sizes do not fit.
        if 1 < value.numel() <= 1000 and value.dim() <= 5:
            values[f"v{len(lines)}"] = value
            lines.append(f"    v{len(lines)} = {text}")
    lines.append(f"    return v{length}, v{length - 1}, v{dice.randint(1, length - 2)}")
    return "\n".join(lines), inputs
