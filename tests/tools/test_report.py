"""The page's content, and the page in a browser where there is one."""

import json
import re
import shutil
import subprocess
import unittest
from pathlib import Path
from xml.etree import ElementTree

from files import HOSTILE, ToolTest, absence, baseline, fused, paired, row

STORED = Path(__file__).parent / "format_1.json"


def data_of(page):
    data = json.loads(re.search('id="data">(.*?)</script>', page)[1])
    plots = data["plots"].items()
    return data, {key: [plot["data"]["values"] for plot in of] for key, of in plots}


class Report(ToolTest):
    def run_file(self, date, slowed=1):
        rows = [
            row(name(size, family), time * size * slowed, bytes=4000 * size, roofline=0.5)
            for family in ("Norm_fp32", "Norm_BWD_fp32")
            for size in (8, 64)
            for name, time in ((fused, 1), (baseline, 3))
        ]
        rows += [row(f"{name}/{size}", 5, bytes=9) for name in HOSTILE for size in (1, 16)]
        rows += [row("a/0", 5, bytes=9, disturbed=1)]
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
        data, values = data_of(page)
        self.assertEqual([round(each["speedup"], 9) for each in values["speedup"][0]], [3, 3])
        rates = {(each["variant"], each["rate"]) for each in values["bandwidth"][1]}
        self.assertLessEqual({("Fused", 2), ("ATen", 2 / 3)}, rates)
        (sweep,) = [each for each in values["sweep"] if each[0]["variant"] == "Fused"]
        self.assertIn(("backward", 64, 128), [(e["pass"], e["size"], e["time"]) for e in sweep])
        self.assertEqual([each["samples"] for each in values["samples"][0]], [1, 2, 1])
        self.assertEqual([round(each["time"], 9) for each in values["trend"][0][:2]], [1, 2])
        bars = [(each["operator"], each["time"]) for each in values["operators"][0]]
        self.assertEqual(bars, [("launch", 9), (HOSTILE[0], 4), ("at/2", 2), ("(all else)", 2)])
        self.assertEqual(len(data["rows"]), 16)
        self.assertNotRegex(page, "<script>alert|<img src=x")

    def page_of(self, *runs):
        self.tool("report", *runs, "-o", self.folder / "report.html")
        return (self.folder / "report.html").read_text()

    def paired_run(self, *cases):
        """Each case is a family, its size in MiB and its counters. The times alone would say 3x."""
        rows = []
        for family, size, counters in cases:
            rows.append(row(fused(size, family), 1, bytes=size << 20, roofline=0.5, **counters))
            rows.append(row(baseline(size, family), 3, bytes=size << 20, **paired(1, 1, 1)))
        return self.file(rows, axes={family: ["rows"] for family, _, _ in cases})

    def test_means_leave_out_disturbed_rows_and_give_large_cases_apart(self):
        page = self.page_of(
            self.paired_run(
                ("Norm_fp32", 15, paired(32, 30, 33)),
                ("Norm_fp32", 16, paired(0.5, 0.4, 0.6)),
                ("Norm_fp32", 17, paired(0.5, 0.4, 1.1)),
                ("Norm_fp32", 18, paired(99, 9, 999, disturbed=1)),
            )
        )
        self.assertRegex(
            page,
            r"(?s)Fused rows run at 2.00.*16 MiB and more \(2\) run at 0.50"
            r".*Smaller cases \(1\) run at 32.00.*2 of the 3 are slower than that baseline, 1 with"
            r".*left out of the means: 1 row\.",
        )
        data, values = data_of(page)
        (mean,) = values["speedup"][0]
        self.assertEqual(
            [round(mean[key], 9) for key in ("speedup", "large", "most")], [2, 0.5, 32]
        )
        self.assertEqual(
            [(e["case"], e["low"], e["high"], e["disturbed"]) for e in values["cases"][0][2:]],
            [("rows 17", 0.4, 1.1, False), ("rows 18", 9, 999, True)],
        )
        self.assertEqual(data["rows"][6][1:5], ["rows 18", 1, 99, [9, 999]])
        self.assertEqual((data["rows"][6][-1], data["disturbed"]), (" (disturbed)", [fused(18)]))

    def test_a_run_that_was_disturbed_throughout_has_no_mean(self):
        run = self.paired_run(("Norm_fp32", 8, paired(17, 9, 20, disturbed=1)))
        page = self.page_of(run, run)
        self.assertNotIn("rows run at", page)
        self.assertRegex(page, r'id="verdict">\s*<li class="bad">Disturbed')
        _, values = data_of(page)
        self.assertNotIn("speedup", values)
        self.assertEqual({each["variant"] for each in values["trend"][0]}, {"ATen"})

    def test_bandwidth_has_a_colour_for_each_family(self):
        families = ("Norm_fp32", "Norm_BWD_bf16", "Softmax_BWD_Inner_fp16")
        data, _ = data_of(self.page_of(self.paired_run(*((each, 8, {}) for each in families))))
        colour = data["plots"]["bandwidth"][0]["layer"][1]["encoding"]["color"]
        self.assertEqual(colour["scale"]["domain"], ["Norm", "Softmax_Inner"])

    def test_a_stored_file_of_format_1_gets_its_speedups_from_the_times(self):
        entries = json.loads(STORED.read_text())["benchmarks"]
        ours, theirs = (e["real_time"] for e in entries if e.get("aggregate_name") == "median")
        self.assertIn(f"Fused rows run at {theirs / ours:.2f}", self.page_of(STORED))

    def test_control_characters_are_drawn_as_text(self):
        odd = "a\x00\x1b\ufffe\ud800"
        rows = [
            row(name(size, f"{odd}_fp32"), 2, bytes=8)
            for name in (fused, baseline)
            for size in (1, 2)
        ]
        run = self.file(rows, axes={f"{odd}_fp32": [odd]})
        self.tool("report", run, "-o", self.folder / "page.html", "--plots", self.folder / "plots")
        images = list((self.folder / "plots").iterdir())
        self.assertEqual(len(images), 4)
        for image in images:
            self.assertIn(
                r"a\x00\x1b\ufffe\ud800", "".join(ElementTree.parse(image).getroot().itertext())
            )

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
        self.assertEqual(re.findall(":CONSOLE.*", done.stderr), [])
        page = done.stdout.split('<script type="application/json"')[0]
        self.assertEqual(page.count('class="marks"'), 7)
        self.assertIn('<tr class="disturbed"><td>a/0</td>', page)
        self.assertIn("<td>rows 64</td>", page)
        self.assertIn("<td>&lt;script&gt;alert(1)&lt;/script&gt;/1</td>", page)
