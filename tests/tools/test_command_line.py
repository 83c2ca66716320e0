"""Streams and exit statuses, in a process of the tools' own."""

import os
import subprocess
import sys
from unittest import mock

from files import ToolTest, row
from traces import Range, write_kineto


class CommandLine(ToolTest):
    def process(self, *words, stdout=subprocess.PIPE, stderr=subprocess.PIPE, **variables):
        command = [sys.executable, "-B", "-m", "nvfuser_tools", *words]
        return subprocess.run(
            command, stdout=stdout, stderr=stderr, env=os.environ | variables, check=False
        )

    def trace(self):
        write_kineto(self.folder / "trace.json", [Range("step", 0, 9)])
        return self.folder / "trace.json"

    def test_ascii_output_still_gets_the_comparison(self):
        run = self.file([row("\N{MICRO SIGN}", 1)])
        done = self.process("compare", run, run, "--all", PYTHONIOENCODING="ascii")
        self.assertEqual((done.returncode, done.stderr), (0, b""))
        self.assertRegex(done.stdout.decode("ascii"), r"same +\\xb5 .* \+0.0% \+/- ")

    def test_a_reader_that_has_left_ends_a_command_quietly(self):
        reader, writer = os.pipe()
        os.close(reader)
        self.addCleanup(os.close, writer)
        merge = ["merge", self.file([row("a", 1)]), "-o", "/dev/stdout"]
        for words in (["trace", self.trace()], merge, ["--help"]):
            done = self.process(*words, stdout=writer, PYTHONUNBUFFERED="")
            self.assertEqual((done.returncode, done.stderr), (141, b""), words)

    def test_a_full_disk_is_status_2(self):
        with open("/dev/full", "w") as full:
            done = self.process("trace", self.trace(), stdout=full)
            self.assertEqual(done.returncode, 2)
            self.assertEqual(done.stderr, b"nvfuser_tools: [Errno 28] No space left on device\n")
            self.assertEqual(self.process("trace", "absent", stderr=full).returncode, 2)

    def test_a_crash_is_not_taken_for_a_regression(self):
        run = self.file([row("a", 1)])
        for error in (ZeroDivisionError, MemoryError, ImportError):
            with mock.patch("nvfuser_tools.compare.command.compare_runs", side_effect=error):
                said = self.tool("compare", run, run, status=2)
            self.assertRegex(said, f"(?s)internal error.*{error.__name__}")

    def test_a_threshold_that_lacks_its_per_cent_sign_is_warned_of(self):
        runs = self.file([row("a", 100)]), self.file([row("a", 200)])
        self.assertRegex(self.tool("compare", *runs, "--threshold=5"), "means 500%.*--threshold 5%")
        for threshold, status in (("5%", 1), ("0.05", 1), ("500%", 0)):
            said = self.tool("compare", *runs, "--threshold", threshold, status=status)
            self.assertNotIn("means", said)
