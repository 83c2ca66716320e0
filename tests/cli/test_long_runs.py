"""Shards, and runs that are killed and resumed."""

import json
import re
import subprocess
from pathlib import Path

from program import BASELINE, FUSED, ONE_CASE, PLANTED, ProgramTest, names, strict_json

TOOLS = Path(__file__).parents[2] / "scripts" / "tools"
# Written by the program of that commit, with the flags that the test below gives it.
RELEASED = Path(__file__).with_name("results_of_17d09cc.json")
THREE_CASES = [*ONE_CASE, "--shapes=5x6x8,6x6x8"]


class Shards(ProgramTest):
    def test_the_split_is_balanced_and_keeps_a_case_together(self):
        def listed(*flags):
            return self.run_program("--benchmark_list_tests", *flags).stdout.split()

        chosen = ["--benchmark_filter=_RMSNorm_fp32", "--shapes=30000x4096,10000x4096,20000x4096"]
        shards = [listed(*chosen, f"--shard={index}/2") for index in range(2)]
        rows = [[row.split("/")[1] for row in shard] for shard in shards]
        self.assertEqual(rows, [["30000"] * 2, ["10000"] * 2 + ["20000"] * 2])

    def test_four_merged_shards_hold_the_rows_of_a_whole_run(self):
        flags = [*THREE_CASES, "--shapes=1x3x1", "--statistics"]  # the last shard times nothing
        self.run_program(*flags)
        whole = self.results()
        shards = []
        for index in reversed(range(4)):
            self.run_program(*flags, f"--shard={index}/4")
            shards.append(self.out.rename(self.folder / f"{index}.json"))
        subprocess.run([TOOLS, "merge", *shards, "-o", self.out], check=True)
        merged = self.results()
        self.assertEqual(names(merged["benchmarks"]), names(whole["benchmarks"]))
        self.assertCountEqual(names(merged["samples"]), names(whole["samples"]))
        self.assertEqual(merged["context"].keys(), whole["context"].keys())
        self.assertEqual((len(whole["benchmarks"]), len(whole["skipped"])), (6, 2))
        for key in ("failures", "skipped", "axes"):
            self.assertEqual(merged[key], whole[key])


