"""Tests the host code of --device=cuda, from flags to JSON, without a GPU."""

import json

from program import BUILD, names
from stand_in import REFUSAL, StandInTest

BATCH_NORM = ["--benchmark_filter=^[A-Za-z]+_BatchNorm(_BWD)?(_cuDNN)?_fp16", "--shapes=9x37x7"]
BATCH_NORM_ROWS = [
    f"{prefix}_BatchNorm{direction}{library}_fp16/9/37/7/manual_time"
    for direction in ("", "_BWD")
    for prefix, library in (("NvFuserScheduler", ""), ("Baseline", ""), ("Baseline", "_cuDNN"))
]
FEW_STEPS = ["--steps=4", "--warmup_steps=3"]
ALL_ENGINES = ["--jit_script", "--aot_autograd", "--ltc"]


class Operators(StandInTest):
    def test_batch_norm_runs_both_ways_beside_aten_and_cudnn(self):
        printed = self.run_unchecked(*BATCH_NORM).stdout
        results = self.results()
        self.assertEqual(names(results["benchmarks"]), BATCH_NORM_ROWS)
        self.assertEqual([row["label"] for row in results["benchmarks"][1:3]], ["ATen", "cuDNN"])
        self.assertEqual({row["gated"] for row in results["benchmarks"]}, {1})
        context = results["context"]
        self.assertEqual(context["device"], "cuda")
        self.assertRegex(context["device_name"], "STAND-IN.*no measurements")
        self.assertRegex(context["kernel_compiler"], "NVRTC .* sm_90")
        self.assertIn("Geometric mean, all fused rows", printed)

    def test_a_workload_runs_its_fusions_and_leaves_its_products_to_the_library(self):
        def call(op, name, sizes, **args):
            result = {"name": name, "dtype": "fp32", "sizes": sizes}
            return {"module": name, "op": f"aten::{op}", "args": args, "results": [result]}

        calls = [
            call("ones", "bias", [512], size=[512], device="cpu"),
            call("linear", "product", [512, 512], input="x", weight="x", bias="bias"),
            call("softmax.int", "softmax", [512, 512], self="product", dim=1),
        ]
        x = {"name": "x", "dtype": "fp32", "sizes": [512, 512], "grad": True}
        workload = {"nvfuser_bench_workload": 1, "name": "m", "inputs": [x], "calls": calls}
        (self.folder / "m.json").write_text(json.dumps(workload | {"outputs": ["softmax"]}))
        self.run_unchecked(f"--workload={self.folder / 'm.json'}", "--benchmark_min_time=1x")
        kinds = [entry["kind"] for entry in self.results()["regions"]]
        self.assertEqual(kinds, ["unsupported", "library", "library", "fused", "fused"])
        self.assertEqual(len(self.results()["benchmarks"]), 7)

    def test_rows_are_marked_if_another_process_is_on_the_gpu(self):
        (self.folder / "libnvidia-ml.so.1").symlink_to(BUILD / "tests" / "libfake_nvml.so")
        for env, mark in (({}, 0), ({"LD_LIBRARY_PATH": str(self.folder)}, 1)):
            self.run_unchecked("--benchmark_filter=Baseline_BatchNorm_fp16", BATCH_NORM[1], env=env)
            self.assertEqual([row["disturbed"] for row in self.results()["benchmarks"]], [mark])

    def test_every_backward_baseline_counts_its_gradient_in_peak_bytes(self):
        sizes = ",".join(str(size) for size in range(64, 164))
        flags = ["--shapes=64x64", f"--axis=rows={sizes}", "--benchmark_min_time=1x"]
        self.run_unchecked("--benchmark_filter=Baseline_Softmax_BWD_Inner.*fp32", *flags)
        rows = self.results()["benchmarks"]
        self.assertEqual({row["label"] for row in rows}, {"ATen", "cuDNN"})
        # A call reads the output and its gradient, and writes a third tensor of that size.
        self.assertEqual([row["name"] for row in rows if row["peak_bytes"] < row["bytes"] / 3], [])

    def test_the_baselines_of_every_family_run(self):
        shapes = "--shapes=64x128,2x64x128,2x64x128x8,2x64x32x128x2"
        self.run_unchecked("--benchmark_filter=Baseline.*fp16", shapes, "--benchmark_min_time=1x")
        timed = " ".join(names(self.results()["benchmarks"]))
        for stem in ("Softmax_Outer_cuDNN", "BnAddRelu_nhwc_BWD_cuDNN", "Attention_BWD_cuDNN"):
            self.assertIn(stem, timed)

    def test_rows_fail_their_check_since_kernels_do_nothing(self):
        done = self.run_program(*BATCH_NORM, status=1)
        self.assertNotIn(REFUSAL, done.stderr)
        results = self.results()
        self.assertEqual(results["benchmarks"], [])
        self.assertEqual(names(results["failures"]), BATCH_NORM_ROWS)
        for row in results["failures"]:
            self.assertIn("wrong result", row["reason"])

    def test_no_probe_estimates_the_time_of_a_call(self):
        # A probe would be 1/256 of this case, and the stand-in's time for it would put the estimate
        # past the limit.
        flags = ["--shapes=512x256x128", "--max_call_seconds=200"]
        self.run_unchecked("--benchmark_filter=Baseline_BatchNorm_fp16", *flags)
        self.assertEqual(len(self.results()["benchmarks"]), 1)

    def test_a_case_larger_than_the_device_is_left_out(self):
        self.run_unchecked(BATCH_NORM[0], "--shapes=9x37x7,4096x512x128")
        self.assertEqual(names(self.results()["benchmarks"]), BATCH_NORM_ROWS)
        reasons = [row["reason"] for row in self.results()["skipped"]]
        self.assertEqual(["of memory" in reason for reason in reasons], [True] * 6)


