"""A wrong result has no time, and the other rows still run."""

from program import FUSED, PLANTED, ProgramTest, names


class PlantedFaults(ProgramTest):
    def run_planted(self, pattern, *flags, status):
        return self.run_program(
            f"--benchmark_filter={pattern}",
            "--benchmark_min_time=3x",
            *flags,
            program=PLANTED,
            status=status,
        )

    def test_each_fault_fails_alone(self):
        printed = self.run_planted("_BatchNorm_(fp32|bf16)", "--shapes=4x6x8", status=1).stdout
        expected = {
            "Zeros": " is 0 but",
            "OneNan": "y[1, 2, 3, 4] is nan",
            "FivePercentOff": "wrong result: y[",
            "UnwrittenTail": "y[3, 5, 7, 5] is ",
            "StaleStatistics": "wrong result: running_mean[",
            "OverwritesInput": "wrote to an input",
            "Throws": 'a "quoted"\n\x01 reason',
        }
        results = self.results()
        reasons = {row["name"].split("_")[0]: row["reason"] for row in results["failures"]}
        self.assertEqual(reasons.keys(), expected.keys())
        for prefix, words in expected.items():
            self.assertIn(words, reasons[prefix])
            self.assertIn(prefix, printed.split("FAILED")[1])
        timed = {name.split("_")[0] for name in names(results["benchmarks"])}
        self.assertEqual(timed, {"NvFuserScheduler", "Baseline", "Right"})
        self.assertIn(FUSED, names(results["benchmarks"]))

    def test_each_backward_fault_fails_alone(self):
        pattern = "(AddLayerNorm_BWD_fp32|BnAddRelu_BWD_fp16|_LayerNorm_BWD_bf16)"
        self.run_planted(pattern, "--shapes=20x4096,4x6x8", status=1)
        expected = {
            "HalvedResidual": "grad_residual[",
            "ZeroWeight": "grad_weight[",
            "OtherMask": "grad_x[",
            "KeepsAll": "keeps 1 of the elements",
            "NoRelu": "relu_mask_0 is wrong",
            "SkipsStatistics": "grad_x[",
        }
        results = self.results()
        reasons = {row["name"].split("_")[0]: row["reason"] for row in results["failures"]}
        self.assertEqual(reasons.keys(), expected.keys())
        for prefix, words in expected.items():
            self.assertIn(words, reasons[prefix])
        timed = {name.split("_")[0] for name in names(results["benchmarks"])}
        self.assertEqual(timed, {"NvFuserScheduler", "Baseline", "Right"})

    def test_the_documented_example_passes_both_ways(self):
        self.run_planted("GroupNormSilu", "--shapes=3x4x5x9", status=0)
        self.assertEqual(len(self.results()["benchmarks"]), 8)

    def test_a_failure_in_a_later_repetition_drops_the_whole_row(self):
        self.run_planted("^Tires", "--shapes=4x6x8", "--benchmark_repetitions=3", status=1)
        self.assertEqual(self.results()["benchmarks"], [])
        self.assertEqual(len(self.results()["failures"]), 1)

    def test_an_inaccurate_baseline_keeps_its_time_and_says_so(self):
        self.run_planted("Double", status=0)
        baseline = self.results()["benchmarks"][1]
        self.assertEqual(baseline["label"], "ATen (inaccurate)")
        self.assertAlmostEqual(baseline["max_error"], 0.05, 4)

    def test_a_fusion_may_refuse_shapes_smaller_than_its_own(self):
        self.run_planted("LongRow", status=0)
        self.assertEqual(len(self.results()["benchmarks"]), 2)

    def test_verify_false_skips_the_check(self):
        self.run_planted("^Zeros_BatchNorm_fp32", "--shapes=4x6x8", "--verify=false", status=0)
        self.assertEqual(len(self.results()["benchmarks"]), 1)
