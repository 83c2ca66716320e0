"""The verdicts and exit status of the regression gate."""

import json
import random
import sys

from files import HOSTILE, ToolTest, absence, aggregate, baseline, fused, row


def repeated(name, times):
    return [row(name, time) for time in times]


class Verdicts(ToolTest):
    def compare(self, old, new, *flags, status=0):
        return self.tool("compare", self.file(old), self.file(new), "--all", *flags, status=status)

    def test_each_verdict(self):
        old = [row(name, 100) for name in "abcd"]
        new = [row("a", 1000), row("b", 50), row("c", 102), row("d", 120, noise=0.9), row("e", 1)]
        printed = self.compare(old, new, status=1)
        for line in ("slower +a .*[+]900.0%", "faster +b", "same +c", "too noisy +d", "added +e"):
            self.assertRegex(printed, f"(?m)^{line}")
        self.assertIn(f"{(10 * 0.5 * 1.02 * 1.2) ** 0.25 - 1:+.1%}", printed)

    def test_the_threshold_decides(self):
        self.compare([row("a", 100)], [row("a", 110)], status=1)
        self.compare([row("a", 100)], [row("a", 110)], "--threshold", "15%")

    def test_repetitions_reveal_what_samples_hide(self):
        old, new = repeated("a", [100, 140, 80]), repeated("a", [120, 90, 150])
        self.assertIn("1 too noisy", self.compare(old, new))

    def test_one_stall_does_not_hide_a_slowdown(self):
        old, new = repeated("a", [100, 101, 99, 100, 900]), repeated("a", [125, 126, 124, 125, 127])
        self.compare(old, new, status=1)

    def test_many_unchanged_rows_raise_few_alarms_and_hide_no_slowdown(self):
        draw = random.Random(1)

        def noisy(slowed=1):
            return [
                row(f"r{index}", draw.lognormvariate(0, 0.06) * (slowed if index == 0 else 1))
                for index in range(300)
                for _ in range(3)
            ]

        for _ in range(5):
            self.compare(noisy(), noisy())
        self.assertRegex(self.compare(noisy(), noisy(2), status=1), "(?s)slower +r0 .*1 slower")

    def test_drift_between_runs_is_no_regression_and_regressions_are_no_drift(self):
        def run(ours, theirs):
            return [
                row(name(size), 100 * factor(size))
                for size in range(40)
                for name, factor in ((fused, ours), (baseline, theirs))
            ]

        def steady(size):
            return 1

        def both_ways(size):
            return 1.15 ** (size % 5 - 2)

        old = run(steady, steady)
        self.assertIn("moved both ways", self.compare(old, run(both_ways, both_ways)))
        self.assertIn("16 slower", self.compare(old, run(both_ways, steady), status=1))
        all_slower = run(lambda size: 1.2 + size, lambda size: 1.2 + size)
        self.assertIn("80 slower", self.compare(old, all_slower, status=1))

    def test_a_row_without_spread_is_judged_by_the_threshold(self):
        plain = [[row("BM_a/8", time, noise=None)] for time in (100, 1000)]
        self.assertIn("no spread is recorded", self.compare(*plain, status=1))

    def test_aggregates_alone_give_a_time_and_a_spread(self):
        def summary(time, deviation):
            kinds = {"mean": 999, "median": time, "stddev": deviation, "cv": 0.01}
            return [aggregate("a", kind, value) for kind, value in kinds.items()]

        self.assertIn("+30.0%", self.compare(summary(100, 1), summary(130, 1), status=1))
        self.assertIn("1 too noisy", self.compare(summary(100, 40), summary(130, 40)))

    def test_relative_cancels_drift_and_takes_the_fastest_baseline(self):
        def run(ours, aten, cudnn):
            library = baseline(family="Norm_cuDNN_fp32")
            return [row(fused(), ours), row(baseline(), aten), row(library, cudnn)]

        self.assertIn("--relative", self.compare(run(10, 40, 20), run(15, 60, 30), status=1))
        self.assertIn("2.00x", self.compare(run(10, 40, 20), run(15, 60, 30), "--relative"))
        self.compare(run(10, 40, 20), run(15, 60, 20), "--relative", status=1)
        refusal = self.compare([row("a", 1)], [row("a", 1)], "--relative", status=2)
        self.assertIn("needs Baseline_ rows", refusal)

    def test_a_disturbed_row_is_neither_a_regression_nor_a_pass(self):
        old = [row("a", 100), row("b", 100, disturbed=1), row("c", 100)]
        new = [row("a", 1000, disturbed=1), row("b", 100), row("c", 102)]
        printed = self.tool("compare", self.file(old), self.file(new))
        self.assertRegex(printed, "(?m)^disturbed +a .*[+]900.0% +in the new run")
        self.assertRegex(printed, "(?m)^disturbed +b .*in the old run")
        self.assertIn("neither passed nor failed", printed)
        self.assertIn(
            "No proven regression: 2 disturbed, 1 same. Geometric mean of time: +2.0%", printed
        )
        self.assertIn("No verdict", self.compare(old[:2], new[:2]))
        self.assertRegex(
            self.compare(old, new, "--markdown"), r"(?s)\| disturbed \| `a`.*<details>"
        )

    def test_disturbed_repetitions_are_left_out_if_two_others_remain(self):
        old, stalls = repeated("a", [100, 101]), [row("a", 900, disturbed=1)] * 3
        printed = self.compare(old, repeated("a", [100, 101]) + stalls)
        self.assertRegex(printed, "(?s)same +a .*without the repetitions that were disturbed")
        self.compare(old, repeated("a", [150, 151]) + stalls, status=1)
        self.assertIn("1 disturbed", self.compare(old, [row("a", 100), *stalls]))

    def test_relative_takes_the_speedups_of_the_rounds_and_their_intervals(self):
        def run(speedup, reach, **marks):
            ends = {"speedup_low": speedup / reach, "speedup_high": speedup * reach}
            ours = row(fused(), 10, noise=0.9, speedup=speedup, **ends)
            return [ours, row(baseline(), 20, noise=0.9, **marks)]

        printed = self.compare(run(2, 1.01), run(1.6, 1.01), "--relative", status=1)
        self.assertRegex(printed, "slower .*2.00x.*1.60x +[+]25.0%")
        self.assertIn("1 too noisy", self.compare(run(2, 1.01), run(1.6, 1.5), "--relative"))
        marked = run(1.6, 1.01, disturbed=1)
        self.assertIn("1 disturbed", self.compare(run(2, 1.01), marked, "--relative"))

    def test_a_row_that_lost_its_time(self):
        kept = [row("a", 1)]
        old = self.file([*kept, row("b", 1)])
        for verdict, new, allowed_status in [
            ("failed", self.file(kept, failures=absence("b")), 1),
            ("failed", self.file([*kept, row("b", 0, error_occurred=True)]), 1),
            ("failed", self.file([*kept, row("b", float("nan"))]), 1),
            ("skipped", self.file(kept, skipped=absence("b")), 0),
            ("skipped", self.file([*kept, row("b", 0, skipped=True)]), 0),
            ("missing", self.file(kept), 0),
        ]:
            self.assertRegex(self.tool("compare", old, new, status=1), f"(?m)^{verdict} +b ")
            self.tool("compare", old, new, "--allow-missing", status=allowed_status)
            self.assertRegex(self.tool("compare", new, old), "(?m)^added +b ")

    def test_files_with_nothing_in_common_never_pass(self):
        self.compare([row("a", 1)], [row("b", 1)], status=1)
        self.compare([row("a", 1)], [row("b", 1)], "--allow_missing", status=2)

    def test_other_conditions_are_refused_or_warned_of(self):
        rows = [row("a", 1)]
        old = self.file(rows, {"threads": "2"})
        for key in ("device", "device_name", "cache"):
            new = self.file(rows, {key: "other"})
            self.assertIn(f"{key} differs", self.tool("compare", old, new, status=2))
            self.assertIn(f"{key} differs", self.tool("compare", old, new, "--allow-mismatch"))
        printed = self.tool("compare", old, self.file([row("a", 1, throttled=1)], {"threads": "8"}))
        self.assertIn("Warning: threads differs: 2, then 8", printed)
        self.assertIn("Warning: the GPU was throttled: a", printed)

    def test_runs_may_differ_in_the_empty_kernels_time(self):
        old, new = (self.file([row("a", 1)], {"empty_kernel_us": time}) for time in ("1", "2"))
        self.assertNotIn("differs", self.tool("compare", old, new))

    def test_markdown_keeps_names_as_text(self):
        old, new = ([row(name, time) for name in HOSTILE] for time in (1, 2))
        printed = self.compare(old, new, "--markdown", status=1)
        lines = [line for line in printed.splitlines() if line.startswith("| slower")]
        self.assertEqual([line.count("|") for line in lines], [6] * 3)
        self.assertIn("`=1+1`", printed)
        self.assertIn("&#60;script&#62;", printed)
        self.assertNotRegex(printed, "<script|@here|c[*]d")

    def test_markdown_fits_a_comment(self):
        old, new = ([row(fused(size), time) for size in range(2000)] for time in (1, 2))
        printed = self.compare(old, new, "--markdown", status=1)
        self.assertLess(len(printed), 65536)
        self.assertIn(f"{2000 - printed.count('| slower')} more rows", printed)


