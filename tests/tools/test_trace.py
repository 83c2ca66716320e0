"""The trace command, on small traces in every format."""

import gzip
import json
import os
import random
import sqlite3
import threading
from contextlib import closing

from fakes import NSYS, TestWithFakes
from files import row
from nvfuser_tools.trace.summary import is_matrix_product
from traces import (
    NSYS_WRITERS,
    WRITERS,
    Kernel,
    Launch,
    Range,
    launched,
    write_jsonlines,
    write_kineto,
    write_sqlite,
)

STEP = [
    Range("aten::addmm, seq = 3, op_id = 8", 20, 60),
    Range("aten::linear, op_id = 7", 10, 70),
    Range("forward", 0, 100),
    Range("aten::addmm, op_id = 9", 75, 85),
    Range("elsewhere", 0, 200, thread=2),
    *launched(1, 30, 1001, "gemm"),
    Launch(1, 29, 33),
    *launched(2, 62, 20, "add"),
    *launched(3, 76, 300, "gemm"),
    *launched(4, 150, 4, "add"),
    Kernel(5, "orphan", 50),
    Launch(6, 90, 95),
]


class TraceTest(TestWithFakes):
    def trace(self, events, write=write_kineto):
        path = self.folder / f'it\'s "trace" #{len(list(self.folder.iterdir()))} 5%20?mode=rw'
        write(path, events)
        return path

    def totals(self, *words):
        return json.loads(self.tool("trace", *words, "--json"))

    def column(self, totals, key):
        return {each["name"]: each[key] for each in totals["ranges"]}

    def line(self, text, name):
        (found,) = (line for line in text.splitlines() if line.endswith(f"  {name}"))
        return " ".join(found.removesuffix(name).split())

    def zipped(self, path):
        packed = path.with_name(f"{path.name} packed")
        packed.write_bytes(gzip.compress(path.read_bytes()))
        return packed


