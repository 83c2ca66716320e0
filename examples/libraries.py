"""Enters the kernels of Liger, QuACK and FlashAttention, for those that are installed.

UNTRIED: these libraries need a GPU, and this file has not run on one. Their interfaces also change
between releases. A call that no longer fits fails only its own rows, and names its line.
"""

from functools import partial
from importlib.util import find_spec

import nvfuser_bench as nb
from torch import Tensor

on_gpu = partial(nb.variant, devices="cuda")

if find_spec("liger_kernel"):
    from liger_kernel.transformers import functional as liger

    @on_gpu("LayerNorm", "Liger")
    def liger_layer_norm(x: Tensor, weight: Tensor, bias: Tensor) -> Tensor:
        return liger.liger_layer_norm(x, weight, bias, 1e-5)

    # By default its backward pass overwrites the incoming gradient, which the next call needs.
    @on_gpu("RMSNorm", "Liger")
    def liger_rms_norm(x: Tensor, weight: Tensor) -> Tensor:
        return liger.liger_rms_norm(x, weight, 1e-5, in_place=False)

    # Its backward pass overwrites the saved inputs, so it cannot be repeated.
    @on_gpu("SwiGLU", "Liger", directions="forward")
    def liger_swiglu(gate: Tensor, up: Tensor) -> Tensor:
        return liger.liger_swiglu(gate, up)


if find_spec("quack"):
    import quack

    @on_gpu("RMSNorm", "Quack")
    def quack_rms_norm(x: Tensor, weight: Tensor) -> Tensor:
        return quack.rmsnorm(x, weight, eps=1e-5)

    @on_gpu("Softmax_Inner", "Quack")
    def quack_softmax(x: Tensor) -> Tensor:
        return quack.softmax(x)


if find_spec("flash_attn"):
    from flash_attn import flash_attn_func

    def flash(q: Tensor, k: Tensor, v: Tensor, **options: float) -> Tensor:
        """It takes [batch, seq, head, dim], where the families have the heads first."""
        q, k, v = (each.transpose(1, 2) for each in (q, k, v))
        return flash_attn_func(q, k, v, **options).transpose(1, 2)

    attention = partial(on_gpu, prefix="Flash", dtypes=["fp16", "bf16"])
    attention("Attention")(flash)
    attention("Attention_Causal")(partial(flash, causal=True))
    attention("Attention_GQA")(partial(flash, causal=True))
    attention("Attention_Dropout", without_dropout=flash)(partial(flash, dropout_p=0.1))
