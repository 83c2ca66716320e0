"""Makes the inputs that a model of `transformers` takes: text, images or audio, and labels."""

import inspect
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor

from nvfuser_bench._capture.encoding import TYPES
from nvfuser_bench._errors import Refusal

IGNORED_LABEL = -100
MASKED_SHARE = 0.15
SAMPLES_PER_FRAME = 320  # of wav2vec 2.0 and its relatives
TOKENS_OF_A_TRANSCRIPT = 64


@dataclass(frozen=True)
class Request:
    name: str  # on the hub, or a folder
    trains: bool
    batch: int
    seq: int | None
    layers: int | None
    dtype: str
    trusts_remote_code: bool

    @property
    def torch_dtype(self) -> torch.dtype:
        return TYPES[self.dtype]


def with_parts(config: Any) -> list[Any]:
    parts = [part for name in config.sub_configs if (part := getattr(config, name, None))]
    return [config, *(each for part in parts for each in with_parts(part))]


class InputMaker:
    def __init__(self, model: Any, request: Request) -> None:
        self.config = model.config
        self.kind = type(model).__name__
        self.main = model.main_input_name
        self.takes = inspect.signature(model.forward).parameters
        self.batch = request.batch
        self.dtype = request.torch_dtype
        self.trains = request.trains
        self.random = torch.Generator().manual_seed(0)
        self.seq = request.seq or 128
        limit = getattr(self.config.get_text_config(), "max_position_embeddings", None)
        if self.main == "input_ids" and isinstance(limit, int) and 0 < limit < self.seq:
            if request.seq:
                raise Refusal(f"--seq {self.seq} is past the model's {limit} positions")
            self.seq = limit

    def whole_numbers(self, end: int, *sizes: int) -> Tensor:
        return torch.randint(end, (self.batch, *sizes), generator=self.random)

    def normal(self, *sizes: int) -> Tensor:
        return torch.randn(self.batch, *sizes, generator=self.random).to(self.dtype)

    def tokens(self, length: int) -> Tensor:
        return self.whole_numbers(self.config.get_text_config().vocab_size, length)

    def text(self) -> dict[str, Tensor]:
        inputs = {"input_ids": self.tokens(self.seq)}
        # An encoder's batch is usually padded, while a decoder's is packed.
        if not self.is_causal() and "attention_mask" in self.takes:
            inputs["attention_mask"] = torch.ones(self.batch, self.seq, dtype=torch.int64)
            inputs["attention_mask"][-1, self.seq - self.seq // 4 :] = 0
        return inputs

    def images(self) -> dict[str, Tensor]:
        parts = with_parts(self.config)
        size = next((p.image_size for p in parts if getattr(p, "image_size", None)), 224)
        channels = next((p.num_channels for p in parts if hasattr(p, "num_channels")), 3)
        sides = (size, size) if isinstance(size, int) else size
        return {"pixel_values": self.normal(channels, *sides)}

    def source(self) -> dict[str, Tensor]:
        if self.main == "input_ids":
            has_images = "pixel_values" in self.takes and self.kind.endswith("Model")
            return self.text() | (self.images() if has_images else {})
        if self.main == "pixel_values":
            return self.images()
        if self.main == "input_features" and hasattr(self.config, "max_source_positions"):
            frames = 2 * self.config.max_source_positions
            return {"input_features": self.normal(self.config.num_mel_bins, frames)}
        if self.main == "input_values" and hasattr(self.config, "conv_kernel"):
            return {"input_values": self.normal(self.seq * SAMPLES_PER_FRAME)}
        raise Refusal(
            f"there is no rule for the input {self.main} of {self.kind}; "
            "capture a function that returns the model and its inputs, as FILE.py:FUNCTION"
        )

    def is_causal(self) -> bool:
        return self.kind.endswith(("ForCausalLM", "LMHeadModel"))

    def labels(self, source: dict[str, Tensor]) -> Tensor | None:
        if self.is_causal():
            return source["input_ids"]
        if self.kind.endswith("ForMaskedLM"):
            is_masked = torch.rand(self.batch, self.seq, generator=self.random) < MASKED_SHARE
            is_masked[0, 0] = True
            return source["input_ids"].where(is_masked, IGNORED_LABEL)
        if self.kind.endswith("ForTokenClassification"):
            return self.whole_numbers(self.config.num_labels, self.seq)
        if self.kind.endswith("Classification") and self.config.num_labels > 1:
            return self.whole_numbers(self.config.num_labels)
        if self.kind.endswith("ForCTC"):
            return 1 + self.whole_numbers(self.config.vocab_size - 1, max(1, self.seq // 4))
        return None

    def make(self) -> dict[str, Tensor]:
        inputs = self.source()
        labels = self.labels(inputs)
        if self.config.is_encoder_decoder and "decoder_input_ids" in self.takes:
            is_text = self.main == "input_ids"
            target = self.tokens(self.seq if is_text else min(self.seq, TOKENS_OF_A_TRANSCRIPT))
            inputs["decoder_input_ids"] = target
            labels = target if labels is None else labels
        if self.trains and labels is not None and "labels" in self.takes:
            inputs["labels"] = labels
        return inputs