class LongRuns(StandInTest):
    def test_a_fatal_error_fails_its_row_and_leaves_the_rest_to_resume(self):
        fault = {"NVFUSER_BENCH_STAND_IN_FAULT": "grad_x"}
        self.assertIn("--resume", self.run_unchecked(*BATCH_NORM, status=1, env=fault).stdout)
        results = self.results()
        self.assertEqual(names(results["benchmarks"]), BATCH_NORM_ROWS[:3])
        self.assertEqual(names(results["failures"]), BATCH_NORM_ROWS[3:4])
        self.assertIn("illegal memory access", results["failures"][0]["reason"])
        left = [{"name": name, "reason": "interrupted"} for name in BATCH_NORM_ROWS[4:]]
        self.assertEqual(results["skipped"], left)

        self.run_unchecked(*BATCH_NORM, "--resume", status=1, env=fault)
        results = self.results()
        self.assertEqual(names(results["benchmarks"]), BATCH_NORM_ROWS[:3] + BATCH_NORM_ROWS[4:])
        self.assertEqual((len(results["failures"]), results["skipped"]), (1, []))

    def test_resume_takes_a_file_with_another_time_for_the_empty_kernel(self):
        self.run_unchecked("--benchmark_filter=^[A-Za-z]+_BatchNorm(_cuDNN)?_fp16", BATCH_NORM[1])
        earlier = self.results()
        self.assertRegex(earlier["context"]["empty_kernel_us"], r"^\d+\.\d\d$")
        earlier["context"]["empty_kernel_us"] = "another"
        self.out.write_text(json.dumps(earlier))
        self.assertIn("keeping 3 rows", self.run_unchecked(*BATCH_NORM, "--resume").stderr)
        self.assertCountEqual(names(self.results()["benchmarks"]), BATCH_NORM_ROWS)


class Profiling(StandInTest):
    def test_kernels_belong_to_the_operators_that_launched_them(self):
        trace = self.folder / "trace.json"
        self.run_unchecked(*BATCH_NORM, "--benchmark_operators", f"--trace_out={trace}")
        shares = {row["name"]: row["profiled_share"] for row in self.results()["benchmarks"]}
        fused, aten = (
            {name.split("/operator_")[1]: share for name, share in shares.items() if start in name}
            for start in (f"{row}/operator_" for row in BATCH_NORM_ROWS[:2])
        )
        self.assertRegex(" ".join(fused), r"^fused_\w+$")
        self.assertEqual([key for key in aten if aten[key] > 0], ["aten::native_batch_norm"])
        self.assertIn("batch_norm_collect_statistics", " ".join(aten))

        events = json.loads(trace.read_text())["traceEvents"]
        kernels, launches = (
            {event["args"]["correlation"] for event in events if event.get("cat") == category}
            for category in ("kernel", "cuda_runtime")
        )
        self.assertTrue(kernels)
        self.assertEqual(kernels, launches)

    def test_one_call_for_nsight_compute_has_no_gate(self):
        flags = ["--benchmark_filter=NvFuserScheduler_BatchNorm_fp16", BATCH_NORM[1]]
        self.run_unchecked(*flags, "--profile_once")
        (row,) = self.results()["benchmarks"]
        self.assertEqual((row["iterations"], row["gated"]), (1, 0))


class Models(StandInTest):
    def test_bert_trains_under_every_engine_with_loss_scaling(self):
        model = ["--model=bert_model", "--shapes=2x128x1", "--amp", "--benchmark_operators"]
        scalars = {"NVFUSER_BENCH_STAND_IN_SCALARS": "1"}
        printed = self.run_unchecked(*model, *ALL_ENGINES, *FEW_STEPS, env=scalars).stdout
        rows = [row for row in self.results()["benchmarks"] if "/operator_" not in row["name"]]
        engines = [name.split("_Model_")[0] for name in names(rows)]
        self.assertEqual(engines, ["Eager", "JIT_Script", "AOT_Autograd", "LTC"])
        self.assertEqual([row["updates"] for row in rows], [1] * 4)
        self.assertNotIn("falls back", rows[3]["label"])
        self.assertIn("operator_fused_", printed)

    def test_engines_fail_their_check_since_kernels_do_nothing(self):
        self.run_program("--model=simple_conv_model", "--jit_script", *FEW_STEPS, status=1)
        results = self.results()
        self.assertEqual((results["benchmarks"], len(results["failures"])), ([], 2))
        for row in results["failures"]:
            self.assertIn("wrong result", row["reason"])
