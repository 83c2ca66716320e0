"""What a run shows on a terminal. console_test.cpp tests the figures and their arithmetic."""

import contextlib
import fcntl
import os
import pty
import re
import struct
import subprocess
import termios

from program import FUSED, ONE_CASE, PLANTED, ProgramTest

TIME = r"[\d.]+ (ns|us|ms|s)"
RATIO = r"[\d.]+x"


class OnATerminal(ProgramTest):
    def raw_output(self, *flags, columns=100, status=0, **options):
        ours, theirs = pty.openpty()
        self.addCleanup(os.close, ours)
        fcntl.ioctl(theirs, termios.TIOCSWINSZ, struct.pack("4H", 24, columns, 0, 0))
        env = {**os.environ, "TERM": "xterm", "NO_COLOR": ""}
        command = self.command("--device=cpu", *flags, **options)
        output = b""
        with subprocess.Popen(command, stdout=theirs, stderr=theirs, env=env) as run:
            os.close(theirs)
            with contextlib.suppress(OSError):  # Linux ends a terminal's output with EIO.
                while part := os.read(ours, 1 << 16):
                    output += part
        self.assertEqual(run.returncode, status, output)
        return output.decode()

    def screen(self, *flags, columns=100, **options):
        """Returns what stays on the screen, having checked that it fits."""
        output = self.raw_output(*flags, columns=columns, **options)
        text = re.sub(r".*\r\x1b\[K|\x1b\[\d+m", "", output.replace("\r\n", "\n"))
        self.assertLessEqual(max(map(len, text.splitlines())), columns, text)
        self.assertTrue(text.replace("\n", "").isprintable(), text)
        return text

    def test_a_header_a_line_for_each_case_and_a_verdict(self):
        flags = [*ONE_CASE, "--shapes=5x6x8,64x32x64,128x32x64", "--max_bytes=1MiB"]
        for columns in (80, 100):
            text = self.screen(*flags, columns=columns)
            self.assertEqual(text.splitlines()[3:5], ["", "BatchNorm_fp32"])
            self.assertRegex(text, r"batch +channels +size +Size +Fused +ATen +Speed-up +Interval")
            for batch in (4, 5):
                self.assertRegex(
                    text, rf"\n[ !] +{batch} +6 +8 +[\d.]+ KiB +{TIME} +{TIME} +{RATIO}"
                )
            self.assertRegex(text, r"Geometric means.*\n.*\n  BatchNorm_fp32 +0 ")
            self.assertRegex(text, r"Left out\n  2 cases[^/]*--max_bytes=129MiB")
            self.assertNotIn("manual_time", text)
            self.assertEqual(len(self.results()["benchmarks"]), 4)

    def test_google_benchmarks_rows_come_when_asked_for(self):
        for flag in ("--benchmark_format=console", "--benchmark_counters_tabular"):
            output = self.raw_output(*ONE_CASE, flag)
            self.assertRegex(output, FUSED + r" .* us")
            self.assertIn("Geometric mean, NvFuserScheduler_BatchNorm_fp32", output)

    def test_repetitions_in_any_order_still_give_one_line(self):
        flags = ["--benchmark_repetitions=3", "--benchmark_enable_random_interleaving"]
        more = ["--shapes=5x6x8", "--statistics", "--autotune", "--benchmark_time_unit=ms"]
        text = self.screen(*ONE_CASE, *flags, *more, columns=80)
        self.assertIn("medians of 3 repetitions", text)
        self.assertEqual(re.findall(r"\n[ !] +(\d) +6 +8 .* ms", text), ["4", "5"])
        self.assertEqual(text.count("ATen: 9 samples from"), 2)
        self.assertIn("Autotuned:", text)

    def test_variants_and_failures(self):
        flags = [*ONE_CASE, "--benchmark_filter=^(NvF.*r|Baseline|Right|Throws)_BatchNorm_fp32"]
        text = self.screen(*flags, program=PLANTED, status=1, columns=80)
        self.assertRegex(text, rf"Right +{TIME} +{TIME} +{RATIO}")
        self.assertRegex(text, r"Throws +FAILED")
        self.assertIn('FAILED: 1 row\n  Throws_BatchNorm_fp32/4/6/8\n    a "quoted"\n', text)

    def test_models_and_overheads(self):
        model = ["--model=simple_model", "--jit_script", "--axis=batch=2"]
        text = self.screen(*model, "--steps=2", "--warmup_steps=2", columns=80)
        self.assertRegex(text, rf"Eager +{TIME}.*\n.*JIT_Script +{TIME} +{RATIO}")
        self.assertIn("JIT_Script runs on", text)
        text = self.screen("--overheads", "--benchmark_filter=HostCall_BiasGelu_fp32", columns=80)
        self.assertRegex(text, rf"rows +hidden +HostCall +Schedule\n +2 +2 +{TIME}")

    def test_help_fits(self):
        self.assertIn("--list_families", self.screen("--help", columns=80))

    def test_colour_can_be_turned_off(self):
        self.assertIn("\x1b[1m", self.raw_output(*ONE_CASE))
        self.assertNotIn("\x1b[1m", self.raw_output(*ONE_CASE, "--benchmark_color=false"))