PROGRAM = """#!{python} -S
import json, sys
with open({log!r}, "a+") as log:
    print({name!r}, *sys.argv[1:], file=log)
    log.seek(0)
    call = sum(line.startswith({name!r}) for line in log) - 1
out = next(flag for flag in sys.argv if flag.startswith("--benchmark_out=")).split("=", 1)[1]
rows = {rows}
json.dump(dict(benchmarks=[rows[call % len(rows)]]), open(out, "w"))
"""


class Programs(ToolTest):
    def program(self, name, times, disturbed=0):
        path = self.folder / name
        log = str(self.folder / "log")
        rows = [row("a", time, disturbed=int(i < disturbed)) for i, time in enumerate(times)]
        path.write_text(PROGRAM.format(python=sys.executable, log=log, name=name, rows=rows))
        path.chmod(0o755)
        return path

    def calls(self):
        return [line.split() for line in (self.folder / "log").read_text().splitlines()]

    def test_they_alternate_and_each_round_is_a_repetition(self):
        programs = self.program("old", [100, 101]), self.program("new", [200, 201])
        saved = self.folder / "saved"
        self.tool("compare", *programs, "--rounds=3", "--save", saved, "--", "--x=a", status=1)
        order = ["old", "new", "new", "old", "old", "new"]
        self.assertEqual([call[:2] for call in self.calls()], [[name, "--x=a"] for name in order])
        rows = json.loads((saved / "new.json").read_text())["benchmarks"]
        self.assertEqual([each["real_time"] for each in rows], [200, 201, 200])
        self.tool("compare", saved / "old.json", saved / "new.json", status=1)

    def test_doubt_buys_more_rounds(self):
        programs = self.program("old", [100, 130, 115]), self.program("new", [140, 180, 160])
        self.tool("compare", *programs, "--rounds=2", "--max-rounds=12", status=1)
        self.assertGreater(len(self.calls()), 4)

    def test_disturbed_rounds_are_made_up_for(self):
        old = self.program("old", [100])
        new = self.program("new", [900, 900, 900, 100, 100], disturbed=3)
        self.assertIn("No regression: 1 same", self.tool("compare", old, new, "--rounds=2"))
        self.assertEqual(len(self.calls()), 10)

    def test_a_program_that_refuses_is_quoted(self):
        broken = self.folder / "broken"
        broken.write_text("#!/bin/sh\necho unknown flag >&2\nexit 2\n")
        broken.chmod(0o755)
        self.assertIn("unknown flag", self.tool("compare", broken, broken, status=2))
        self.assertIn("two programs", self.tool("compare", broken, self.file([]), status=2))