class Totals(TraceTest):
    def test_every_format_gives_the_same_totals(self):
        keys = ("name", "count", "host_ns", "self_ns", "kernel_ns")
        ranges = [
            ("aten::addmm", 2, 50, 50, 1301),
            ("aten::linear", 1, 60, 20, 20),
            ("elsewhere", 1, 200, 200, 0),
            ("forward", 1, 100, 30, 0),
        ]
        kernels = [("gemm", 2, 1301), ("orphan", 1, 50), ("add", 2, 24)]
        for write in WRITERS:
            plain = self.trace(STEP, write)
            for path in (plain, self.zipped(plain)):
                with self.subTest(write.__name__, packed=path != plain):
                    found = self.totals(path)
                    sums = found["kernels"], found["kernel_ns"], found["unattributed_ns"]
                    self.assertEqual(sums, (5, 1375, 54))
                    self.assertEqual([tuple(map(r.get, keys)) for r in found["ranges"]], ranges)
                    self.assertEqual([tuple(k.values()) for k in found["top_kernels"]], kernels)

    def test_a_kernel_that_starts_early_is_not_billed_for_its_wait(self):
        events = [Range("step", 0, 10), *(Launch(number, 1, 2) for number in range(1, 7))]
        events += [Kernel(6, "last", 250, start=130), Kernel(1, "first", 200, start=100)]
        events += [Kernel(2, "early", 240, start=110), Kernel(3, "hidden", 10, start=120)]
        events += [Kernel(4, "other stream", 100, start=150, stream=8)]
        events += [Kernel(5, "other device", 70, start=150, device=1)]
        expected = {"first": 200, "early": 50, "hidden": 0, "last": 30}
        expected |= {"other stream": 100, "other device": 70}
        for write in WRITERS:
            with self.subTest(write.__name__):
                found = self.totals(self.trace(events, write))
                times = {each["name"]: each["kernel_ns"] for each in found["top_kernels"]}
                self.assertEqual(times, expected)
                self.assertEqual(self.column(found, "kernel_ns"), {"step": 450})
        events = [Range("a", 0, 10), Kernel(1, "k", 9, start=0), Kernel(1, "k", 9, 2, start=0)]
        for write in NSYS_WRITERS:
            self.assertEqual(self.totals(self.trace(events, write))["kernel_ns"], 18)

    def test_a_cuda_graphs_launch_counts_as_one_kernel(self):
        graphs = [Range("replay", 0, 10), Launch(2, 3, 4), Kernel(2, "", 300, graph=1)]
        graphs += [Launch(3, 20, 21), Kernel(3, "", 40, graph=1)]
        for write in (write_sqlite, write_jsonlines):
            for events, kernels, time in ((graphs, 2, 340), (graphs + launched(1, 1, 7), 3, 347)):
                found = self.totals(self.trace(events, write))
                sums = found["kernels"], found["kernel_ns"], found["unattributed_ns"]
                self.assertEqual(sums, (kernels, time, 40))
                self.assertEqual(self.column(found, "kernel_ns"), {"replay": time - 40})
                self.assertEqual([*found["top_kernels"][0].values()], ["(CUDA graph 1)", 2, 340])
                self.assertIn("count as one kernel: 2", found["notes"][0])

    def test_correlations_repeat_across_processes(self):
        events = [Range("a", 0, 10), Range("b", 0, 10, process=2), Kernel(1, "k", 100, process=3)]
        events += launched(1, 5, 7) + launched(1, 5, 30, process=2)
        for write in NSYS_WRITERS:
            found = self.totals(self.trace(events, write))
            self.assertEqual(self.column(found, "kernel_ns"), {"a": 7, "b": 30})
            self.assertEqual(found["unattributed_ns"], 100)

    def test_marks_are_no_ranges_and_an_open_range_lasts_to_the_end(self):
        events = [Range("open", 0, None), Range("mark", 3, None, event_type=34), *launched(1, 8, 7)]
        for write in NSYS_WRITERS:
            found = self.totals(self.trace(events, write))
            self.assertEqual(self.column(found, "host_ns"), {"open": 10})
            self.assertEqual(self.column(found, "kernel_ns"), {"open": 7})
            self.assertIn("never ended", found["notes"][0])

    def test_harness_work_is_left_out_on_every_thread_of_its_process(self):
        events = [Range("row/manual_time", 0, 1000), Range("harness::warm_up", 10, 200)]
        events += [Range("harness::flush", 20, 30), Range("iteration", 40, 190)]
        events += [Range("backward", 50, 90, thread=2), *launched(1, 60, 9000, thread=2)]
        events += [Range("other", 50, 90, process=2), *launched(2, 60, 5, process=2)]
        events += [Range("iteration", 200, 300), Range("harness::gate", 210, 240)]
        events += [*launched(3, 220, 9000), *launched(4, 240, 70), Range("iteration", 400, 500)]
        for write in WRITERS:
            found = self.totals(self.trace(events, write))
            self.assertEqual((found["iterations"], found["kernels"]), (2, 2))
            self.assertEqual((found["kernel_ns"], found["unattributed_ns"]), (75, 0))
            expected = {"row/manual_time": 780, "iteration": 170, "other": 40}
            self.assertEqual(self.column(found, "host_ns"), expected)
            self.assertEqual(self.column(found, "self_ns"), expected | {"row/manual_time": 610})

    def test_random_overlapping_ranges_agree_with_a_search_of_them_all(self):
        def innermost(ranges, thread, start, end):
            around = [r for r in ranges if r.thread == thread and r.start <= start and end <= r.end]
            return max(around, key=lambda r: (r.start, -r.end)).name if around else None

        for seed in range(20):
            draw = random.Random(seed)
            spans = {(draw.randrange(90), draw.randrange(30), draw.randrange(2)) for _ in range(25)}
            ranges = [Range(f"{s}+{n} {t}", s, s + n, t, event_type=60) for s, n, t in spans]
            kernel_ns, self_ns = ({r.name: 0 for r in ranges} | {None: 0} for _ in range(2))
            events = list(ranges)
            for number in range(240):
                time, thread = divmod(number, 2)
                self_ns[innermost(ranges, thread, time, time + 1)] += 1
                if time % 3 == 0:
                    events += launched(number, time, number, thread=thread)
                    kernel_ns[innermost(ranges, thread, time, time + 2)] += number
            draw.shuffle(events)
            found = self.totals(self.trace(events, write_jsonlines))
            self.assertEqual(found["unattributed_ns"], kernel_ns.pop(None))
            self.assertEqual(self.column(found, "kernel_ns"), kernel_ns)
            del self_ns[None]
            self.assertEqual(self.column(found, "self_ns"), self_ns)

    def test_which_ranges_are_matrix_products(self):
        products = "mm addmm_ bmm baddbmm matmul linear mkldnn_linear_backward conv2d _convolution"
        products += " convolution_backward _scaled_dot_product_flash_attention_for_cpu"
        for name in [*(f"aten::{each}" for each in products.split()), "fused_product_1"]:
            self.assertTrue(is_matrix_product(name), name)
        others = (
            "aten::mul aten::upsample_linear1d aten::digamma aten::_convert_weight fused_rows_1"
        )
        for name in others.split():
            self.assertFalse(is_matrix_product(name), name)


