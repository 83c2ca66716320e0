"""Builds a model of `transformers` from its configuration, and makes the inputs that it takes."""

import inspect
from dataclasses import dataclass
from typing import Any

import torch
import transformers
from torch import Tensor, nn

from nvfuser_bench._capture.encoding import TYPES
from nvfuser_bench._capture.models import Example
from nvfuser_bench._errors import Refusal, describe

# The names under which configurations give the depth of a stack.
DEPTHS = (
    *("num_hidden_layers", "num_layers", "num_decoder_layers", "encoder_layers", "decoder_layers"),
    *("n_layer", "n_layers", "depth"),
)
MOST_RANDOM_WEIGHTS = 400_000_000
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


def set_depth(config: Any, layers: int) -> bool:
    """Returns False if the configuration has no stack."""
    own = vars(config)
    stacks = [name for name in DEPTHS if isinstance(own.get(name), int)]
    for name in stacks:
        setattr(config, name, layers)
    if kinds := own.get("layer_types"):
        config.layer_types = [kinds[i % len(kinds)] for i in range(layers)]
    if depths := own.get("depths"):
        config.depths = [layers] * len(depths)
    return bool(stacks or depths)


def load_config(request: Request) -> Any:
    try:
        config = transformers.AutoConfig.from_pretrained(
            request.name, trust_remote_code=request.trusts_remote_code
        )
    except (OSError, ValueError) as error:
        if "trust_remote_code" in str(error):
            raise Refusal(
                f"{request.name} needs code of its own; --trust-remote-code runs that code"
            ) from error
        raise Refusal(
            f"cannot load the configuration of {request.name}: {describe(error)}"
        ) from error
    parts = with_parts(config)
    for part in parts:
        part.use_cache = False
        part.dtype = request.torch_dtype
        for name in vars(part):
            # A step that skips layers at random would not be the typical one.
            if name.endswith("layerdrop"):
                setattr(part, name, 0.0)
    if request.layers and not any([set_depth(part, request.layers) for part in parts]):
        raise Refusal(f"--layers: the configuration of {request.name} has no number of layers")
    return config


def build(config: Any, request: Request) -> nn.Module:
    """Builds the class that the configuration names, with random weights."""
    torch.manual_seed(0)
    # A configuration can also ask for an attention kernel from the hub, which is remote code.
    settings = {"dtype": request.torch_dtype, "attn_implementation": None}
    named = [getattr(transformers, name, None) for name in config.architectures or []]
    known = [c for c in named if inspect.isclass(c) and issubclass(c, transformers.PreTrainedModel)]
    if known and not (request.trusts_remote_code and hasattr(config, "auto_map")):
        model = known[0]._from_config(config, **settings)
    else:
        is_causal = "AutoModelForCausalLM" in getattr(config, "auto_map", {})
        auto = transformers.AutoModelForCausalLM if is_causal else transformers.AutoModel
        model = auto.from_config(config, trust_remote_code=request.trusts_remote_code, **settings)
    return model.train(request.trains)


def build_without_weights(config: Any, request: Request) -> nn.Module:
    """Buffers keep their values, unlike those of a model that is built on the meta device."""

    def to_meta(_module: nn.Module, _name: str, weight: nn.Parameter) -> nn.Parameter:
        return weight if weight.is_meta else nn.Parameter(weight.to("meta"), weight.requires_grad)

    with nn.modules.module.register_module_parameter_registration_hook(to_meta):
        return build(config, request)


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


def example_of(request: Request, with_weights: bool = False) -> Example:
    transformers.logging.set_verbosity_error()
    config = load_config(request)
    model = (build if with_weights else build_without_weights)(config, request)
    is_small = sum(each.numel() for each in model.parameters()) <= MOST_RANDOM_WEIGHTS
    return Example(
        model,
        kwargs=InputMaker(model, request).make(),
        with_weights=lambda: build(config, request) if is_small else None,
    )
