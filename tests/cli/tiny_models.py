"""Configurations of `transformers` that are small enough for a test, and need no hub."""

import contextlib
import io
import json

from nvfuser_bench._capture import command

STACK = {"hidden_size": 32, "intermediate_size": 48, "num_hidden_layers": 2}
TRANSFORMER = STACK | {"num_attention_heads": 4, "vocab_size": 80}
CONFIGS = {
    "llama": ("LlamaForCausalLM", TRANSFORMER | {"num_key_value_heads": 2}),
    "gpt2": ("GPT2LMHeadModel", {"n_embd": 32, "n_head": 4, "n_layer": 2, "vocab_size": 80}),
    "bert": ("BertForMaskedLM", TRANSFORMER),
    "vit": ("ViTForImageClassification", TRANSFORMER | {"image_size": 16, "patch_size": 4}),
    "resnet": (
        "ResNetForImageClassification",
        {"embedding_size": 8, "hidden_sizes": [16, 16], "depths": [2, 1], "image_size": 32},
    ),
    "t5": (
        "T5ForConditionalGeneration",
        {"d_model": 32, "d_kv": 8, "d_ff": 48, "num_layers": 2, "num_heads": 4, "vocab_size": 80},
    ),
    "whisper": (
        "WhisperForConditionalGeneration",
        {"d_model": 24, "encoder_ffn_dim": 48, "decoder_ffn_dim": 48, "max_source_positions": 20},
    ),
    "phi3": ("Phi3ForCausalLM", TRANSFORMER | {"pad_token_id": 0}),
    "mixtral": ("MixtralForCausalLM", TRANSFORMER | {"num_key_value_heads": 2}),
}
FLAGS = dict.fromkeys(["mode", "batch", "layers", "dtype", "name"]) | {
    "seq": 16,
    "amp": False,
    "trust_remote_code": False,
}


def folder_of(kind, parent, **changes):
    architecture, settings = CONFIGS[kind]
    folder = parent / kind
    folder.mkdir(exist_ok=True)
    config = {"model_type": kind, "architectures": [architecture], **settings, **changes}
    (folder / "config.json").write_text(json.dumps(config))
    return folder


def capture(kind, parent, file=None, **flags):
    """Does what `scripts/tools capture` does, without the seconds that a new Python takes."""
    path = parent / (file or f"{kind}.json")
    source = f"hf:{folder_of(kind, parent)}"
    with contextlib.redirect_stdout(io.StringIO()):
        command.capture(FLAGS | flags | {"source": source, "output": str(path)})
    return path
