"""Shards, and runs that are killed and resumed."""

import subprocess
from pathlib import Path

from program import FUSED, ONE_CASE, PLANTED, ProgramTest, names, strict_json

TOOLS = Path(__file__).parents[2] / "scripts" / "tools"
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
            next(line for line in run.stdout if line.startswith(FUSED))
            run.kill()
        partial = self.results()
        finished = len(partial["benchmarks"])
        self.assertEqual(names(partial["benchmarks"])[0], FUSED)
        self.assertEqual(finished // 6 + len(partial["skipped"]), 6)
        self.assertEqual({row["reason"] for row in partial["skipped"]}, {"interrupted"})
        self.assertEqual(older.read_text(), "older results")

        printed = self.run_program(*flags, "--resume", "--benchmark_format=json").stdout
        whole = self.results()
        self.assertEqual(strict_json(printed), whole)
        self.assertEqual(whole["benchmarks"][:finished], partial["benchmarks"])
        self.assertEqual(whole["samples"][:2], partial["samples"][:2])
        self.assertEqual((len(whole["benchmarks"]), len(whole["samples"])), (36, 12))
        self.assertEqual(whole["skipped"], [])
        self.assertFalse(older.exists())

        self.out.write_bytes(self.out.read_text().replace("\n", "\r\n").encode("utf-8-sig"))
        self.run_program(*flags, "--resume")
        self.assertEqual(self.results()["benchmarks"], whole["benchmarks"])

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

    def test_a_file_that_does_not_fit_is_refused_and_kept(self):
        self.run_program(*ONE_CASE)
        good = self.out.read_text()
        for text, flags, cause in [
            (good, ["--cache=warm"], "its cache is 'cold'"),
            (good, ["--shard=0/2"], "its shard is ''"),
            (good[:-40], [], "cut short"),
            ('{"traceEvents": []}', [], "no results of nvfuser_bench"),
            ("name,time", [], "expected JSON"),
        ]:
            self.out.write_text(text)
            refusal = self.run_program(*ONE_CASE, "--resume", *flags, status=2).stderr
            self.assertRegex(refusal, f"out.json.*{cause}")
            self.assertEqual(self.out.read_text(), text)
