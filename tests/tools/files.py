"""Result files to order, and a way to run the tools on them."""

import contextlib
import io
import json
import tempfile
import unittest
from pathlib import Path

from nvfuser_tools.cli import main

CONTEXT = {"nvfuser_bench_schema": "1", "device": "cpu", "device_name": "Chip", "cache": "cold"}
HOSTILE = ["<script>alert(1)</script>", "=1+1", "a|b`c*d* @here\n# e"]


def fused(size=8, family="Norm_fp32"):
    return f"NvFuserScheduler_{family}/{size}/manual_time"


def baseline(size=8, family="Norm_fp32"):
    return f"Baseline_{family}/{size}/manual_time"


def row(name, time, **more):
    fields = {"name": name, "run_name": name, "run_type": "iteration", "iterations": 20}
    return fields | {"real_time": time, "cpu_time": time, "time_unit": "us", "noise": 0.01} | more


def aggregate(name, kind, time, **more):
    kinds = {"name": f"{name}_{kind}", "run_type": "aggregate", "aggregate_name": kind}
    return row(name, time, repetitions=5, iterations=5, **more) | kinds


def paired(speedup, low, high, disturbed=0):
    return {"speedup": speedup, "speedup_low": low, "speedup_high": high, "disturbed": disturbed}


def absence(name, reason="why"):
    return [{"name": name, "reason": reason}]


class ToolTest(unittest.TestCase):
    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)

    def file(self, rows, context=None, **sections):
        path = self.folder / f"run {len(list(self.folder.iterdir()))}.json"
        document = {"context": CONTEXT | (context or {}), "benchmarks": rows, **sections}
        path.write_text(json.dumps(document, indent=2))
        return path

    def tool(self, *words, status=0):
        printed = io.StringIO()
        with contextlib.redirect_stdout(printed), contextlib.redirect_stderr(printed):
            returned = main([str(word) for word in words])
        self.assertEqual(returned, status, printed.getvalue())
        return printed.getvalue()

    def exported(self, path):
        self.tool("export", path, "-o", self.folder / "exported.json")
        return json.loads((self.folder / "exported.json").read_text())
