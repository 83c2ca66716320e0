"""Generated kernels on disk: the cache and --dump_kernels."""

import os
import subprocess

from program import FUSED, ONE_CASE, ProgramTest, names, strict_json


class Kernels(ProgramTest):
    def test_two_runs_at_once_share_a_damaged_cache(self):
        cache = self.folder / "cache"
        env = {"NVFUSER_BENCH_CACHE": str(cache)}
        self.run_program(*ONE_CASE, env=env)
        entries = set(cache.iterdir())
        for entry in entries:
            entry.write_bytes(entry.read_bytes()[:1000])

        command = self.command(*ONE_CASE, "--benchmark_format=json")
        runs = [
            subprocess.Popen(
                command, env=os.environ | env, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL
            )
            for _ in range(2)
        ]
        for run in runs:
            self.assertIn(FUSED, names(strict_json(run.communicate()[0])["benchmarks"]))
            self.assertEqual(run.returncode, 0)
        self.assertIn(FUSED, names(self.results()["benchmarks"]))
        self.assertEqual({each for each in cache.iterdir() if each.stat().st_size > 1000}, entries)

        written = {entry: entry.stat().st_mtime_ns for entry in entries}
        self.run_program(*ONE_CASE, env=env)
        self.assertEqual({entry: entry.stat().st_mtime_ns for entry in cache.iterdir()}, written)

    def test_a_cache_that_cannot_be_written_costs_only_a_warning(self):
        done = self.run_program(*ONE_CASE, env={"NVFUSER_BENCH_CACHE": "/dev/null/cache"})
        self.assertIn("kept for this run only", done.stderr)
        self.assertIn(FUSED, names(self.results()["benchmarks"]))

    def test_dumps_the_ir_and_the_source_that_ran(self):
        self.run_program(*ONE_CASE, "--dump_kernels", self.folder)
        self.assertIn("update running_mean", (self.folder / "BatchNorm_fp32.ir").read_text())
        self.assertIn("centred", (self.folder / "BatchNorm_fp32_4x6x8_0.cpp").read_text())
        stages = self.folder / "BatchNorm_fp32_4x6x8.passes" / "7_stages.txt"
        self.assertIn("accumulate the mean and variance of x_0", stages.read_text())
        self.assertIn(FUSED, names(self.results()["benchmarks"]))

    def test_a_target_needs_no_gpu_and_times_nothing(self):
        if os.environ.get("NVFUSER_BENCH_HAS_NVRTC") == "0":
            self.skipTest("this build has no NVRTC")
        done = self.run_program(*ONE_CASE, f"--dump_kernels={self.folder}", "--target=sm_90")
        resources = r"\d+ blocks of \d+ threads, \d+ registers, \d+ shared bytes, 0 spilled bytes"
        self.assertRegex(done.stdout, resources + r"\n  launch 1: \d+ resident .* 1 serial trips\n")
        self.assertIn("  * ", (self.folder / "BatchNorm_fp32_4x6x8.schedules").read_text())
        self.assertIn("NVFUSER_KERNEL", (self.folder / "BatchNorm_fp32_4x6x8_0.cu").read_text())
        self.assertFalse(self.out.exists())

    def test_each_shape_has_its_own_ir_and_a_missed_schedule_is_named(self):
        if os.environ.get("NVFUSER_BENCH_HAS_NVRTC") == "0":
            self.skipTest("this build has no NVRTC")
        flags = ["--benchmark_filter=_(RMSNorm_BWD|Attention)_fp32", "--target=sm_90"]
        shapes = "--shapes=8192x4096,2x1048576,1x1x64x64"
        done = self.run_program(*flags, shapes, f"--dump_kernels={self.folder}")
        self.assertIn("partial_sum", (self.folder / "RMSNorm_BWD_fp32_8192x4096.ir").read_text())
        self.assertNotIn("partial_sum", (self.folder / "RMSNorm_BWD_fp32_2x1048576.ir").read_text())
        self.assertRegex(done.stdout, r"_Attention_fp32/.*: attention is not tiled: \w")

    def test_a_target_needs_no_disassembler(self):
        if os.environ.get("NVFUSER_BENCH_HAS_NVRTC") == "0":
            self.skipTest("this build has no NVRTC")
        flags = [*ONE_CASE, f"--dump_kernels={self.folder}", "--target=sm_90"]
        done = self.run_program(*flags, env={"NVFUSER_BENCH_NVDISASM": str(self.folder / "none")})
        self.assertIn("traffic: 1.00 times the least\n  code: not read", done.stdout)

    def test_autotuned_rows_are_checked_and_say_so(self):
        done = self.run_program(*ONE_CASE, "--shapes=16x8x16", "--autotune")
        rows = self.results()["benchmarks"]
        self.assertEqual([row["label"].endswith("(autotuned)") for row in rows], [True, False] * 2)
        self.assertEqual([min(row["tuning_gain"], 1) for row in rows], [1, 0] * 2)
        self.assertRegex(done.stdout, r"Autotuned: the rules' choice was the best for \d of 2")

    def test_overheads_are_rows_of_their_own(self):
        self.run_program("--overheads", "--benchmark_filter=(Call|Compile)_BiasGelu_fp32")
        rows = {row["name"]: row["iterations"] for row in self.results()["benchmarks"]}
        expected = {"HostCall_BiasGelu_fp32/2/2": 1000, "Compile_BiasGelu_fp32/8192/768": 1}
        self.assertEqual(rows, {f"{name}/manual_time": count for name, count in expected.items()})
