"""Works out the flags that run one case of a result file again."""

import re

from nvfuser_tools.results.run import Row, Run

MODEL = re.compile(
    r"Model_(?P<name>.+?)(_Accum(?P<accumulation>\d+))?"
    r"_(?P<precision>fp32|fp16|bf16|amp|amp_bf16)(?P<scaling>_scaled|_unscaled)?"
)
PRECISIONS = {"amp": "--input_dtype=fp16", "amp_bf16": "--input_dtype=bf16"}
# The built-in families' options, by the start of their stems and the suffix that each adds.
OPTIONS = {
    "MHA_": {"_Mask": "--mask", "_NoBias": "--no_bias"},
    "(En|De|EncDe)c(oder)?Layer": {
        "_NoBias": "--no_attn_bias",
        "_Gelu": "--activation=gelu",
        "_NoDropout": "--no_attn_dropout",
    },
}


def model_flags(found: re.Match[str], row: Row, run: Run) -> list[str]:
    precision = found["precision"]
    scales_loss = (precision in ("fp16", "amp")) != bool(found["scaling"])
    return [
        f"--model={found['name']}",
        PRECISIONS.get(precision, f"--model_dtype={precision}"),
        f"--grad_scaler={str(scales_loss).lower()}",
        f"--seed={run.context.get('seed', 42)}",
        f"--warmup_steps={max(1, int(row.counters.get('warmup_steps', 10)))}",
        *([f"--steps={row.iterations}"] if row.iterations else []),
        *([f"--grad_accum_steps={found['accumulation']}"] if found["accumulation"] else []),
    ]


def operator_flags(row: Row, run: Run) -> list[str]:
    family = row.identity.family
    least = 20 if run.context["device"] == "cuda" else 5
    return [
        f"--cache={run.context['cache']}",
        f"--benchmark_min_time={max(row.iterations or 0, least)}x",
        *(
            flag
            for start, options in OPTIONS.items()
            for suffix, flag in options.items()
            if re.match(start, family) and suffix in family
        ),
    ]


def flags_for(row: Row, run: Run) -> list[str]:
    """The baseline runs too. It is the control, and gives the row its speed-up."""
    found = MODEL.fullmatch(row.identity.family)
    return [
        "--peers=inductor",
        f"--benchmark_filter=^(Inductor|Baseline|Eager)_{re.escape(row.identity.family)}/",
        f"--shapes={'x'.join(row.identity.arguments)}",
        f"--device={run.context['device']}",
        f"--threads={run.context['threads']}",
        f"--verify={run.context.get('verify', 'true')}",
        *(model_flags(found, row, run) if found else operator_flags(row, run)),
    ]
