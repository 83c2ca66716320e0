"""A wrong result has no time, and the other rows still run."""

from program import FUSED, PLANTED, ProgramTest, names

WRONG = "wrong result"
AFTER_TIMING = "after timing"
# The variants of planted_shortcuts.cpp, and what their failures must say.
SHORTCUTS = {
    "NoMaximum": AFTER_TIMING,
    "FixedMaximum": WRONG,
    "OneMaximumForAllRows": AFTER_TIMING,
    "MaximumStartsAtZero": AFTER_TIMING,
    "ClampedScores": AFTER_TIMING,
    "SmallWeightsSkipped": WRONG,
    "LastKeyLeftOut": r"grad_k\[0, ., 511, ",
    "LastValueLeftOut": r"grad_v\[0, ., 511, ",
    "OutputOff": "wrong result: y",
    "GradientOff": "wrong result: grad_[xq]",
    "WeightGradientOff": "wrong result: grad_.*weight",
    "NoEps": WRONG,
    "EpsOutsideTheRoot": WRONG,
    "OtherEps": WRONG,
    "VarianceOfHalfTheRow": WRONG,
    "UnbiasedVariance": WRONG,
    "DifferenceOfSquares": AFTER_TIMING,
    "KeepsItsAnswer": AFTER_TIMING,
    "KeepsItsWeight": AFTER_TIMING,
    "SameColumns": "of the elements at one index of 'hidden'|neighbours along 'row'",
    "WholeRows": "of the elements at one index of 'row'",
    "ShortPeriod": "repeats after 1009 elements",
    "OneNumberForTwo": "neighbours along 'hidden'",
    "SameMaskEachCall": "same as an earlier mask",
    "TanhGelu": WRONG,
    "SigmoidGelu": WRONG,
}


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
        stems = "(BiasDropoutAddLayerNorm_BWD_fp32|ResNet_BnAddRelu_BWD_fp16|LayerNorm_BWD_bf16)"
        expected = {
            "HalvedResidual": "grad_residual[",
            "ZeroWeight": "grad_weight[",
            "OtherMask": "grad_x[",
            "KeepsAll": "keeps 1 of the elements",
            "NoRelu": "relu_mask_0 is wrong",
            "SkipsStatistics": "grad_x[",
        }
        prefixes = "|".join([*expected, "NvFuserScheduler", "Baseline", "Right"])
        self.run_planted(f"^({prefixes})_{stems}", "--shapes=20x4096,4x6x8", status=1)
        results = self.results()
        reasons = {row["name"].split("_")[0]: row["reason"] for row in results["failures"]}
        self.assertEqual(reasons.keys(), expected.keys())
        for prefix, words in expected.items():
            self.assertIn(words, reasons[prefix])
        timed = {name.split("_")[0] for name in names(results["benchmarks"])}
        self.assertEqual(timed, {"NvFuserScheduler", "Baseline", "Right"})

    def assert_shortcuts_fail(self, stems, shapes, unseen=None):
        """All fail but the variants named Right, and the rows that match `unseen`."""
        pattern = f"^({'|'.join(['Right', *SHORTCUTS])})_({stems})_(fp32|fp16|bf16)/"
        self.run_planted(pattern, f"--shapes={shapes}", status=1)
        results = self.results()
        for name in names(results["benchmarks"]):
            self.assertRegex(name, f"^(Right|{unseen})" if unseen else "^Right")
        for failure in results["failures"]:
            self.assertRegex(failure["reason"], SHORTCUTS[failure["name"].split("_")[0]])

    def test_shortcuts_in_norms_fail(self):
        unseen = "DifferenceOfSquares.*16/|UnbiasedVariance.*bf16"
        self.assert_shortcuts_fail("(RMS|Layer)Norm(_BWD)?", "48x256", unseen)

    def test_shortcuts_in_softmax_and_attention_fail(self):
        stems = "Softmax(_BWD)?_Inner|Attention(_BWD)?"
        self.assert_shortcuts_fail(stems, "256x48,1x2x128x32")

    def test_a_causal_gradient_without_its_last_row_fails(self):
        self.assert_shortcuts_fail("Attention_Causal_BWD", "1x2x512x64")

    def test_masks_that_are_not_random_fail(self):
        self.assert_shortcuts_fail("BiasDropoutAddLayerNorm(_BWD)?", "48x256")

    def test_shortcuts_in_activations_and_layers_fail(self):
        unseen = "TanhGelu_(BiasGelu_fp16|.*bf16)"
        self.assert_shortcuts_fail("BiasGelu(_BWD)?|FeedForward_BWD", "48x256,2x32x64", unseen)

    def test_the_second_pass_samples_a_large_case(self):
        self.assert_shortcuts_fail("RMSNorm|Softmax_Inner", "1031x1031")

    def test_mistakes_in_a_setup_function_are_blamed_on_it(self):
        self.run_planted("Uncast|Misspelt", status=1)
        reasons = {row["name"].split("/")[0]: row["reason"] for row in self.results()["failures"]}
        self.assertRegex(
            reasons["Baseline_Uncast_fp16"],
            r"setup function makes 'y' Float \[row=8, hidden=64\].* Half \[8, 64\].*lacks a cast",
        )
        for prefix in ("NvFuserScheduler", "Baseline"):
            self.assertRegex(
                reasons[f"{prefix}_Misspelt_fp16"],
                r"'y' .*\[row=8, hidden=64, hiden=64\].*\[8, 64\].*spelling",
            )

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
