"""--workload on tiny configurations of real architectures."""

import os
import re
import subprocess
import unittest

import tiny_models
from module import ROOT, ModuleTest
from program import BUILD, ProgramTest, names

DRY = "--benchmark_dry_run"
ROPE = "self_attn_apply_rotary_pos_emb"
EVERY_CONFIGURATION = "NVFUSER_BENCH_EVERY_KERNEL" in os.environ
HAS_NVRTC = os.environ.get("NVFUSER_BENCH_HAS_NVRTC") == "1"


def tools(*words, cwd):
    command = [ROOT / "scripts" / "tools", *words]
    return subprocess.run(command, cwd=cwd, capture_output=True, text=True, check=True).stdout


class WorkloadTest(ProgramTest):
    def workload(self, kind, file=None, **flags):
        return f"--workload={tiny_models.capture(kind, self.folder, file, **flags)}"

    def regions(self):
        """The forward entries, by the region's name."""
        return {e["region"]: e for e in self.results()["regions"] if "_BWD_" not in e["row"]}


class Models(WorkloadTest):
    def assert_verifies(self, kind, **flags):
        self.run_program(self.workload(kind, **flags), DRY)
        results = self.results()
        timed = set(names(results["benchmarks"]))
        wanted = {entry["row"] for entry in results["regions"]}
        wanted |= {
            entry["row"].replace("Baseline", "NvFuserScheduler", 1)
            for entry in results["regions"]
            if entry["kind"] == "fused"
        }
        self.assertEqual(timed, wanted)
        self.assertEqual(any("_BWD_" in name for name in timed), flags.get("mode") != "infer")
        # Whisper looks its positions up by indexing, which unlike a gather takes negative indices.
        backward = [entry for entry in results["regions"] if "_BWD_" in entry["row"]]
        unsupported = [entry["reason"] for entry in backward if entry["kind"] == "unsupported"]
        indexes = kind == "whisper" and bool(backward)
        self.assertEqual(unsupported, ["aten::index: no rule lowers it"] * indexes)
        if kind != "t5":  # Its mask is a learned bias.
            self.assertEqual([r for r in results["benchmarks"] if "not tiled" in r["label"]], [])

    def test_llama_is_cut_where_a_person_would_cut_it(self):
        self.assert_verifies("llama")
        fused = {name: e["calls"] for name, e in self.regions().items() if e["kind"] == "fused"}
        expected = {"model_rotary_emb": 1, "input_layernorm": 1, "post_attention_layernorm": 3}
        expected |= {ROPE: 2, f"{ROPE}_2": 2, "self_attn_sdpa": 2}
        self.assertEqual(
            fused, expected | {"mlp_act_fn": 2, "model_norm": 1, "cross_entropy_loss": 1}
        )
        products = self.regions()["mlp_gate_proj"]
        self.assertEqual((products["kind"], products["calls"]), ("library", 4))
        self.assertEqual(
            products["modules"], [f"model.layers.0.mlp.{x}_proj" for x in ("gate", "up")]
        )
        self.assertTrue(any("aten::cumsum" in entry["reason"] for entry in self.regions().values()))
        # RoPE's slices and its concatenation stay in one kernel.
        labels = {row["name"].split("/")[0]: row["label"] for row in self.results()["benchmarks"]}
        self.assertNotRegex(labels[f"NvFuserScheduler_llama_{ROPE}_fp32"], r" \+ | x ")

    def test_gpt2_in_bf16(self):
        self.assert_verifies("gpt2", dtype="bf16")
        entry = self.regions()["mlp_act"]
        self.assertEqual(entry["row"], "Baseline_gpt2_mlp_act_bf16/2/16/128/manual_time")
        self.assertEqual((entry["modules"], entry["calls"]), (["transformer.h.0.mlp.act"], 2))

    def test_bert_under_autocast(self):
        self.assert_verifies("bert", amp=True, mode="infer")

    def test_vit_in_inference(self):
        self.assert_verifies("vit", mode="infer")

    def test_resnet(self):
        self.assert_verifies("resnet")
        self.assertEqual(self.regions()["embedder_pooler"]["kind"], "fused")

    @unittest.skipUnless(EVERY_CONFIGURATION, "the nightly run has time for it")
    def test_every_model_in_every_mode_and_precision(self):
        for kind in ("llama", "gpt2", "bert", "vit", "resnet", "t5", "whisper"):
            for mode in ("train", "infer"):
                for precision in ({}, {"dtype": "bf16"}, {"amp": True}):
                    with self.subTest(kind=kind, mode=mode, **precision):
                        self.assert_verifies(kind, mode=mode, **precision)

    def test_empty_slices_and_the_products_of_experts_are_timed(self):
        both = [self.workload(kind, dtype="bf16", layers=1) for kind in ("phi3", "mixtral")]
        self.run_program(*both, DRY, "--benchmark_filter=^Baseline", "--cache=warm")
        self.assertEqual(self.results()["skipped"], [])
        self.assertEqual(self.regions()["mlp_experts_grouped_mm"]["kind"], "library")
        self.assertEqual([e for e in self.regions().values() if "empty" in e["reason"].split()], [])

    def test_ten_times_the_layers_gives_the_same_rows(self):
        listings = [
            self.run_program(self.workload("llama", layers=layers), "--benchmark_list_tests").stdout
            for layers in (2, 20)
        ]
        self.assertEqual(listings[0], listings[1])

    @unittest.skipUnless(HAS_NVRTC, "it needs NVRTC")
    def test_the_cuda_kernels_compile(self):
        kernels = f"--dump_kernels={self.folder / 'kernels'}"
        done = self.run_program(self.workload("gpt2", dtype="bf16"), kernels, "--target=sm_90")
        self.assertIn("NvFuserScheduler_gpt2_attn_BWD_bf16", done.stdout)
        self.assertEqual(set(re.findall(r"(\d+) spilled", done.stdout)), {"0"})

    def test_the_cuda_kernels_pass_in_the_emulator(self):
        path = tiny_models.capture("llama", self.folder, dtype="bf16")
        done = subprocess.run(
            [
                BUILD / "tests" / "sanitised_kernel_tests",
                "emulated-h100",
                "--gtest_filter=Captured.*",
            ],
            env=os.environ | {"NVFUSER_BENCH_WORKLOAD": str(path)},
            capture_output=True,
            text=True,
            check=False,
        )
        self.assertEqual(done.returncode, 0, done.stdout + done.stderr)
        self.assertEqual(done.stdout.count("checked llama_"), 17)


