"""Files as users save them, files that are none of ours, and what the commands write."""

import csv
import json
from pathlib import Path

from files import HOSTILE, ToolTest, absence, aggregate, baseline, fused, paired, row

STORED = Path(__file__).parent / "format_1.json"


class Reading(ToolTest):
    def times(self, path):
        return {each["name"]: each["real_time"] for each in self.exported(path)["benchmarks"]}

    def test_encodings_line_ends_and_nan(self):
        path = self.file([row("µ", 2), aggregate("µ", "cv", float("nan"), max_error=float("inf"))])
        text = path.read_text().replace("\\u00b5", "µ").replace("\n", "\r\n")
        for encoding in ("utf-8", "utf-8-sig", "utf-16"):
            path.write_bytes(text.encode(encoding))
            self.assertEqual(self.times(path), {"µ": 2})

    def test_time_units(self):
        units = {"ns": 2e6, "us": 2e3, "ms": 2, "s": 2e-3}
        path = self.file([row(unit, time, time_unit=unit) for unit, time in units.items()])
        self.assertEqual(self.times(path), dict.fromkeys(units, 2000))

    def test_repetitions_aggregates_and_complexity_rows(self):
        rows = [row("a", time) for time in (1, 9, 2)] + [aggregate("a", "mean", 4)]
        rows += [aggregate("b", "mean", 7), aggregate("b", "median", 5), aggregate("b", "cv", 0.1)]
        rows += [{"name": "c_BigO", "run_type": "aggregate", "aggregate_name": "BigO"}]
        self.assertEqual(self.times(self.file(rows)), {"a": 2, "b": 5})

    def test_numbers_that_were_saved_as_text(self):
        clean = row("7", 2.5, bytes=4000, roofline=0.5, throttled=0, disturbed=1, label="12")
        texts = {key: str(value) for key, value in clean.items()}
        texts |= {"error_occurred": "false", "disturbed": True, "max_error": "NaN"}
        self.assertEqual(self.exported(self.file([texts])), self.exported(self.file([clean])))
        unclear = self.file([row("a", 1, bytes="4,000"), row("b", 1, bytes="4 kB")])
        said = self.tool("export", unclear, "-o", self.folder / "out.csv")
        self.assertRegex(said, r"\A.*'bytes' is left out .* '4,000' in 'a'\n\Z")

    def test_a_stored_file_of_format_1_opens_whole(self):
        stored = json.loads(STORED.read_text())
        medians = [each for each in stored["benchmarks"] if each.get("aggregate_name") == "median"]
        exported = self.exported(STORED)
        self.assertEqual(len(medians), 2)
        for before, after in zip(medians, exported["benchmarks"], strict=True):
            self.assertEqual(before["run_name"], after["name"])
            for key in ("real_time", "bytes", "roofline", "peak_bytes", "max_us"):
                self.assertAlmostEqual(before[key], after[key])
        for key in ("context", "skipped", "axes"):
            self.assertEqual(stored[key], exported[key])

    def test_every_command_names_the_file_and_the_cause_and_keeps_its_output(self):
        good = self.file([row("a", 1)])
        bad = self.folder / "bad.json"
        out = self.folder / "out.json"
        out.write_text("earlier")
        for content, cause in [
            (b"", "empty"),
            (good.read_bytes()[:-30], "truncated"),
            (b"name,iterations\na,1\n", "not JSON"),
            (b"\x1f\x8b\x08\xff", "not JSON"),
            (b"[" * 100_000, "not JSON"),
            (b'{"traceEvents": []}', "no 'benchmarks'"),
            (b'{"benchmarks": [1]}', "no list of named rows"),
            (b'{"benchmarks": [{"name": "a", "stats": {}}]}', "'a' has no 'real_time'"),
            (good.read_bytes().replace(b'"us"', b'"min"'), "time unit 'min'"),
            (good.read_bytes().replace(b'"1"', b'"2"'), "newer"),
        ]:
            bad.write_bytes(content)
            commands = [[name, bad, "-o", out] for name in ("report", "merge", "export")]
            for command in [*commands, ["compare", good, bad]]:
                self.assertRegex(self.tool(*command, status=2), f"bad.json.*{cause}")
                self.assertEqual(out.read_text(), "earlier")

    def test_an_output_is_never_an_input(self):
        path = self.file([row("a", 1)])
        for command in ("report", "merge", "export"):
            self.assertIn("also an input", self.tool(command, path, "-o", path, status=2))


