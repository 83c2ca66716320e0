"""Builds a model of `transformers` from its configuration."""

import inspect
from typing import Any

import torch
import transformers
from torch import nn

from nvfuser_bench._capture.hub_inputs import InputMaker, Request, with_parts
from nvfuser_bench._capture.models import Example
from nvfuser_bench._errors import Refusal, describe

# The names under which configurations give the depth of a stack.
DEPTHS = (
    *("num_hidden_layers", "num_layers", "num_decoder_layers", "encoder_layers", "decoder_layers"),
    *("n_layer", "n_layers", "depth"),
)
MOST_RANDOM_WEIGHTS = 400_000_000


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
    known: list[Any] = [
        c for c in named if inspect.isclass(c) and issubclass(c, transformers.PreTrainedModel)
    ]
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
