#!/usr/bin/env python3
"""Ranks the memory-bound stems by their lead over the best peer, at shapes drawn at random.

Tuning cannot have been fitted to the shapes of a new seed. Nothing else should run meanwhile.
docs/performance.md has the results.
"""

import argparse
import json
import math
import os
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from random import Random
from statistics import geometric_mean

LAUNCHER = Path(__file__).resolve().parent.parent / "nvfuser_bench"
FUSED = "NvFuserScheduler_"
ELEMENTS = (2**18, 2**25)  # of a case's largest tensor
BEHIND = 0.95
HELD_TO_AVX2 = {
    "NVFUSER_BENCH_MARCH": "haswell",
    "ATEN_CPU_CAPABILITY": "avx2",
    "ONEDNN_MAX_CPU_ISA": "AVX2",
    "MKL_ENABLE_INSTRUCTIONS": "AVX2",
}

Shape = tuple[int, ...]


class Sizes(Random):
    def between(self, low: int, high: int) -> int:
        """Each power of two is as likely as the next."""
        return round(math.exp(self.uniform(math.log(low), math.log(high))))

    def width(self, low: int, high: int) -> int:
        """Half of the widths from 32 on are multiples of 32, as most models' are."""
        size = self.between(low, high)
        return size // 32 * 32 if size >= 32 and self.random() < 0.5 else size

    def filling(self, *sizes: int) -> Shape:
        """Puts a count in front that brings the elements to a random total."""
        return (max(2, self.between(*ELEMENTS) // math.prod(sizes)), *sizes)


def rows(draw: Sizes) -> Shape:
    return draw.filling(draw.width(3, 32768))


def planes(draw: Sizes, channels: int) -> Shape:
    size = draw.between(2, 112)
    return draw.filling(channels, size, size)[:3]


def images(draw: Sizes) -> Shape:
    return planes(draw, draw.width(3, 1024))


def scores(draw: Sizes) -> Shape:
    seq = draw.width(16, 512)
    return draw.filling(draw.between(2, 16), seq, seq)[:3]


def heads(draw: Sizes) -> Shape:
    kv_heads, group = draw.between(1, 8), draw.between(1, 8)
    batch, seq, *_, size = draw.filling(
        draw.between(16, 2048), kv_heads * group, 32 * draw.between(1, 8)
    )
    return batch, seq, kv_heads * group, kv_heads, size


def embedding(draw: Sizes) -> Shape:
    hidden = draw.width(16, 4096)
    return draw.filling(hidden)[0], draw.filling(hidden)[0], hidden


SHAPES: dict[str, Callable[[Sizes], Shape]] = {
    "BatchNorm": images,
    "BatchNorm_nhwc": images,
    "ResNet_BnAddRelu": images,
    "ResNet_BnAddRelu_nhwc": images,
    "BatchNorm_Eval": lambda draw: draw.filling(
        draw.width(3, 1024), draw.between(2, 112), draw.between(2, 112)
    ),
    "GroupNorm": lambda draw: planes(draw, 32 * draw.between(1, 32)),
    "GroupNorm_nhwc": lambda draw: planes(draw, 32 * draw.between(1, 32)),
    "BiasGelu": rows,
    "BiasGeluTanh": rows,
    "SwiGLU": rows,
    "GeGLU": rows,
    "LayerNorm": rows,
    "RMSNorm": rows,
    "AddRMSNorm": rows,
    "BiasDropoutAddLayerNorm": rows,
    "RMSNormQuant": lambda draw: draw.filling(128 * draw.between(1, 128)),
    "Softmax_Inner": lambda draw: rows(draw)[::-1],
    "Softmax_Outer": lambda draw: rows(draw)[::-1],
    "Reduction_Inner": lambda draw: rows(draw)[::-1],
    "Reduction_Outer": lambda draw: rows(draw)[::-1],
    "ScaleMaskSoftmaxDropout": scores,
    "CrossEntropy": lambda draw: draw.filling(draw.width(10, 131072)),
    "RoPE": heads,
    "QKNormRoPE": heads,
    "Embedding": embedding,
    "MoeCombine": lambda draw: draw.filling(draw.between(1, 8), draw.width(64, 8192)),
    "Transpose": lambda draw: draw.filling(draw.width(8, 2048), draw.width(8, 2048)),
}


@dataclass
class Case:
    family: str
    dtype: str
    shape: Shape

    def pattern(self) -> str:
        """Matches the case's rows in both directions."""
        stem = self.family.replace("Softmax_", "Softmax(_BWD)?_")
        sizes = "/".join(map(str, self.shape))
        return f"{stem}(_BWD|_EmbeddingBag|_BWD_EmbeddingBag)*_{self.dtype}/{sizes}/"


@dataclass
class Lead:
    case: str
    ratio: float
    roofline: float
    mebibytes: float
    label: str


def draw_cases(draw: Sizes, types: dict[str, list[str]]) -> Iterator[Case]:
    """Every family has a turn before any has another."""
    while True:
        for family in draw.sample(list(SHAPES), len(SHAPES)):
            yield Case(family, draw.choice(types[family]), SHAPES[family](draw))


def types_of_families() -> dict[str, list[str]]:
    listing = subprocess.check_output([LAUNCHER, "--list_families", "--benchmark_format=json"])
    return {family["stem"]: family["types"] for family in json.loads(listing)["families"]}


def measure(cases: list[Case], flags: list[str], environment: dict[str, str]) -> list[Lead]:
    shapes = ",".join(sorted({"x".join(map(str, case.shape)) for case in cases}))
    patterns = "|".join(case.pattern() for case in cases)
    with tempfile.TemporaryDirectory() as folder:
        out = Path(folder, "run.json")
        command = [
            str(LAUNCHER),
            "--device=cpu",
            f"--shapes={shapes}",
            f"--benchmark_filter=^[A-Za-z]+_({patterns})",
            f"--benchmark_out={out}",
            *flags,
        ]
        run = subprocess.run(command, env=os.environ | environment, capture_output=True, text=True)
        if run.returncode != 0:
            sys.exit(run.stdout[-2000:] + run.stderr[-2000:])
        results = json.loads(out.read_text())
    for skipped in results["skipped"]:
        print(f"left out: {skipped['name']}: {skipped['reason'][:100]}", file=sys.stderr)
    return [
        Lead(
            row["name"].removeprefix(FUSED).removesuffix("/manual_time"),
            row.get("lead", row["speedup"]),
            row["roofline"],
            row["bytes"] / 2**20,
            row["label"] + (" (disturbed)" if row["disturbed"] else ""),
        )
        for row in results["benchmarks"]
        if row["name"].startswith(FUSED)
    ]


def report(leads: list[Lead]) -> None:
    print(f"{'Case':52} {'MiB':>6} {'Lead':>7} {'Roofline':>8}  Schedule")
    for each in sorted(leads, key=lambda each: each.ratio):
        print(
            f"{each.case:52} {each.mebibytes:6.1f} {each.ratio:6.2f}x {each.roofline:8.2f} ",
            each.label,
        )
    plain = [each for each in leads if "Dropout" not in each.case]
    for title, group in (("all", leads), ("without dropout", plain)):
        if group:
            mean = geometric_mean(each.ratio for each in group)
            print(f"Mean lead, {title}: {mean:.2f}x over {len(group)} cases")
    print(f"More than {1 - BEHIND:.0%} behind: {sum(each.ratio < BEHIND for each in leads)}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, required=True)
    parser.add_argument("--shapes", type=int, default=40, help="each runs in both directions")
    parser.add_argument("--avx2", action="store_true", help="hold every side to AVX2")
    parser.add_argument("--no-peers", action="store_true", help="compare with ATen alone")
    parser.add_argument("flags", nargs="*", help="for nvfuser_bench, after --")
    arguments = parser.parse_args()
    if arguments.shapes < 1:
        parser.error("--shapes must be at least 1")
    drawn = draw_cases(Sizes(arguments.seed), types_of_families())
    cases = [next(drawn) for _ in range(arguments.shapes)]
    # ONNX Runtime has no setting that holds it to AVX2.
    peers = "inductor" if arguments.avx2 else "inductor,onnxruntime"
    flags = ([] if arguments.no_peers else [f"--peers={peers}"]) + arguments.flags
    report(measure(cases, flags, HELD_TO_AVX2 if arguments.avx2 else {}))


if __name__ == "__main__":
    main()
