"""Takes row names apart: <prefix>_<stem>[_<library>]_<dtype>/<arguments>/manual_time."""

import re
from collections.abc import Iterable
from dataclasses import dataclass

FUSED = "NvFuserScheduler"
BASELINE = "Baseline"
EAGER = "Eager"  # This engine is a model's baseline.
AHEAD_OF_TIME = "AOT_Autograd"
INDUCTOR = "Inductor"
PEERS = {INDUCTOR: "Inductor", "OnnxRuntime": "ONNX Runtime"}  # by the prefix of their rows
OPERATOR = "/manual_time/operator_"


@dataclass(frozen=True)
class Identity:
    variant: str  # FUSED, BASELINE, "Baseline cuDNN" or a user's prefix; empty in a foreign file
    family: str  # such as BatchNorm_BWD_fp32
    arguments: tuple[str, ...]

    @property
    def is_baseline(self) -> bool:
        return self.variant.split(" ")[0] == BASELINE or (self.variant == EAGER and self.is_model)

    @property
    def is_model(self) -> bool:
        return self.family.startswith("Model_")

    @property
    def case(self) -> str:
        return "/".join((self.family, *self.arguments))

    @property
    def forward_family(self) -> str:
        return self.family.replace("_BWD_", "_")

    @property
    def forward_stem(self) -> str:
        """The name that both directions and all types share, such as BatchNorm."""
        return re.sub(r"_(fp32|fp16|bf16)$", "", self.forward_family)


def split_operator(name: str) -> tuple[str, str] | None:
    """For an operator's row, returns the profiled row's name and the operator's key."""
    head, found, key = name.partition(OPERATOR)
    return (f"{head}/manual_time", key) if found else None


def identify(names: Iterable[str], known_families: Iterable[str]) -> dict[str, Identity]:
    parts = {name: name.removesuffix("/manual_time").split("/") for name in names}
    heads = {head for head, *_ in parts.values()}
    families = {*known_families}
    families |= {head.removeprefix(f"{FUSED}_") for head in heads if head.startswith(f"{FUSED}_")}
    split = {head: split_head(head, families) for head in heads}
    return {name: Identity(*split[head], tuple(rest)) for name, (head, *rest) in parts.items()}


def split_head(head: str, families: set[str]) -> tuple[str, str]:
    """Splits the part of a name before its sizes into the variant and the family.

    Prefixes, stems and libraries may all contain underscores, so only the known families can tell
    where to split.
    """
    words = head.split("_")
    if words[0] == BASELINE and len(words) > 1:
        for end in range(len(words) - 1, 1, -1):
            if (family := "_".join([*words[1:end], words[-1]])) in families:
                return f"{BASELINE} {'_'.join(words[end:-1])}".strip(), family
        return BASELINE, "_".join(words[1:])
    for start in range(1, len(words)):
        if (family := "_".join(words[start:])) in families:
            return "_".join(words[:start]), family
    return "", head
