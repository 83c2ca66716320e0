"""The page's content, and the page in a browser where there is one."""

import json
import re
import shutil
import subprocess
import unittest
from xml.etree import ElementTree

from files import HOSTILE, ToolTest, absence, baseline, fused, row


class Report(ToolTest):
    def run_file(self, date, slowed=1):
        rows = [
            row(name(size, family), time * size * slowed, bytes=4000 * size, roofline=0.5)
            for family in ("Norm_fp32", "Norm_BWD_fp32")
            for size in (8, 64)
            for name, time in ((fused, 1), (baseline, 3))
        ]
        rows += [row(f"{name}/{size}", 5, bytes=9) for name in HOSTILE for size in (1, 16)]
        for key, time, share in ((HOSTILE[0], 4, 0.5), (f"at/{slowed}", 2, 0.25), ("launch", 9, 0)):
            rows.append(row(f"{fused()}/operator_{key}", time, profiled_share=share))
        return self.file(
            rows,
            {"date": date, "device_name": HOSTILE[0]},
            failures=absence("<!--", "</script><img src=x>"),
            axes={"Norm_fp32": ["rows"], "Norm_BWD_fp32": ["rows"]},
            samples=[{"name": fused(), "times_us": [7, 8, 8, 9]}],
        )

    def report(self, *flags):
        self.path = self.folder / "report.html"
        later, earlier = self.run_file("2026-02-01T00:00:00+00:00", 2), self.run_file("2026-01-01")
        self.tool("report", later, earlier, "-o", self.path, *flags)
        return self.path.read_text()

    def test_the_verdict_and_the_plots_hold_the_right_values(self):
        page = self.report()
        self.assertRegex(page, "(?s)1 row failed.*Fused rows run at 3.00.*8 regressions since")
        data = json.loads(re.search('id="data">(.*?)</script>', page)[1])
        values = {key: [plot["data"]["values"] for plot in of] for key, of in data["plots"].items()}
        self.assertEqual([round(each["speedup"], 9) for each in values["speedup"][0]], [3, 3])
        rates = {(each["variant"], each["rate"]) for each in values["bandwidth"][1]}
        self.assertLessEqual({("Fused", 2), ("ATen", 2 / 3)}, rates)
        (sweep,) = [each for each in values["sweep"] if each[0]["variant"] == "Fused"]
        self.assertIn(("backward", 64, 128), [(e["pass"], e["size"], e["time"]) for e in sweep])
        self.assertEqual([each["samples"] for each in values["samples"][0]], [1, 2, 1])
        self.assertEqual([round(each["time"], 9) for each in values["trend"][0][:2]], [1, 2])
        bars = [(each["operator"], each["time"]) for each in values["operators"][0]]
        self.assertEqual(bars, [("launch", 9), (HOSTILE[0], 4), ("at/2", 2), ("(all else)", 2)])
        self.assertEqual(len(data["rows"]), 15)
        self.assertNotRegex(page, "<script>alert|<img src=x")

    def test_eager_is_the_baseline_of_a_model_and_exports_keep_operators(self):
        family = "Model_simple_model_amp_bf16"
        eager, ours = (f"{engine}_{family}/8/manual_time" for engine in ("Eager", "AOT_Autograd"))
        rows = [row(eager, 6), row(f"{eager}/operator_aten::mm", 5), row(ours, 4)]
        run = self.file(rows, axes={family: ["batch"]})
        self.tool("report", run, "-o", self.folder / "report.html")
        self.assertIn("AOT_Autograd rows run at 1.50", (self.folder / "report.html").read_text())
        self.assertEqual(
            [each["real_time"] for each in self.exported(run)["benchmarks"]], [6, 5, 4]
        )

    def test_plots_are_saved_as_files(self):
        self.report("--plots", self.folder / "plots")
        image = ElementTree.parse(self.folder / "plots" / "sweep-Norm_fp32-along-rows.svg")
        self.assertLessEqual({"rows", "Fused", "backward"}, {*image.getroot().itertext()})

    @unittest.skipUnless(shutil.which("chromium"), "needs Chromium")
    def test_a_browser_draws_it_without_errors(self):
        self.report()
        flags = ["--headless", "--no-sandbox", "--dump-dom", "--enable-logging=stderr"]
        flags += ["--virtual-time-budget=20000", f"--user-data-dir={self.folder / 'browser'}"]
        flags += ["--host-resolver-rules=MAP * ~NOTFOUND"]  # offline
        done = subprocess.run(
            ["chromium", *flags, self.path.as_uri()],
            capture_output=True,
            text=True,
            timeout=120,
            check=True,
        )
        self.assertNotIn(":CONSOLE", done.stderr)
        page = done.stdout.split('<script type="application/json"')[0]
        self.assertEqual(page.count('class="marks"'), 6)
        self.assertIn("<td>&lt;script&gt;alert(1)&lt;/script&gt;/1</td>", page)