class Resuming(ProgramTest):
    def test_a_killed_run_keeps_its_rows_and_the_older_file(self):
        flags = [*THREE_CASES, "--benchmark_repetitions=2", "--statistics"]
        self.out.write_text("older results")
        older = self.folder / "out.json.before-run"
        command = self.command(*flags, "--benchmark_min_warmup_time=0.5")
        with subprocess.Popen(
            command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True
        ) as run:
            next(line for line in run.stdout if line.startswith(BASELINE))
            run.kill()
        partial = self.results()
        self.assertEqual(names(partial["benchmarks"])[0], FUSED)
        self.assertEqual(len(partial["benchmarks"]) // 6 + len(partial["skipped"]), 6)
        cases = len(partial["benchmarks"]) // 12  # A half-finished one runs again.
        self.assertEqual({row["reason"] for row in partial["skipped"]}, {"interrupted"})
        self.assertEqual(older.read_text(), "older results")

        printed = self.run_program(*flags, "--resume", "--benchmark_format=json").stdout
        whole = self.results()
        self.assertEqual(strict_json(printed), whole)
        self.assertEqual(whole["benchmarks"][: 12 * cases], partial["benchmarks"][: 12 * cases])
        self.assertEqual(whole["samples"][: 4 * cases], partial["samples"][: 4 * cases])
        self.assertEqual((len(whole["benchmarks"]), len(whole["samples"])), (36, 12))
        self.assertEqual(whole["skipped"], [])
        self.assertFalse(older.exists())

        self.out.write_bytes(self.out.read_text().replace("\n", "\r\n").encode("utf-8-sig"))
        self.run_program(*flags, "--resume")
        self.assertEqual(self.results()["benchmarks"], whole["benchmarks"])

    def test_a_half_finished_case_runs_again_unless_a_limit_leaves_it_out(self):
        flags = [*ONE_CASE, "--statistics", "--resume"]
        self.run_program(*flags, "--benchmark_filter=^NvFuserScheduler_BatchNorm_fp32")
        (alone,) = self.results()["benchmarks"]
        self.assertEqual([alone[f"speedup{end}"] for end in ("", "_low", "_high")], [0, 0, 0])

        self.run_program(*flags, "--max_bytes=1KiB")
        self.assertEqual(self.results()["benchmarks"], [alone])
        self.assertEqual(names(self.results()["skipped"]), [BASELINE])

        self.run_program(*flags)
        results = self.results()
        self.assertEqual(names(results["benchmarks"]), [FUSED, BASELINE])
        self.assertEqual((names(results["samples"]), results["skipped"]), ([FUSED, BASELINE], []))
        self.assertGreater(results["benchmarks"][0]["speedup"], 0)

    def test_a_failed_row_stays_failed_and_a_skipped_one_gets_another_chance(self):
        flags = ["--benchmark_filter=(Throws|Right)_BatchNorm", "--shapes=4x6x8,8x6x8", "--resume"]
        self.run_program(*flags, "--max_bytes=16KiB", program=PLANTED, status=1)
        first = self.results()
        self.assertEqual(
            [len(first[key]) for key in ("benchmarks", "failures", "skipped")], [1, 1, 2]
        )
        self.run_program(*flags, "--benchmark_filter=Right_BatchNorm", program=PLANTED, status=1)
        self.assertEqual(len(self.results()["benchmarks"]), 2)
        self.assertEqual(self.results()["failures"], first["failures"])
        self.assertEqual(
            names(self.results()["skipped"]), ["Throws_BatchNorm_fp32/8/6/8/manual_time"]
        )

    def test_a_file_of_an_earlier_commit_is_refused_for_its_commit_alone(self):
        flags = [
            "--benchmark_filter=BiasGelu_fp32",
            "--shapes=4x8,4096x4096",
            "--max_bytes=1MiB",
            "--benchmark_min_time=3x",
            "--benchmark_repetitions=2",
            "--statistics",
        ]
        self.run_program(*flags)
        context = self.results()["context"]

        def with_this_runs(text, *keys):
            for key in keys:
                (stored,) = re.findall(f'"{key}": ".*"', text)
                text = text.replace(stored, f'"{key}": {json.dumps(context[key])}')
            return text

        machine = ["device", "device_name", "kernel_compiler", "threads"]
        versions = [f"{part}_version" for part in ("cuda", "cudnn", "driver", "libtorch")]
        earlier = with_this_runs(RELEASED.read_text(), *machine, *versions)
        self.out.write_text(earlier)
        refusal = self.run_program(*flags, "--resume", status=2).stderr
        self.assertIn("its nvfuser_bench_commit is '17d09cc", refusal)

        self.out.write_text(with_this_runs(earlier, "nvfuser_bench_commit"))
        self.assertIn("keeping 2 rows", self.run_program(*flags, "--resume").stderr)
        for section in ("benchmarks", "failures", "skipped", "axes", "samples"):
            # As text, so that the order of keys and the types of numbers count too.
            kept, stored = self.results()[section], strict_json(earlier)[section]
            self.assertEqual(json.dumps(kept), json.dumps(stored))

    def test_a_number_that_is_not_finite_is_kept_as_google_benchmark_writes_it(self):
        self.run_program(*ONE_CASE)
        results = self.results()
        results["benchmarks"][0] |= {"real_time": float("nan"), "cpu_time": float("inf")}
        self.out.write_text(json.dumps(results))
        self.run_program(*ONE_CASE, "--resume")
        self.assertRegex(self.out.read_text(), r'"real_time": NaN,\s+"cpu_time": Infinity,')

    def test_a_file_that_does_not_fit_is_refused_and_kept(self):
        self.run_program(*ONE_CASE)
        good = self.out.read_text()
        for text, flags, cause in [
            (good, ["--cache=warm"], "its cache is 'cold'"),
            (good, ["--shard=0/2"], "its shard is ''"),
            (good[:-40], [], "cut short"),
            ('{"traceEvents": []}', [], "no results of nvfuser_bench"),
            ("name,time", [], "expected JSON"),
            ("[1]", [], "no results of nvfuser_bench"),
            (good.replace('"skipped": [', '"skipped": [1'), [], '"skipped" is no list of objects'),
        ]:
            self.out.write_text(text)
            refusal = self.run_program(*ONE_CASE, "--resume", *flags, status=2).stderr
            self.assertRegex(refusal, f"out.json.*{cause}")
            self.assertEqual(self.out.read_text(), text)