class Text(TraceTest):
    def steps(self, count, **kernel_ns):
        events = []
        for step in range(count):
            events.append(Range("iteration", 1000 * step, 1000 * step + 900))
            for place, (name, duration) in enumerate(kernel_ns.items()):
                start = 1000 * step + 100 * place
                events += [Range(f"aten::{name}", start, start + 50)]
                events += launched(start, start + 5, duration, f"{name}_kernel")
        return self.trace(events)

    def test_figures_are_per_iteration_and_json_holds_totals(self):
        path = self.steps(4, mm=3000, add=1000)
        text = self.tool("trace", path)
        self.assertIn("4 iterations, with 2 kernels in 4 us per iteration", text)
        self.assertEqual(self.line(text, "aten::mm"), "1 50 ns 3 us 75.0%")
        self.assertEqual(self.line(text, "Matrix products"), "3 us 75.0%")
        self.assertEqual(self.line(text, "add_kernel"), "1 1 us 25.0%")
        text = self.tool("trace", path, "--iterations", 2)
        self.assertEqual(self.line(text, "aten::mm"), "2 100 ns 6 us 75.0%")
        self.assertEqual(self.totals(path, "--iterations", 2)["kernel_ns"], 16_000)

    def test_a_difference_has_the_largest_first(self):
        old, new = self.steps(2, mm=4000, bmm=1000, add=500), self.steps(3, mm=3000, mul=2000)
        text = self.tool("trace", old, new)
        names = [line.split()[-1] for line in text.splitlines() if "aten::" in line]
        self.assertEqual(names, ["aten::mul", "aten::bmm", "aten::mm", "aten::add"])
        self.assertEqual(self.line(text, "aten::mm"), "4 us 3 us -1 us -25.0%")
        self.assertEqual(self.line(text, "aten::mul"), "0 2 us +2 us new")
        self.assertEqual(self.line(text, "Matrix products"), "5 us 3 us -2 us -40.0%")
        self.assertEqual(self.line(text, "Total"), "5.5 us 5 us -500 ns -9.1%")
        found = self.totals(old, new)
        self.assertEqual((found["old"]["kernel_ns"], found["new"]["kernel_ns"]), (11_000, 15_000))
        self.assertEqual(found["per_iteration"]["matrix_products"]["percent"], -40)

    def test_without_kernels_self_time_ranks_the_ranges(self):
        old = self.trace([Range("forward", 0, 100), Range("aten::mm", 10, 90)])
        new = self.trace([Range("forward", 0, 70), Range("fused_product_0", 10, 50)])
        self.assertEqual(list(self.column(self.totals(old), "self_ns")), ["aten::mm", "forward"])
        self.assertEqual(self.line(self.tool("trace", old), "forward"), "1 100 ns 20 ns 20.0%")
        text = self.tool("trace", old, new)
        self.assertEqual(self.line(text, "Matrix products"), "80 ns 40 ns -40 ns -50.0%")
        self.assertEqual(self.line(text, "Total"), "100 ns 70 ns -30 ns -30.0%")
        self.assertIn("only one trace has kernels", self.tool("trace", old, self.steps(1, mm=5)))

    def test_rows_that_share_a_trace_are_noted(self):
        path = self.trace([Range("a/manual_time", 0, 5), Range("b/manual_time", 5, 9)])
        self.assertIn("2 rows share this trace", self.tool("trace", path))

    def test_control_characters_stay_off_the_terminal(self):
        name = "red\x1b[31m\x07\x9b\r"
        path = self.trace([Range(name, 0, 9), *launched(1, 2, 5, name)])
        for words in ([path], [path, path], [path, "--json"]):
            text = self.tool("trace", *words)
            self.assertIn("red", text)
            self.assertTrue(text.replace("\n", "").isprintable(), text)


