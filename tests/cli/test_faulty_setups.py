"""A family whose setup function is faulty fails its own rows, and no others."""

import os

from program import PLANTED, ProgramTest, names

FLAGS = ["--benchmark_filter=_Setup", "--benchmark_min_time=2x"]
REASONS = {
    "SetupUnknownAxis_fp32": "setup function of SetupUnknownAxis_fp32 failed",
    "SetupThrows_fp32": "no such key",
    "SetupNoOutput_fp32": "no output",
    "SetupBadInputs_fp32": "inputs function of SetupBadInputs_fp32 failed",
}


class FaultySetups(ProgramTest):
    def test_the_other_families_run(self):
        for more in (["--shard=0/1", f"--dump_kernels={self.folder}"], [], ["--resume"]):
            with self.subTest(more):
                self.run_program(*FLAGS, *more, program=PLANTED, status=1)
                results = self.results()
                self.assertEqual(
                    ["SetupRight" in name for name in names(results["benchmarks"])], [True] * 2
                )
                self.assertEqual(len(results["failures"]), 2 * len(REASONS))
                for row in results["failures"]:
                    self.assertIn(
                        REASONS[row["name"].split("/")[0].split("_", 1)[1]], row["reason"]
                    )

    def test_alone_it_is_a_failure_and_not_an_empty_run(self):
        for more in ([], ["--overheads"]):
            flags = ["--benchmark_filter=SetupThrows", *more]
            self.assertIn("no such key", self.run_program(*flags, program=PLANTED, status=1).stdout)

    def test_it_is_listed_and_stops_no_target(self):
        listed = self.run_program(*FLAGS, "--benchmark_list_tests", program=PLANTED).stdout
        self.assertEqual(len(listed.split()), 10)
        if os.environ.get("NVFUSER_BENCH_HAS_NVRTC") != "0":
            flags = [*FLAGS, "--target=sm_90", f"--dump_kernels={self.folder}"]
            done = self.run_program(*flags, program=PLANTED, status=1)
            self.assertRegex(done.stdout, r"SetupRight.* registers")
