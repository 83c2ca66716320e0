"""Operator rows, Chrome traces and NVTX ranges."""

import csv
import unittest
from collections import Counter, defaultdict

from program import BASELINE, BUILD, FUSED, ONE_CASE, ProgramTest, names, strict_json

MODEL = [
    "--model=simple_model",
    "--aot_autograd",
    "--axis=batch=2",
    "--steps=3",
    "--warmup_steps=1",
]
EAGER = "Eager_Model_simple_model_fp32/2/manual_time"
AOT = "AOT_Autograd_Model_simple_model_fp32/2/manual_time"
RECORDER = BUILD / "tests" / "libnvtx_recorder.so"


class Operators(ProgramTest):
    def operators(self, row):
        prefix = f"{row}/operator_"
        rows = self.results()["benchmarks"]
        return {r["name"].removeprefix(prefix): r for r in rows if r["name"].startswith(prefix)}

    def test_generated_kernels_take_the_place_of_operators(self):
        done = self.run_program(*MODEL, "--limit_operator_results=1000")
        eager, fused = self.operators(EAGER), self.operators(AOT)
        replaced = {"aten::relu", "aten::threshold_backward", "aten::_fused_sgd_"}
        self.assertLessEqual(replaced, eager.keys())
        self.assertFalse(replaced & fused.keys())
        self.assertEqual(fused["fused_pointwise_parameter"]["profiled_calls"], 2)
        self.assertEqual(eager["aten::addmm"]["iterations"], 5)
        p90s = [row["profiled_p90_us"] for row in eager.values()]
        self.assertEqual(p90s, sorted(p90s, reverse=True))
        self.assertRegex(done.stdout, r"\noperator_aten::addmm +\| Malloc retries .* n/a\n")

    def test_repetitions_get_one_list_and_csv_its_columns(self):
        flags = [*ONE_CASE, "--limit_operator_results=1", "--benchmark_repetitions=2"]
        done = self.run_program(*flags, "--benchmark_format=csv")
        listed = [name for name in names(self.results()["benchmarks"]) if "/operator_" in name]
        self.assertEqual([name.split("/operator_")[0] for name in listed], [FUSED, BASELINE])
        printed = names(csv.DictReader(done.stdout.splitlines()))
        self.assertEqual(printed, names(self.results()["benchmarks"]))

    def test_a_target_that_never_ran_gets_near_matches(self):
        done = self.run_program(*MODEL, "--target_operators=aten::relu,aten::admm")
        self.assertEqual(list(self.operators(EAGER)), ["aten::relu"])
        self.assertIn("'aten::admm' never ran; near it are aten::addmm", done.stderr)
        self.assertNotIn("'aten::relu'", done.stderr)


class Traces(ProgramTest):
    def test_one_chrome_trace_holds_every_row(self):
        trace = self.folder / "a 'trace'.json"
        self.run_program(*ONE_CASE, f"--trace_out={trace}")
        counts = Counter(names(strict_json(trace.read_text())["traceEvents"]))
        self.assertEqual([counts[name] for name in (FUSED, BASELINE, "iteration")], [1, 1, 10])
        self.assertEqual((counts["harness::flush"], counts["aten::native_batch_norm"]), (10, 5))
        self.assertEqual(names(self.results()["benchmarks"]), [FUSED, BASELINE])

    def test_a_trace_that_cannot_be_written_is_refused_first(self):
        for path, words in ((self.folder, "cannot write"), (self.out, "the same file")):
            self.assertIn(
                words, self.run_program(*ONE_CASE, f"--trace_out={path}", status=2).stderr
            )
            self.assertFalse(self.out.exists())


@unittest.skipUnless(RECORDER.exists(), "this build has no NVTX")
class Nvtx(ProgramTest):
    def paths(self, *flags):
        """How often each range was pushed, by the ranges around it."""
        done = self.run_program(*flags, env={"NVTX_INJECTION64_PATH": str(RECORDER)})
        stacks, paths = defaultdict(list), Counter()
        for line in done.stderr.splitlines():
            if line.startswith("nvtx "):
                _, thread, _, *name = line.split(" ", 3)
                if name:
                    stacks[thread] += name
                    paths[tuple(stacks[thread])] += 1
                else:
                    stacks[thread].pop()
        self.assertFalse(any(stacks.values()))
        return paths

    def test_ranges_nest_from_the_row_to_the_kernel(self):
        paths = self.paths(*MODEL, "--profile_with_nvtx", "--device=cpu")
        self.assertEqual({path[0] for path in paths}, {"harness::prepare", EAGER, AOT})
        self.assertEqual(paths[EAGER, "iteration", "forward", "aten::linear", "aten::addmm"], 3)
        self.assertEqual(paths[AOT, "iteration", "backward"], 3)
        self.assertEqual(paths[AOT, "iteration", "optimizer", "fused_pointwise_parameter"], 6)
        self.assertEqual(self.results()["context"]["profiled"], "nvtx")

    def test_profile_once_makes_one_call_without_a_flush(self):
        paths = self.paths(*ONE_CASE, "--profile_once")
        within = {path[1]: count for path, count in paths.items() if path[:-1] == (FUSED,)}
        self.assertEqual(within, {"iteration": 1})

    def test_without_the_flag_there_are_none(self):
        self.assertFalse(self.paths(*ONE_CASE))
