"""What a run prints and stores."""

import csv
import os
import pty
import statistics
import subprocess
import unittest
from pathlib import Path

from program import BASELINE, BENCH, FUSED, ONE_CASE, ProgramTest, names, strict_json

COMPARE = Path("/usr/share/benchmark/compare.py")
COUNTERS = {"bytes_per_second", "bytes", "flops", "roofline", "noise", "max_error", "peak_bytes"}


class Results(ProgramTest):
    def test_rows_carry_true_counts_and_counters(self):
        printed = self.run_program(*ONE_CASE).stdout
        results = self.results()
        self.assertEqual(names(results["benchmarks"]), [FUSED, BASELINE])
        self.assertEqual((results["failures"], results["skipped"]), ([], []))
        for row in results["benchmarks"]:
            self.assertLessEqual(COUNTERS, row.keys())
            self.assertEqual((row["iterations"], row["time_unit"]), (3, "us"))
            self.assertEqual(row["bytes"], 4 * (2 * 4 * 6 * 8 * 8 + 6 * 6))
            self.assertAlmostEqual(
                row["bytes_per_second"] * row["real_time"] / row["bytes"], 1e6, 2
            )
            self.assertAlmostEqual(row["cpu_time"], row["real_time"])
            self.assertGreaterEqual(row["peak_bytes"], 4 * 4 * 6 * 8 * 8)
            self.assertTrue(0 < row["max_error"] < 1e-5)
        self.assertEqual(results["benchmarks"][1]["label"], "ATen")
        mean = "-" if results["benchmarks"][0].get("disturbed") else r"[\d.]+x"
        self.assertRegex(printed, f"Geometric mean, NvFuserScheduler_BatchNorm_fp32 +{mean}")

    def test_the_context_records_the_settings(self):
        self.run_program(
            *ONE_CASE, "--threads", "1", "--cache=warm", "--verify=false", "--benchmark_context=a=b"
        )
        expected = {
            "nvfuser_bench_schema": "1",
            "device": "cpu",
            "threads": "1",
            "cache": "warm",
            "verify": "false",
            "tf32": "false",
            "a": "b",
        }
        self.assertLessEqual(
            expected.items(), {k: str(v) for k, v in self.context().items()}.items()
        )

    def context(self):
        return self.results()["context"]

    def test_repetitions_are_strict_json_in_any_order(self):
        printed = self.run_program(
            *ONE_CASE[:1],
            "--shapes=4x6x8,5x6x8",
            "--benchmark_repetitions=3",
            "--benchmark_enable_random_interleaving",
            "--benchmark_format=json",
        ).stdout
        self.assertEqual(strict_json(printed), self.results())
        rows = [row for row in self.results()["benchmarks"] if row["run_name"] == FUSED]
        self.assertEqual(
            names(rows)[3:], [f"{FUSED}_{s}" for s in ("mean", "median", "stddev", "cv")]
        )
        self.assertAlmostEqual(rows[4]["real_time"], sorted(r["real_time"] for r in rows[:3])[1])
        for row in rows:
            self.assertAlmostEqual(row["cpu_time"], row["real_time"], 4)

    def test_statistics_describe_the_stored_samples(self):
        flags = [*ONE_CASE, "--benchmark_repetitions=2", "--benchmark_time_unit=ms"]
        self.run_program(*flags)
        self.assertNotIn("samples", self.results())
        self.assertIn("stddev_us=", self.run_program(*flags, "--statistics").stdout)
        results = self.results()
        samples = {(s["name"], s["repetition_index"]): s["times_us"] for s in results["samples"]}
        rows = [row for row in results["benchmarks"] if row["run_type"] == "iteration"]
        self.assertEqual((len(rows), len(samples)), (4, 4))
        summaries = {
            "min_us": min,
            "mean_us": statistics.mean,
            "median_us": statistics.median,
            "stddev_us": statistics.stdev,
            "max_us": max,
        }
        for row in rows:
            times = samples[row["name"], row["repetition_index"]]
            self.assertEqual(len(times), row["iterations"])
            self.assertAlmostEqual(row["real_time"] * 1000, row["median_us"], 3)
            for key, summary in summaries.items():
                self.assertAlmostEqual(row[key], summary(times), 3)

    def test_a_speedup_is_the_median_of_the_ratios_within_rounds(self):
        self.run_program(*ONE_CASE, "--benchmark_min_time=9x", "--statistics")
        fused, baseline = self.results()["benchmarks"]
        ours, theirs = (each["times_us"] for each in self.results()["samples"])
        ratios = sorted(b / a for a, b in zip(ours, theirs, strict=True))
        for key, rank in (("speedup_low", 1), ("speedup", 4), ("speedup_high", 7)):
            self.assertAlmostEqual(fused[key] / ratios[rank], 1)
            self.assertEqual(baseline[key], 1)

    def test_rows_beside_a_busy_loop_are_marked(self):
        on_one_core = ["taskset", "-c", str(min(os.sched_getaffinity(0)))]
        # Each call outlasts a time slice, so none can slip in between the loop's.
        flags = ["--benchmark_filter=Baseline_RMSNorm_fp32", "--shapes=8192x4096", "--threads=1"]
        command = self.command(*flags, "--verify=false", "--benchmark_min_time=2x", "--device=cpu")
        with subprocess.Popen([*on_one_core, "sh", "-c", "while :; do :; done"]) as loop:
            try:
                subprocess.run([*on_one_core, *command], capture_output=True, check=True)
            finally:
                loop.kill()
        self.assertEqual([row["disturbed"] for row in self.results()["benchmarks"]], [1])

    def test_csv_has_a_line_for_each_row(self):
        printed = self.run_program(*ONE_CASE, "--benchmark_format=csv").stdout
        rows = list(csv.DictReader(printed.splitlines()))
        self.assertEqual(names(rows), [FUSED, BASELINE])
        self.assertLessEqual(COUNTERS, rows[0].keys())

    def test_cases_left_out_are_listed_with_the_flag_that_brings_them_back(self):
        flags = [*ONE_CASE, "--shapes=64x32x64,1x3x1", "--max_bytes=1MiB"]
        self.assertIn("--max_bytes=65MiB", self.run_program(*flags).stdout)
        results = self.results()
        self.assertEqual(names(results["benchmarks"]), [FUSED, BASELINE])
        self.assertEqual(len(results["skipped"]), 4)
        self.assertIn("more than one value per channel", results["skipped"][3]["reason"])

    def test_ctrl_c_leaves_a_whole_file_with_the_finished_rows(self):
        self.assertIn("Interrupted", self.interrupt_program("--benchmark_min_time=1s"))
        results = self.results()
        self.assertEqual(names(results["benchmarks"])[0], FUSED)
        self.assertEqual(len(results["benchmarks"]) + len(results["skipped"]), 6)
        self.assertEqual(results["skipped"][-1]["reason"], "interrupted")

    def test_progress_shows_on_a_terminal_only(self):
        self.assertNotIn("[2/2", self.run_program(*ONE_CASE).stderr)
        ours, theirs = pty.openpty()
        subprocess.run(
            self.command(*ONE_CASE), stdout=subprocess.DEVNULL, stderr=theirs, check=True
        )
        self.assertRegex(os.read(ours, 1 << 16).decode(), r"\[2/2, \d+:\d\d left\] Baseline")
        os.close(ours)
        os.close(theirs)

    def test_every_table_is_registered_once_with_its_baseline(self):
        rows = self.run_program("--benchmark_list_tests").stdout.split()
        self.assertEqual(len(rows), len(set(rows)))
        fused = [row.split("_", 1)[1] for row in rows if row.startswith("NvFuserScheduler_")]
        plain = [row for row in rows if row.startswith("Baseline_") and "EmbeddingBag" not in row]
        self.assertEqual(fused, [row.split("_", 1)[1] for row in plain])
        stems = [row.split("/")[0] for row in fused]
        expected = {
            "BatchNorm_fp32": 51,
            "BatchNorm_fp16": 57,
            "ResNet_BatchNorm_fp16": 12,
            "ResNet_BatchNorm_bf16": 12,
            "ResNext_BatchNorm_fp16": 9,
        }
        for stem, count in list(expected.items()):
            for form in ("_BWD", "_nhwc", "_nhwc_BWD"):
                expected[stem.replace("BatchNorm", "BatchNorm" + form)] = count
        for stem in ("LayerNorm", "RMSNorm_BWD", "Softmax_Inner", "Softmax_BWD_Outer"):
            expected[stem + "_bf16"] = 30
        self.assertEqual({stem: stems.count(stem) for stem in expected}, expected)


@unittest.skipUnless(COMPARE.exists(), "needs Debian's libbenchmark-tools")
class GoogleCompare(ProgramTest):
    def compare(self, *arguments):
        command = ["/usr/bin/python3", COMPARE, "--no-color", *arguments]
        return subprocess.run(command, capture_output=True, text=True, check=True).stdout

    def test_compares_two_files(self):
        self.run_program(*ONE_CASE)
        old = self.out.rename(self.folder / "old.json")
        self.run_program(*ONE_CASE)
        self.assertRegex(self.compare("benchmarks", old, self.out), FUSED + r" +[-+]\d")

    def test_pairs_fused_rows_with_baselines(self):
        self.run_program(*ONE_CASE)
        paired = r"\[NvFuserScheduler vs\. Baseline\]_BatchNorm_fp32/4/6/8/manual_time +[-+]\d"
        self.assertRegex(self.compare("filters", self.out, "NvFuserScheduler", "Baseline"), paired)

    def test_runs_the_program_itself(self):
        printed = self.compare("benchmarks", BENCH, BENCH, "--device=cpu", *ONE_CASE)
        self.assertIn("OVERALL_GEOMEAN", printed)