class Features(WorkloadTest):
    def setUp(self):
        super().setUp()
        self.llama = self.workload("llama")

    def test_the_answer_adds_up_the_rows_and_the_report_agrees(self):
        answer = self.run_program(self.llama, DRY).stdout.partition("Fusions of llama")[2]
        times = {row["name"]: row["real_time"] for row in self.results()["benchmarks"]}
        eager = sum(entry["calls"] * times[entry["row"]] for entry in self.results()["regions"])
        number, unit = re.search(r"Eager +([\d.]+) (\w+)", answer).groups()
        self.assertAlmostEqual(float(number) * {"us": 1, "ms": 1e3, "s": 1e6}[unit] / eager, 1, 1)
        tools("report", self.out, "-o", "page.html", cwd=self.folder)
        page = (self.folder / "page.html").read_text()
        self.assertIn("aten::cumsum", answer)
        self.assertIn("aten::cumsum", page)
        ranked = re.findall(r"^  (\w+) +\d+ +[\d.]+%", answer, re.MULTILINE)
        self.assertEqual(re.findall(r"<tr><td>(\w+)</td><td>(?:fusion|attention)<", page), ranked)

    def test_shards_merge_and_resume_to_the_whole_answer(self):
        for shard in range(2):
            done = self.run_program(self.llama, DRY, f"--shard={shard}/2")
            self.assertIn("only a part of the step", done.stdout)
            regions = self.results()["regions"]
            self.out.rename(self.folder / f"{shard}.out")
        tools("merge", "0.out", "1.out", "-o", self.out, cwd=self.folder)
        self.assertEqual(self.results()["regions"], regions)
        compared = tools("compare", "--all", self.out, self.out, cwd=self.folder)
        self.assertIn("NvFuserScheduler_llama_mlp_act_fn_BWD_fp32", compared)
        done = self.run_program(self.llama, DRY, "--resume")
        self.assertIn("Predicted step", done.stdout)
        self.assertNotIn("only a part", done.stdout)
        other = self.run_program(self.workload("llama", seq=8), DRY, "--resume", status=2)
        self.assertIn("its workloads is", other.stderr)

    def test_two_captures_of_one_model_take_the_names_of_their_files(self):
        both = [self.workload("llama", f"{mode}.json", mode=mode) for mode in ("train", "infer")]
        listing = self.run_program(*both, "--benchmark_list_tests").stdout
        self.assertEqual(
            set(re.findall(r"Baseline_(\w+)_mlp_act_fn_fp32", listing)), {"train", "infer"}
        )

    def test_other_sizes_are_refused(self):
        done = self.run_program(self.llama, "--shapes=4x8", status=2)
        self.assertIn("--shapes does not apply to --workload", done.stderr)


class WithPython(WorkloadTest, ModuleTest):
    def test_a_variant_and_a_peer_get_rows_of_a_region(self):
        plugin = self.plugin("""
            @nb.variant("llama_mlp_act_fn", prefix="Mine")
            def swiglu(gate, up):
                return gate * gate.sigmoid() * up
        """)
        flags = [plugin, "--peers=inductor", "--benchmark_filter=mlp_(act_fn|down_proj)_fp32", DRY]
        self.run_program(self.workload("llama"), *flags)
        prefixes = ("NvFuserScheduler", "Baseline", "Inductor", "Mine")
        wanted = {f"{prefix}_llama_mlp_act_fn_fp32" for prefix in prefixes}
        self.assertEqual(set(self.rows()), wanted | {"Baseline_llama_mlp_down_proj_fp32"})

    def test_profile_compares_the_back_end_with_eager_mode(self):
        tiny_models.folder_of("llama", self.folder)
        engines = ["--compiler=eager", "--compiler=nvfuser_bench", "--device=cpu"]
        text = tools(
            "profile", "--model=hf:llama", "--seq=16", "--iterations=2", *engines, cwd=self.folder
        )
        self.assertRegex(text, r"-eager.json: 2 iterations")
        self.assertIn("fused_attention", text)
        self.assertRegex(text, r"\n  eager .* 1\.00x\n  nvfuser_bench .*x\n$")
