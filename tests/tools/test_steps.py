"""The step of a captured model, as the report adds it up."""

import unittest

from files import CONTEXT, baseline, fused, row
from nvfuser_tools.report.steps import steps_of
from nvfuser_tools.results.run import parse_run


def region(family, calls, kind="fused", gain="fusion", reason=""):
    name = family.removeprefix("m_").removesuffix("_fp32").removesuffix("_BWD")
    entry = {"row": baseline(family=family), "modules": [f"layer.0.{name}"], "calls": calls}
    return entry | {"kind": kind, "reason": reason, "workload": "m", "region": name, "gain": gain}


REGIONS = [
    region("m_act_fp32", 10),
    region("m_norm_fp32", 2),
    region("m_norm_BWD_fp32", 2),
    region("m_proj_fp32", 1, gain="matrix kernel"),
    region("m_conv_fp32", 1, "library", ""),
    region("m_sort_fp32", 5, "unsupported", "", "aten::sort: no rule lowers it"),
]
# The baseline's time, and the fused row's.
TIMES = [(10, 8), (40, 10), (60, 15), (500, 330), (150, None), (10, None)]


def step_with(times):
    rows = []
    for entry, (eager, compiled) in zip(REGIONS, times, strict=True):
        family = entry["row"].removeprefix("Baseline_").split("/")[0]
        rows += [row(entry["row"], eager)] if eager else []
        rows += [row(fused(family=family), compiled, roofline=0.5)] if compiled else []
    document = {key: [] for key in ("failures", "skipped", "samples")}
    document |= {"context": CONTEXT, "axes": {}, "benchmarks": rows, "regions": REGIONS}
    (step,) = steps_of(parse_run(document, "run.json"))
    return step


class Steps(unittest.TestCase):
    def test_the_matrix_kernels_gain_stands_apart_from_that_of_fusion(self):
        step = step_with(TIMES)
        self.assertRegex(
            step.summary(),
            r"1 ms in eager mode, 830 us with the fusions \(1.20.\), 660 us with our matrix kernel "
            r"too \(1.52.\). 15.0% .* library, and 5.0% is unsupported.$",
        )
        table = step.table()
        self.assertEqual([line[0] for line in table], ["norm", "act", "proj", "conv", "sort"])
        self.assertEqual(
            table[0][2:7], ["2", "20.0%", "4.00\N{MULTIPLICATION SIGN}", "0.50", "150 us"]
        )

    def test_a_row_without_a_time_saves_nothing_and_is_counted(self):
        summary = step_with([(10, None), *TIMES[1:-1], (None, None)]).summary()
        self.assertRegex(
            summary, "950 us in eager mode, 800 us with the fusions.*2 rows have no time"
        )
