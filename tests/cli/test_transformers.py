"""Attention and the transformer blocks, as users run them."""

from program import ProgramTest, names

QUICK = "--benchmark_min_time=1x"


class Transformers(ProgramTest):
    def stems(self, *flags):
        rows = self.run_program("--benchmark_list_tests", *flags).stdout.split()
        return {row.split("/")[0].removeprefix("Baseline_") for row in rows}

    def test_options_rename_the_rows(self):
        chosen = "--benchmark_filter=Baseline_(MHA_Self|EncoderLayer).*_BWD_fp32"
        self.assertEqual(self.stems(chosen), {"MHA_Self_BWD_fp32", "EncoderLayer_BWD_fp32"})
        self.assertEqual(
            self.stems(chosen, "--mask", "--activation=gelu", "--no_attn_dropout"),
            {"MHA_Self_Mask_BWD_fp32", "EncoderLayer_Gelu_NoDropout_BWD_fp32"},
        )
        self.assertEqual(
            self.stems(chosen, "--no-bias", "--no_attn_bias"),
            {"MHA_Self_NoBias_BWD_fp32", "EncoderLayer_NoBias_BWD_fp32"},
        )

    def test_a_sweep_goes_on_past_what_it_cannot_run(self):
        printed = self.run_program(
            "--benchmark_filter=MHA_Self_fp32",
            "--axis=batch=2",
            "--axis=seq=16,5000,100000000",
            "--axis=embed=64",
            "--axis=heads=3,4",
            "--max_call_seconds=0.1",
            QUICK,
        ).stdout
        results = self.results()
        case = "MHA_Self_fp32/2/16/64/4/manual_time"
        self.assertEqual(
            names(results["benchmarks"]), [f"NvFuserScheduler_{case}", f"Baseline_{case}"]
        )
        reasons = {row["name"].split("/", 2)[2]: row["reason"] for row in results["skipped"]}
        self.assertIn("64 is not divisible by 3 heads", reasons["16/64/3/manual_time"])
        self.assertIn("--max_call_seconds", reasons["5000/64/4/manual_time"])
        self.assertRegex(reasons["100000000/64/4/manual_time"], "memory|limit")

        products = 2 * 32 * 64 * 4 * 64 + 2 * 2 * 32 * 16 * 64
        for row in results["benchmarks"]:
            self.assertTrue(products <= row["flops"] < 1.05 * products)
            self.assertAlmostEqual(row["tflops"] * row["real_time"] * 1e6 / row["flops"], 1, 3)
        self.assertIn("TFLOP/s", printed)

    def test_a_cpu_leaves_out_the_largest_of_its_own_shapes(self):
        self.run_program("--benchmark_filter=MHA_Self_fp32/(2/128|96)/", QUICK)
        (reason,) = {row["reason"] for row in self.results()["skipped"]}
        self.assertRegex(reason, "more than 40 GFLOP; --max_gflop=11.")

    def test_memory_grows_linearly_with_the_length(self):
        self.run_program(
            "--benchmark_filter=NvFuserScheduler_Attention(_BWD)?_fp32",
            "--shapes=1x2x512x64,1x2x5120x64",
            "--verify=false",
            QUICK,
        )
        peaks = [row["peak_bytes"] for row in self.results()["benchmarks"]]
        self.assertEqual(len(peaks), 4)
        for short, long in (peaks[:2], peaks[2:]):
            self.assertTrue(4 < long / short < 10.5, peaks)

    def test_the_first_rows_of_a_causal_gradient_pass_the_check(self):
        self.run_program(
            "--benchmark_filter=NvFuserScheduler_Attention_Causal_BWD_fp16",
            "--shapes=2x16x512x64",
            QUICK,
        )
        self.assertEqual(len(self.results()["benchmarks"]), 1)

    def test_a_baseline_that_hides_its_mask_is_checked_without_dropout(self):
        self.run_program("--benchmark_filter=Attention_Dropout_fp32", "--shapes=1x2x40x64", QUICK)
        errors = [row["max_error"] for row in self.results()["benchmarks"]]
        self.assertEqual([0 < error < 1e-4 for error in errors], [True, True])
