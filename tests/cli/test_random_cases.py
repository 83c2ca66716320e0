"""Right kernels pass the check at random small shapes. docs/testing.md shows a longer run."""

import os
import random

from program import ProgramTest

TYPES = ("fp32", "fp16", "bf16")
SHAPES_IN_BATCH = 10
SIZES = (1, 1, 2, 2, 3, 4, 5, 8, 17, 33, 64, 97, 257, 1009)
MOST_ELEMENTS = 200_000


def sizes(draw, count, fits=lambda *shape: True):
    while True:
        shape = [draw.choice(SIZES) for _ in range(count)]
        if fits(*shape):
            return shape


def matrix(draw):
    return sizes(draw, 2, lambda a, b: a * b <= MOST_ELEMENTS)


def planes(draw):
    return sizes(draw, 3, lambda n, c, s: n * s > 1 and n * c * s * s <= MOST_ELEMENTS)


def heads(draw):
    return sizes(draw, 4, lambda b, h, s, d: d <= 97 and b * h * s * max(s, d) <= MOST_ELEMENTS)


def rotated_heads(draw):
    *outer, pairs = sizes(draw, 5, lambda b, s, h, k, p: b * s * (h + k) * p <= MOST_ELEMENTS / 2)
    return [*outer, 2 * pairs]


def groups(draw):
    batch, members, size = sizes(draw, 3, lambda n, m, s: n * m * s * s <= MOST_ELEMENTS / 32)
    return [batch, 32 * members, size]


def quantised_rows(draw):
    rows, count = sizes(draw, 2, lambda r, g: r * g <= MOST_ELEMENTS / 128)
    return [rows, 128 * count]


def three_sizes(draw):
    return sizes(draw, 3, lambda a, b, c: a * b * c <= MOST_ELEMENTS)


def feed_forward(draw):
    return sizes(draw, 3, lambda b, s, e: e <= 97 and b * s * e <= MOST_ELEMENTS / 10)


def layer(draw, sequences=1):
    def fits(batch, count, dim, *lengths):
        return count * dim <= 97 and batch * count * max(*lengths, dim) ** 2 <= MOST_ELEMENTS / 4

    batch, count, dim, *lengths = sizes(draw, 3 + sequences, fits)
    return [batch, *lengths, count * dim, count]


def two_sequences(draw):
    return layer(draw, sequences=2)


# A pattern for the forward and backward stems, their shapes, their types, and any flags.
FAMILIES = [
    ("RMSNorm(_BWD)?", matrix, TYPES),
    ("Attention(_BWD)?", heads, TYPES),
    ("BatchNorm(_BWD)?", planes, TYPES[:2]),
    ("LayerNorm(_BWD)?", matrix, TYPES),
    ("Softmax(_BWD)?_Inner", matrix, TYPES),
    ("Softmax(_BWD)?_Outer", matrix, TYPES),
    ("BiasGelu(_BWD)?", matrix, TYPES),
    ("BiasDropoutAddLayerNorm(_BWD)?", matrix, TYPES),
    ("ScaleMaskSoftmaxDropout(_BWD)?", planes, TYPES),
    ("BatchNorm_nhwc(_BWD)?", planes, TYPES[:2]),
    ("ResNet_BatchNorm(_nhwc)?(_BWD)?", planes, TYPES[2:]),
    ("ResNet_BnAddRelu(_nhwc)?(_BWD)?", planes, TYPES[1:2]),
    ("Attention_Causal(_BWD)?", heads, TYPES),
    ("Attention_Dropout(_BWD)?", heads, TYPES),
    ("FeedForward(_BWD)?", feed_forward, TYPES),
    ("MHA_Self_Mask(_BWD)?", layer, TYPES, "--mask"),
    ("MHA_EncDec(_BWD)?", two_sequences, TYPES),
    ("MHA_Arb_NoBias(_BWD)?", two_sequences, TYPES, "--no_bias"),
    ("EncoderLayer(_BWD)?", layer, TYPES),
    ("DecoderLayer_Gelu(_BWD)?", layer, TYPES, "--activation=gelu"),
    ("EncDecLayer(_BWD)?", two_sequences, TYPES),
    ("(SwiGLU|GeGLU|BiasGeluTanh)(_BWD)?", matrix, TYPES),
    ("AddRMSNorm(_BWD)?", matrix, TYPES),
    ("(QKNorm)?RoPE(_BWD)?", rotated_heads, TYPES),
    ("GroupNorm(_nhwc)?(_BWD)?", groups, TYPES),
    ("Reduction_(Inner|Outer)", matrix, TYPES),
    ("RMSNormQuant", quantised_rows, TYPES),
    ("CrossEntropy(_BWD)?", matrix, TYPES),
    ("LinearCrossEntropy(_BWD)?", three_sizes, TYPES),
    ("Embedding(_BWD)?", three_sizes, TYPES),
    ("MoeCombine(_BWD)?(_EmbeddingBag)?", three_sizes, TYPES),
    ("Transpose", three_sizes, TYPES),
]


class RandomCases(ProgramTest):
    def run_right_rows(self, stems, shapes, *flags):
        """Returns the rows. The status is 0 only if none has failed."""
        self.run_program(
            f"--benchmark_filter=^(NvFuserScheduler|Baseline)_{stems}/",
            f"--shapes={shapes}",
            "--benchmark_dry_run",
            "--cache=warm",
            *flags,
        )
        self.assertEqual(self.results()["skipped"], [])
        return self.results()["benchmarks"]

    def test_batches(self):
        first = int(os.environ.get("NVFUSER_BENCH_FIRST_BATCH", "0"))
        for seed in range(first, first + int(os.environ.get("NVFUSER_BENCH_BATCHES", "1"))):
            turn, family = divmod(seed, len(FAMILIES))
            stems, draw_shape, types, *flags = FAMILIES[family]
            stems += "_" + types[(turn + family) % len(types)]
            draw = random.Random(seed)
            shapes = set()
            while len(shapes) < SHAPES_IN_BATCH:
                shapes.add("x".join(str(size) for size in draw_shape(draw)))
            with self.subTest(batch=seed, stems=stems):
                rows = self.run_right_rows(stems, ",".join(sorted(shapes)), *flags)
                cases = sum(row["name"].startswith("NvFuser") for row in rows)
                self.assertGreaterEqual(cases, (2 if "_BWD" in stems else 1) * SHAPES_IN_BATCH)
                inaccurate = [row["name"] for row in rows if "inaccurate" in row["label"]]
                print(f"batch {seed}: {cases} cases of {stems}; inaccurate:", *inaccurate)

    def test_cases_whose_results_cancel(self):
        for stems, shapes in [
            ("Attention_BWD_(fp32|fp16|bf16)", "8x16x1x64"),
            ("Attention_BWD_fp16", "1009x1x2x3"),
            ("MHA_EncDec_BWD_fp16", "2x17x1x64x2"),
            ("BatchNorm(_BWD)?_fp32", "2x50021x1,2x257x1"),
            ("RMSNorm_BWD_fp32", "16x1"),
            ("FeedForward_BWD_fp16", "3x97x5"),
        ]:
            with self.subTest(stems=stems):
                rows = self.run_right_rows(stems, shapes)
                self.assertEqual({row["label"] for row in rows[1::2]}, {"ATen"})
                self.assertLess(max(row["max_error"] for row in rows), 2**-6)