class Files(TraceTest):
    def refusal(self, content):
        path = self.folder / "file"
        path.write_bytes(content)
        return self.tool("trace", path, status=2)

    def test_truncated_files(self):
        for write in WRITERS:
            whole = self.trace(STEP, write).read_bytes()
            for cut in (whole[:-3], whole[:90], gzip.compress(whole)[:-30]):
                with self.subTest(write.__name__, size=len(cut)):
                    self.assertIn("is truncated or damaged", self.refusal(cut))

    def test_an_export_cut_between_lines_lacks_its_names(self):
        lines = self.trace(STEP, write_jsonlines).read_bytes().splitlines(keepends=True)
        self.assertIn("table of names is incomplete", self.refusal(b"".join(lines[:-1])))

    def test_empty_missing_and_foreign_files(self):
        with closing(sqlite3.connect(self.folder / "other")) as database:
            database.execute("CREATE TABLE people (name)")
        causes = {
            b"": "is empty",
            gzip.compress(b"\n"): "is empty",
            b"name,time\n": "is not a trace",
            b"[1, 2]": "is not a trace",
            b'{"data": 1}': "is not a trace",
            self.file([row("a", 1)]).read_bytes(): "JSON without traceEvents",
            (self.folder / "other").read_bytes(): "database that nsys did not export",
            b'[{"ph": "X", "cat": "kernel"}]': "missing or wrong field",
            b'[{"ph": "X", "cat": "kernel", "dur": null}]': "missing or wrong field",
            b'{"Type": 59, "NvtxEvent": {"Timestamp": "soon"}}': "missing or wrong field",
        }
        for content, cause in causes.items():
            self.assertIn(cause, self.refusal(content))
        self.assertIn("No such file", self.tool("trace", "absent", status=2))
        self.assertIn("Is a directory", self.tool("trace", self.folder, status=2))

    def test_a_trace_without_ranges(self):
        for write in WRITERS:
            path = self.trace(launched(1, 0, 5), write)
            found = self.totals(path)
            self.assertEqual((found["kernel_ns"], found["unattributed_ns"]), (5, 5))
            text = self.tool("trace", path)
            self.assertIn("Note: The trace has no ranges", text)
            self.assertEqual(self.line(text, "kernel"), "1 5 ns 100.0%")
            self.assertEqual(
                self.line(self.tool("trace", path, path), "Total"), "5 ns 5 ns 0 +0.0%"
            )
            empty = self.trace([Launch(1, 0, 5)], write)
            self.assertIn("no ranges and no kernels", self.tool("trace", empty, status=2))
        path = self.trace([Range("harness::check", 0, 9), *launched(1, 2, 70), *launched(2, 20, 5)])
        self.assertEqual(self.totals(path)["kernel_ns"], 5)
        path = self.trace([Range("harness::check", 0, 9), Range("aten::mm", 1, 2)])
        self.assertIn("no ranges outside", self.tool("trace", path, status=2))

    def test_a_stray_byte_in_a_name_is_read(self):
        for write in WRITERS:
            path = self.trace([Range("cafX", 0, 9), *launched(1, 2, 5, "kerXel")], write)
            path.write_bytes(
                path.read_bytes().replace(b"cafX", b"caf\xe9").replace(b"rXe", b"r\xffe")
            )
            for found in map(self.totals, (path, self.zipped(path))):
                self.assertEqual(self.column(found, "kernel_ns"), {"caf\ufffd": 5})
                self.assertEqual(found["top_kernels"][0]["name"], "ker\ufffdel")
        path = self.trace([Range("cafX", 0, 9)])
        path.write_bytes(path.read_bytes().replace(b"cafX", b"caf\x01"))
        self.assertEqual(self.column(self.totals(path), "count"), {"caf\ufffd": 1})

    def test_json_as_windows_saves_it(self):
        for write in (write_kineto, write_jsonlines):
            path = self.trace(STEP, write)
            expected, text = self.totals(path), path.read_text().replace("\n", "\r\n")
            for encoding in ("utf-8", "utf-8-sig", "utf-16"):
                path.write_bytes(text.encode(encoding))
                self.assertEqual(self.totals(path), expected)

    def test_a_name_that_breaks_the_json_is_shown(self):
        whole = self.trace(STEP).read_bytes()
        for name in (r"torch\cuda\init.py(2): f", '{"a": "b", "c": 1}(12): run', "C:\\", "a\tb"):
            said = self.refusal(whole.replace(b"elsewhere", name.encode()))
            self.assertIn(f"line break: {name.expandtabs(1)} (at byte", said)
        self.assertIn("truncated or damaged", self.refusal(whole.replace(b'"tid": 2', b'"tid" 2')))

    def test_a_pipe(self):
        pipe = self.folder / "pipe"
        os.mkfifo(pipe)
        for write in WRITERS:
            plain = self.trace(STEP, write)
            for path in (plain, self.zipped(plain)):
                threading.Thread(target=pipe.write_bytes, args=[path.read_bytes()]).start()
                self.assertEqual(self.totals(pipe)["kernel_ns"], 1375)

    def test_a_database_and_its_folder_stay_as_they_are(self):
        folder = self.folder / "read-only"
        folder.mkdir()
        path = self.trace(STEP, write_sqlite).rename(folder / "trace")
        with closing(sqlite3.connect(path)) as database:
            database.execute("PRAGMA journal_mode = WAL")  # whose readers write beside it
        before = path.read_bytes(), folder.stat().st_mtime_ns
        folder.chmod(0o555)
        self.addCleanup(folder.chmod, 0o755)
        self.assertEqual(self.totals(path)["kernels"], 5)
        self.assertEqual((path.read_bytes(), folder.stat().st_mtime_ns), before)

    def test_a_report_is_exported_elsewhere_by_nsys(self):
        report = self.trace(STEP, write_sqlite)
        report.write_bytes(b"NVIDIA Tegra Profiler Report 2026\n" + report.read_bytes())
        self.assertIn("only nsys can export", self.tool("trace", report, status=2))
        self.assertIn("holds no nsys", self.tool("trace", report, "--nsys-path=.", status=2))
        option = f"--nsys-path={self.fake('bin/nsys', NSYS).parent}"
        paths = [report, self.zipped(report)]
        before = set(self.folder.iterdir())
        self.assertEqual([self.totals(path, option)["kernels"] for path in paths], [5, 5])
        self.assertEqual(set(self.folder.iterdir()), before)
        report.write_bytes(b"NVIDIA Tegra Profiler Report")
        self.assertIn("The report is incomplete", self.tool("trace", report, option, status=2))