class Export(ToolTest):
    def table(self, path):
        self.tool("export", path, "-o", self.folder / "out.csv")
        with (self.folder / "out.csv").open(newline="") as file:
            return list(csv.DictReader(file))

    def test_the_table_pairs_variants_and_lists_rows_without_a_time(self):
        rows = [row(fused(), 10), row(baseline(), 30), row("My_Own_Norm_fp32/8/manual_time", 60)]
        table = self.table(self.file(rows, failures=absence(fused(9), "wrong")))
        self.assertEqual(
            [(each["status"], each["variant"], each["speedup"], each["reason"]) for each in table],
            [
                ("ok", "NvFuserScheduler", "3.0", ""),
                ("ok", "Baseline", "", ""),
                ("ok", "My_Own", "0.5", ""),
                ("failed", "", "", "wrong"),
            ],
        )

    def test_speedups_keep_their_intervals_and_one_disturbed_repetition_marks_a_row(self):
        rows = [row(fused(), 10, **paired(2.5, 2, 4, disturbed)) for disturbed in (0, 1, 0)]
        rows += [row(baseline(), 30, **paired(1, 1, 1)), row(fused(9), 5, **paired(0, 0, 0))]
        rows += [aggregate(fused(7), "mean", 5, disturbed=0.2)]
        rows += [aggregate(fused(7), "median", 5, disturbed=0)]
        path = self.file(rows)
        keys = paired(0, 0, 0)
        self.assertEqual(
            [[each[key] for key in keys] for each in self.table(path)],
            [["2.5", "2", "4", "1"], ["", "", "", "0"], ["", "", "", "0"], ["", "", "", "1"]],
        )
        self.assertEqual((self.folder / "out.csv").read_text().count(",speedup,"), 1)
        entry = self.exported(path)["benchmarks"][0]
        self.assertEqual({key: entry[key] for key in keys}, paired(2.5, 2, 4, 1))

    def test_no_cell_is_a_formula(self):
        rows = [row(name, 1, label="@SUM(A1)", **{"-x": -1}) for name in HOSTILE]
        table = self.table(self.file(rows, skipped=absence("+a", "\t=b")))
        self.assertEqual([each["name"] for each in table], [HOSTILE[0], "'=1+1", HOSTILE[2], "'+a"])
        self.assertEqual((table[1]["label"], table[1]["'-x"]), ("'@SUM(A1)", "-1"))
        self.assertEqual(table[3]["reason"], "'\t=b")


class Merge(ToolTest):
    def shard(self, index, context=None, **sections):
        place = {"shard": f"{index}/3", "shard_plan": "abc"} | (context or {})
        entry = row(fused(index), 1, family_index=index, **paired(2, 1, 3, index % 2))
        return self.file([entry], place, **sections)

    def merge(self, *words, status=0):
        return self.tool("merge", *words, "-o", self.folder / "whole.json", status=status)

    def test_rows_come_back_in_order(self):
        self.merge(self.shard(2, failures=absence("x")), self.shard(0), self.shard(1))
        whole = json.loads((self.folder / "whole.json").read_text())
        self.assertEqual([each["name"] for each in whole["benchmarks"]], [*map(fused, range(3))])
        self.assertLessEqual(paired(2, 1, 3, 1).items(), whole["benchmarks"][1].items())
        self.assertEqual(whole["failures"], absence("x"))
        self.assertNotIn("shard", whole["context"])

    def test_shards_may_differ_in_the_empty_kernels_time(self):
        shards = (self.shard(index, {"empty_kernel_us": f"{index}.50"}) for index in range(3))
        self.assertNotIn("differs", self.merge(*shards))
        whole = json.loads((self.folder / "whole.json").read_text())
        self.assertEqual(whole["context"]["empty_kernel_us"], "0.50")

    def test_what_does_not_belong_is_refused(self):
        two = self.shard(0), self.shard(1)
        for last, cause in [
            ([], "missing shard 2/3"),
            ([self.shard(1)], "shard 1/3 is repeated"),
            ([two[0]], "shard 0/3 is repeated"),
            ([self.shard(2, {"device_name": "Other"})], "different devices"),
            ([self.shard(2, {"nvfuser_bench_commit": "f00"})], "different builds"),
            ([self.shard(2, {"shard_plan": "def"})], "not shards of one run"),
            ([self.shard(2, skipped=absence("x", "interrupted"))], "unfinished"),
        ]:
            self.assertIn(cause, self.merge(*two, *last, status=2))
        self.assertFalse((self.folder / "whole.json").exists())
        self.assertIn("missing shard 2/3", self.merge(*two, "--allow-missing"))
