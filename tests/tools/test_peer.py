"""peer's choice of cases and its refusals, and one real case through Inductor."""

import json
import os
import subprocess
import sys
import sysconfig
import unittest
from importlib.util import find_spec
from pathlib import Path

from files import ToolTest, baseline, fused, row

FAMILY = "BiasGelu_fp32"
CACHES = [{"level": 2, "size": 1 << 20, "num_sharing": 1}]
CAN_COMPILE = find_spec("torch") and Path(sysconfig.get_path("include"), "Python.h").exists()


class Peer(ToolTest):
    def setUp(self):
        super().setUp()
        self.out = self.folder / "with peer.json"

    def run_file(self, *rows):
        context = {"threads": "1", "caches": CACHES, "num_cpus": 1, "libtorch_version": "2.11.0"}
        work = {"bytes": 1024, "bytes_per_second": 512e6, "roofline": 0.5}
        own = [row(fused("4/32", FAMILY), 2, **work), row(baseline("4/32", FAMILY), 1e9, **work)]
        return self.file([*own, *rows], context)

    def peer(self, path, status, **variables):
        command = [Path(sys.executable).with_name("nvfuser_tools"), "peer", path, "-o", self.out]
        env = os.environ | variables
        done = subprocess.run(command, capture_output=True, text=True, env=env, check=False)
        self.assertEqual(done.returncode, status, done.stderr)
        return done.stderr

    def test_refusals_come_before_any_work(self):
        run = self.run_file()
        done = self.run_file(row(f"Inductor_{FAMILY}/4/32/manual_time", 3))
        for words, path, more in (
            ("no run of nvfuser_bench", self.file([row(fused(), 1)]), []),
            ("no selected case", run, ["--filter=Softmax"]),
            ("without an Inductor row", done, []),
            ("also the input", run, ["-o", run]),
            ("cannot write", run, ["-o", self.folder / "missing" / "out.json"]),
        ):
            self.assertIn(words, self.tool("peer", path, "-o", self.out, *more, status=2))
            self.assertFalse(self.out.exists())

    def test_the_report_measures_against_the_faster_rival(self):
        run = self.run_file(row(f"Inductor_{FAMILY}/4/32/manual_time", 3))
        self.tool("report", run, "-o", self.folder / "report.html")
        page = (self.folder / "report.html").read_text()
        self.assertRegex(page, "1.50. the faster of the baseline and Inductor")

    @unittest.skipUnless(CAN_COMPILE, "needs torch and Python's headers")
    def test_scalar_code_is_refused(self):
        message = self.peer(self.run_file(), 2, TORCHINDUCTOR_VEC_ISA_OK="0")
        self.assertIn("no vector instruction set", message)
        self.assertFalse(self.out.exists())

    @unittest.skipUnless(CAN_COMPILE, "needs torch and Python's headers")
    def test_a_case_gets_a_checked_row_and_a_far_control_a_warning(self):
        # Skips Inductor's probes of the compiler, which take longer than all the rest.
        message = self.peer(self.run_file(row(fused(), 1)), 0, TORCHINDUCTOR_VEC_ISA_OK="1")
        self.assertIn("eager from Python takes 0.00 times as long", message)
        document = json.loads(self.out.read_text())
        *kept, added = document["benchmarks"]
        self.assertEqual((len(kept), added["name"]), (3, f"Inductor_{FAMILY}/4/32/manual_time"))
        self.assertAlmostEqual(added["roofline"] * added["real_time"], 1)
        self.assertLess(added["max_error"], 1e-6)
        self.assertEqual(document["skipped"][0]["name"], "Inductor_Norm_fp32/8/manual_time")
